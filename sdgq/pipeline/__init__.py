"""The pipeline format, its blocks and its checks. Nothing here knows Redis or llama.cpp."""
