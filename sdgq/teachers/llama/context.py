"""llama.cpp's context: the KV cache, and the one call that does all the arithmetic."""

import ctypes
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from sdgq.teachers.llama import native
from sdgq.teachers.llama.model import Model
from sdgq.teachers.protocol import TeacherBroken

BATCH_TOKENS = 512
KV_TYPES = {"f16": 1, "bf16": 30}
"""ggml's numbers for them. Both take two bytes a value, so the choice never changes what fits."""
_NO_ROOM = 1
_CPU_TILE = 4


@dataclass(frozen=True)
class Layout:
    """How a context is cut up. With `batch_invariant`, each slot has a buffer of its own; otherwise all share one."""

    concurrency: int
    slots: int
    context: int
    """The most tokens that one request may hold."""
    cells: int
    """The tokens that the whole KV cache holds."""
    threads: int
    gpu_layers: int = 0
    batch_invariant: bool = False
    flash_attention: bool | None = None
    kv_type: str | None = None
    repack: bool | None = None
    """Each of these three, if None, is left to `kernels.py`, or else to llama.cpp."""

    @property
    def tile(self) -> int:
        """A CPU's kernels multiply so many tokens at once. One that is left over costs three times as much."""
        return 1 if self.gpu_layers or self.batch_invariant else _CPU_TILE

    def kernels(self) -> list[str]:
        """Those of the three that are settled, in words."""
        said = (
            {None: "", True: "repacked weights", False: "no repacking"}[self.repack],
            {None: "", True: "flash attention", False: "no flash attention"}[self.flash_attention],
            self.kv_type and f"{self.kv_type} KV cache",
        )
        return list(filter(None, said))


class BatchChunk(NamedTuple):
    """Tokens to append to a slot."""

    slot: int
    position: int
    tokens: Sequence[int]
    wants_logits: bool
    """For its last token."""
    wants_all_logits: bool = False


class CacheFull(Exception):
    """The batch was not evaluated, and the cache is as it was."""


class Context:
    def __init__(self, model: Model, layout: Layout) -> None:
        self.model = model
        self.layout = layout
        self.decode_seconds = 0.0
        pointer = llama_cpp.llama_init_from_model(model.pointer, _parameters(layout))
        if not pointer:
            raise TeacherBroken(
                f"llama.cpp cannot make a context of {layout.cells} tokens ({native.last_error()}). "
                "Lower --concurrency, --ctx or --gpu-layers."
            )
        self.pointer = pointer
        if model.adapter:
            adapters = (llama_cpp.llama_adapter_lora_p_ctypes * 1)(model.adapter)
            llama_cpp.llama_set_adapters_lora(pointer, adapters, 1, (ctypes.c_float * 1)(1.0))
        memory = llama_cpp.llama_get_memory(pointer)
        assert memory is not None
        self._memory = memory
        self._batch = llama_cpp.llama_batch_init(BATCH_TOKENS, 0, 1)

    def decode(self, chunks: Sequence[BatchChunk]) -> list[int]:
        """Evaluate `chunks` in one call. Returns the batch row of each one's last token."""
        batch, row, rows = self._batch, 0, []
        tokens, positions, counts, slots, logits = (batch.token, batch.pos, batch.n_seq_id, batch.seq_id, batch.logits)
        for chunk in chunks:
            for position, token in enumerate(chunk.tokens, chunk.position):
                tokens[row], positions[row], counts[row], logits[row] = token, position, 1, chunk.wants_all_logits
                slots[row][0] = chunk.slot
                row += 1
            logits[row - 1] = chunk.wants_logits or chunk.wants_all_logits
            rows.append(row - 1)
        batch.n_tokens = row
        started = time.perf_counter()
        status = llama_cpp.llama_decode(self.pointer, batch)
        llama_cpp.llama_synchronize(self.pointer)  # A GPU returns before it is done.
        self.decode_seconds += time.perf_counter() - started
        if status == _NO_ROOM:
            raise CacheFull
        if status:
            raise TeacherBroken(f"llama.cpp failed to evaluate a batch ({native.last_error()}).")
        return rows

    def logits(self, row: int) -> NDArray[np.float32]:
        """A view of llama.cpp's own buffer, valid until the next `decode`."""
        pointer = llama_cpp.llama_get_logits_ith(self.pointer, row)
        return np.ctypeslib.as_array(pointer, shape=(self.model.vocabulary.size,))

    def state(self, slot: int) -> bytes:
        size = llama_cpp.llama_state_seq_get_size(self.pointer, slot)
        buffer = (ctypes.c_uint8 * size)()
        llama_cpp.llama_state_seq_get_data(self.pointer, buffer, size, slot)
        return bytes(buffer)

    def share(self, source: int, target: int) -> None:
        """Add all the cells of `source` to those that `target` has."""
        llama_cpp.llama_memory_seq_cp(self._memory, source, target, -1, -1)

    def clear(self, slot: int) -> None:
        llama_cpp.llama_memory_seq_rm(self._memory, slot, -1, -1)

    def can_rewind(self, slot: int, length: int) -> bool:
        """Whether the slot still has all that a sequence of its first `length` tokens would attend to."""
        window = self.model.sliding_window
        first_needed = max(0, length - window) if window else 0
        return self.model.can_rewind and llama_cpp.llama_memory_seq_pos_min(self._memory, slot) <= first_needed

    def fork(self, source: int, target: int, length: int) -> bool:
        """Make `target` the first `length` tokens of `source`. If that fails, `target` is left empty."""
        if source != target:
            self.clear(target)
            # Always the whole sequence: with a buffer for each slot, a partial copy aborts the process.
            self.share(source, target)
        if llama_cpp.llama_memory_seq_rm(self._memory, target, length, -1):
            return True
        self.clear(target)
        return False

    def close(self) -> None:
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self.pointer)


def _parameters(layout: Layout) -> llama_cpp.llama_context_params:
    params: llama_cpp.llama_context_params = llama_cpp.llama_context_default_params()
    params.n_ctx = layout.cells
    # Equal sizes, so that llama.cpp never cuts a chunk that the scheduler has measured out.
    params.n_batch = params.n_ubatch = BATCH_TOKENS
    params.n_seq_max = params.n_outputs_max = layout.slots
    params.n_threads = params.n_threads_batch = layout.threads
    params.no_perf = params.swa_full = True
    params.offload_kqv = params.op_offload = layout.gpu_layers > 0
    # A shared buffer and flash attention each make the order of the sums depend on the neighbours.
    params.kv_unified = not layout.batch_invariant
    params.flash_attn_type = {
        None: llama_cpp.LLAMA_FLASH_ATTN_TYPE_AUTO,
        False: llama_cpp.LLAMA_FLASH_ATTN_TYPE_DISABLED,
        True: llama_cpp.LLAMA_FLASH_ATTN_TYPE_ENABLED,
    }[False if layout.batch_invariant else layout.flash_attention]
    params.type_k = params.type_v = KV_TYPES[layout.kv_type or "f16"]
    return params
