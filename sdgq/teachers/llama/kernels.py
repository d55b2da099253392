"""Which of llama.cpp's kernels are fastest on a CPU, by rule. `benchmarks/kernels.py` times the alternatives."""

from dataclasses import replace

from sdgq.teachers.llama import amx
from sdgq.teachers.llama.context import Layout
from sdgq.teachers.llama.header import read_integers
from sdgq.teachers.llama.locate import ModelFile
from sdgq.teachers.llama.measurements import instruction_sets

FULL_BATCH_COST = 2.0
"""On a CPU, a token that is generated in a full batch takes as long as this many of a prompt."""
_Q4_K = (14, 15)
"""GGUF's numbers for Q4_K_S and Q4_K_M files."""


def with_kernels(file: ModelFile, layout: Layout) -> Layout:
    """`layout` with what it leaves open settled. A GPU keeps llama.cpp's choice of attention."""
    if layout.batch_invariant:
        return layout
    is_wanted = _is_faster_repacked(file) if layout.repack is None else layout.repack
    layout = replace(layout, repack=is_wanted and amx.may_repack(file))
    if layout.gpu_layers:
        return layout
    # Without flash attention, a token is multiplied with every cell of the shared cache, whoever's it is.
    # With it, only f16 has the fast path for prompts.
    return replace(layout, flash_attention=layout.flash_attention is not False, kv_type=layout.kv_type or "f16")


def _is_faster_repacked(file: ModelFile) -> bool:
    """Repacked weights miss the tiled kernels, which x86 has for Q4_K. But only they reach AMX."""
    build = instruction_sets()
    if "AVX2 = 1" not in build or "AMX_INT8 = 1" in build:
        return True
    return read_integers(file.parts[0], "general.").get("file_type", [0])[0] not in _Q4_K
