"""A continuous-batching engine over llama.cpp's C API. `engine.LlamaTeacher` is the way in."""
