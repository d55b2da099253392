"""llama.cpp's context for a model that gives one result for a whole text: a vector, or a score."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import gguf
import llama_cpp
import numpy as np
from numpy.typing import NDArray

from sdgq.teachers.llama import native
from sdgq.teachers.llama.context import Layout
from sdgq.teachers.llama.model import Model
from sdgq.teachers.protocol import TeacherBroken

Vector = NDArray[np.float32]


class TokenizedText(NamedTuple):
    tokens: list[int]
    second_from: int | None = None
    """Where the passage begins, in a pair of a query and a passage."""


class PoolingContext:
    def __init__(self, model: Model, layout: Layout, pooling: int, path: Path) -> None:
        self.model, self.layout = model, layout
        self.ranks = pooling == llama_cpp.LLAMA_POOLING_TYPE_RANK
        params = llama_cpp.llama_context_default_params()
        params.n_ctx = params.n_batch = params.n_ubatch = layout.context  # A text is never cut across two calls.
        params.n_seq_max, params.pooling_type = layout.slots, pooling
        params.n_threads = params.n_threads_batch = layout.threads
        params.embeddings = params.kv_unified = params.no_perf = True
        params.offload_kqv = params.op_offload = layout.gpu_layers > 0
        if layout.flash_attention is not None:
            params.flash_attn_type = int(layout.flash_attention)
        if not (pointer := llama_cpp.llama_init_from_model(model.pointer, params)):
            raise TeacherBroken(f"llama.cpp cannot make a context ({native.last_error()}). Lower --ctx.")
        self._pointer = pointer
        self._width = 1 if self.ranks else llama_cpp.llama_model_n_embd_out(model.pointer)
        self._segments = _Segments.of(model, path) if self.ranks else None
        width = llama_cpp.llama_model_n_embd(model.pointer) if self._segments else 0
        self._batch = llama_cpp.llama_batch_init(layout.context, width, 1)

    def evaluate(self, texts: Sequence[TokenizedText]) -> list[Vector]:
        batch, row = self._batch, 0
        positions, counts, slots, outputs = batch.pos, batch.n_seq_id, batch.seq_id, batch.logits
        for slot, text in enumerate(texts):
            for position in range(len(text.tokens)):
                positions[row], counts[row], slots[row][0], outputs[row] = position, 1, slot, True
                row += 1
        batch.n_tokens = row
        if self._segments:
            inputs = np.concatenate([self._segments.embed(text) for text in texts])
            np.ctypeslib.as_array(batch.embd, inputs.shape)[:] = inputs
        else:
            np.ctypeslib.as_array(batch.token, (row,))[:] = [token for text in texts for token in text.tokens]
        if memory := llama_cpp.llama_get_memory(self._pointer):
            llama_cpp.llama_memory_clear(memory, False)
        if llama_cpp.llama_decode(self._pointer, batch):
            raise TeacherBroken(f"llama.cpp failed to evaluate a batch ({native.last_error()}).")
        results = (llama_cpp.llama_get_embeddings_seq(self._pointer, slot) for slot in range(len(texts)))
        return [np.ctypeslib.as_array(result, (self._width,)).copy() for result in results]

    def close(self) -> None:
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._pointer)


class _Segments(NamedTuple):
    """BERT marks a passage's tokens as a second segment, but llama.cpp marks all as the first, which skews scores.

    So the tokens are looked up here, and given to it with the difference added.
    """

    words: gguf.ReaderTensor
    difference: Vector

    @classmethod
    def of(cls, model: Model, path: Path) -> "_Segments | None":
        if model.metadata("general.architecture") != "bert" or model.metadata("tokenizer.ggml.token_type_count") != "2":
            return None
        tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(path).tensors}
        first, second = tensors["token_types.weight"].data
        return cls(tensors["token_embd.weight"], second - first)

    def embed(self, text: TokenizedText) -> Vector:
        inputs = np.array(gguf.dequantize(self.words.data[text.tokens], self.words.tensor_type), np.float32)
        inputs[text.second_from :] += self.difference
        return inputs
