# llama-cpp-python forces this on in CMake's cache, and a plain variable hides the cache's.
# It builds llama-common and cpp-httplib, which neither libllama nor libmtmd links.
set(LLAMA_BUILD_COMMON OFF)
