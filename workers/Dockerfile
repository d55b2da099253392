# A CPU worker, for x86-64 and arm64. From the repository's root: docker build -f workers/Dockerfile -t sdgq:cpu .
FROM python:3.11-bookworm AS build
ARG TARGETARCH
RUN python -m venv /opt/sdgq
COPY constraints.txt /src/
# Not tuned to the machine that builds it, so that the image runs on others: AVX2, or Armv8.2 with dot products.
RUN if [ "$TARGETARCH" = arm64 ]; then cpu="-DGGML_CPU_ARM_ARCH=armv8.2-a+dotprod+fp16"; \
    else cpu="-DGGML_AVX2=ON -DGGML_FMA=ON -DGGML_F16C=ON"; fi \
    && CMAKE_ARGS="-DGGML_NATIVE=OFF $cpu" /opt/sdgq/bin/pip install --no-cache-dir -c /src/constraints.txt llama-cpp-python
COPY . /src
RUN /opt/sdgq/bin/pip install --no-cache-dir -c /src/constraints.txt '/src[reasoning]'

FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 git && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 sdgq && install -d -o sdgq /home/sdgq/.cache
COPY --from=build /opt/sdgq /opt/sdgq
ENV PATH=/opt/sdgq/bin:$PATH
USER 10001
WORKDIR /home/sdgq
ENTRYPOINT ["sdgq"]
