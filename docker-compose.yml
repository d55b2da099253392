# echo "REDIS_PASSWORD=$(openssl rand -hex 24)" > .env
# echo "SDGQ_API_KEY=$(openssl rand -hex 24)" >> .env    # the dashboard's password, with any name
# WORKERS=2 docker compose up --build
name: sdgq

x-sdgq: &sdgq
  image: sdgq:cpu
  environment:
    SDGQ_REDIS_URL: &redis-url redis://:${REDIS_PASSWORD:?Put REDIS_PASSWORD in .env}@redis:6379
  depends_on:
    redis: {condition: service_healthy}
  restart: unless-stopped

x-worker: &worker
  <<: *sdgq
  # One container divides the cores among its workers. Two containers would each take them all.
  command: [worker, --model, "${MODEL:-Qwen/Qwen3-4B-GGUF:Q4_K_M}", --workers, "${WORKERS:-1}"]
  volumes: ["models:/home/sdgq/.cache"]
  stop_grace_period: 5m

services:
  redis:
    image: redis:7-alpine
    command: [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?Put REDIS_PASSWORD in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30
    restart: unless-stopped

  worker:
    <<: *worker
    build: {context: ., dockerfile: workers/Dockerfile}

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build: {context: ., dockerfile: workers/Dockerfile.cuda}
    image: sdgq:cuda
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  dashboard:
    <<: *sdgq
    pull_policy: never  # The worker builds this image.
    command: [dashboard, --host, 0.0.0.0]
    environment:
      SDGQ_REDIS_URL: *redis-url
      SDGQ_API_KEY: ${SDGQ_API_KEY:?Put SDGQ_API_KEY in .env}
    ports: ["127.0.0.1:9181:9181"]

volumes:
  redis:
  models:
