"""A vision model's eyes: llama.cpp's `mtmd` cuts an image into chunks, and writes each into the KV cache."""

import ctypes
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import llama_cpp
from llama_cpp import mtmd_cpp as mtmd

from sdgq.errors import InputError
from sdgq.files.images import from_base64, open_image
from sdgq.teachers.images import ImagePart
from sdgq.teachers.llama import native
from sdgq.teachers.llama.context import BATCH_TOKENS, CacheFull, Context
from sdgq.teachers.protocol import BadRequest

_NO_ROOM = 1
_LONGEST_EDGE, _SHORTEST_EDGE = 4096, 32


class ImageChunk:
    """An image, or one tile of it."""

    def __init__(self, pointer: Any, id: str, number: int) -> None:
        self.pointer = pointer
        self.tokens = [-(int(id, 16) << 16 | number) - 1] * int(mtmd.mtmd_input_chunk_get_n_pos(pointer))
        """They stand for it in a prompt. No other image has them, so no prefix is shared across two."""

    def __del__(self) -> None:
        mtmd.mtmd_input_chunk_free(self.pointer)


class Projector:
    """It is loaded when the first image comes, so a model that is only asked for text pays nothing."""

    def __init__(self, path: Path, context: Context) -> None:
        self._path, self._context = path, context
        self._pointer: Any = None
        self._loading = threading.Lock()

    def tokenize(self, image: ImagePart) -> list[int | ImageChunk]:
        """The chunks, among the tokens that the model wants round them."""
        pointer, bitmap, chunks = self._loaded(), _bitmap(image), mtmd.mtmd_input_chunks_init()
        assert chunks is not None
        try:
            marker = mtmd.mtmd_default_marker()
            text = mtmd.mtmd_input_text(marker, len(marker), False, True)
            if mtmd.mtmd_tokenize(pointer, chunks, ctypes.pointer(text), (ctypes.c_void_p * 1)(bitmap), 1):
                raise BadRequest(f"The model cannot take this image ({native.last_error()}).")
            return list(_parts(chunks, image.id))
        finally:
            mtmd.mtmd_input_chunks_free(chunks)
            mtmd.mtmd_bitmap_free(bitmap)

    def evaluate(self, chunk: ImageChunk, slot: int, position: int) -> None:
        after = ctypes.pointer(llama_cpp.llama_pos())
        status = mtmd.mtmd_helper_eval_chunk_single(
            self._pointer, self._context.pointer, chunk.pointer, position, slot, BATCH_TOKENS, False, after
        )
        if status == _NO_ROOM and self._context.fork(slot, slot, position):  # A part of it may have been written.
            raise CacheFull
        if status:
            raise BadRequest(f"The model failed on an image ({native.last_error()}).")

    def close(self) -> None:
        if self._pointer:
            mtmd.mtmd_free(self._pointer)

    def _loaded(self) -> Any:
        with self._loading:
            if not self._pointer:
                mtmd.mtmd_helper_log_set(native.keep_errors, ctypes.c_void_p())
                layout, params = self._context.layout, mtmd.mtmd_context_params_default()
                params.n_threads, params.use_gpu = layout.threads, layout.gpu_layers > 0
                params.warmup = params.print_timings = False
                params.image_max_tokens = layout.context // 2
                self._pointer = mtmd.mtmd_init_from_file(bytes(self._path), self._context.model.pointer, params)
            if not self._pointer:
                why = f"{self._path.name} is no projector for this model ({native.last_error()})."
                raise BadRequest(f"{why} Give the worker the right one as --mmproj.")
            return self._pointer


def _bitmap(part: ImagePart) -> Any:
    try:
        image = open_image(from_base64(part.encoded))
    except InputError as error:
        raise BadRequest(f"An image {error}") from error
    image.thumbnail((_LONGEST_EDGE, _LONGEST_EDGE))
    # mtmd aborts the process if its own scaling leaves a side with no pixel.
    image = image.resize((max(image.width, _SHORTEST_EDGE), max(image.height, _SHORTEST_EDGE)))
    pixels = image.tobytes()
    return mtmd.mtmd_bitmap_init(image.width, image.height, (ctypes.c_uint8 * len(pixels)).from_buffer_copy(pixels))


def _parts(chunks: Any, id: str) -> Iterator[int | ImageChunk]:
    for number in range(mtmd.mtmd_input_chunks_size(chunks)):
        chunk: Any = mtmd.mtmd_input_chunks_get(chunks, number)
        if mtmd.mtmd_input_chunk_get_type(chunk) == mtmd.MTMD_INPUT_CHUNK_TYPE_TEXT:
            count = ctypes.c_size_t()
            tokens: Any = mtmd.mtmd_input_chunk_get_tokens_text(chunk, ctypes.pointer(count))
            yield from tokens[: count.value]
        else:
            yield ImageChunk(mtmd.mtmd_input_chunk_copy(chunk), id, number)
