"""Which of llama.cpp's kernels are fastest for a model on this machine: measured once, and remembered."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

from sdgq.teachers.llama.context import KV_TYPES, BatchChunk, Context, Layout
from sdgq.teachers.llama.locate import ModelFile
from sdgq.teachers.llama.measurements import remembered
from sdgq.teachers.llama.model import Model

log = logging.getLogger(__name__)

LEAST_BYTES = 500e6
"""A smaller model's whole run may be over before the measurement has paid for itself."""
# The cache of a busy worker, in blocks of tokens: a head that all share, and each request's own.
_BLOCK, _SHARED_BLOCKS, _OWN_BLOCKS = 32, 12, 4
_SAMPLES, _PROMPT_TOKENS = 3, 64


def tuned(file: ModelFile, layout: Layout) -> tuple[Layout, float | None]:
    """`layout` with what it leaves open settled, and its `seconds_a_token` if that was measured."""
    if not _is_worth_measuring(file, layout):
        return layout, None
    seconds = partial(_remembered, file)
    # The weights' kernels and attention's do not affect each other, so not every combination need be timed.
    if layout.repack is None:
        first = attention_options(layout)[0]
        layout = replace(layout, repack=min((True, False), key=lambda repack: seconds(replace(first, repack=repack))))
    best = min(attention_options(layout), key=seconds)
    return best, seconds(best)


def attention_options(layout: Layout) -> list[Layout]:
    return [
        replace(layout, flash_attention=flash, kv_type=kv_type)
        for flash in (True, False)
        for kv_type in KV_TYPES
        if layout.flash_attention in (None, flash) and layout.kv_type in (None, kv_type)
    ]


def _is_worth_measuring(file: ModelFile, layout: Layout) -> bool:
    """A GPU, and a recurrent model, keep llama.cpp's choice."""
    is_open = None in (layout.repack, layout.flash_attention, layout.kv_type)
    if not is_open or layout.batch_invariant or layout.gpu_layers or file.size < LEAST_BYTES:
        return False
    with closing(Model(file.parts[0], weights=False)) as model:
        return model.can_rewind


def _remembered(file: ModelFile, layout: Layout) -> float:
    def measure() -> float:
        # On a thread that then ends, so that no idle OpenMP team is left to slow the engine's.
        with ThreadPoolExecutor(1) as passing:
            seconds = passing.submit(seconds_a_token, file, layout).result()
        log.info("Measured once: %.0f tokens/s with %s.", 1 / seconds, ", ".join(layout.kernels()))
        return seconds

    return remembered(measure, file.fingerprint(), layout.threads, layout.concurrency, layout.kernels())


def seconds_a_token(file: ModelFile, layout: Layout) -> float:
    """The mean of a prompt token and a generated one in a full batch, since a run has about as many of each."""
    requests = range(layout.concurrency)
    cells = _BLOCK * (_SHARED_BLOCKS + (_OWN_BLOCKS + 1) * len(requests) + 1) + _SAMPLES * _PROMPT_TOKENS
    with (
        closing(Model(file.parts[0], repack=bool(layout.repack))) as model,
        closing(Context(model, replace(layout, cells=cells, slots=len(requests) + 1))) as context,
    ):
        _fill(context, requests)
        steps = [[BatchChunk(slot, _BLOCK + n, [slot], True) for slot in requests] for n in range(_SAMPLES)]
        prompts = [
            [BatchChunk(0, _BLOCK + _SAMPLES + n * _PROMPT_TOKENS, range(_PROMPT_TOKENS), True)]
            for n in range(_SAMPLES)
        ]
        # The least of each: the first batch of a size touches new memory, and any may be held up by another program.
        return sum(min(timed(context, chunks) for chunks in batches) for batches in (steps, prompts)) / 2


def timed(context: Context, chunks: list[BatchChunk]) -> float:
    """The seconds that each token of this batch takes."""
    started = time.perf_counter()
    context.decode(chunks)
    return (time.perf_counter() - started) / sum(len(chunk.tokens) for chunk in chunks)


def _fill(context: Context, requests: range) -> None:
    """What cells hold does not matter to speed, so one block is evaluated and the rest are copies of it."""
    spare = len(requests)
    context.decode([BatchChunk(spare, 0, range(_BLOCK), True)])
    block = context.state(spare)
    for owners in [list(requests)] * _SHARED_BLOCKS + [[slot] for slot in requests] * _OWN_BLOCKS:
        context.set_state(spare, block)
        for slot in owners:
            context.share(spare, slot)
    context.clear(spare)
