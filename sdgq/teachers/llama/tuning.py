"""Which way of computing attention is fastest for a model on this machine: measured once, and remembered."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

from sdgq.teachers.llama.context import KV_TYPES, Context, Layout, Piece
from sdgq.teachers.llama.measurements import remembered
from sdgq.teachers.llama.model import Model

log = logging.getLogger(__name__)

LEAST_PARAMETERS = 500e6
"""A smaller model's whole run may be over before the measurement has paid for itself."""
# The cache of a busy worker, in blocks of tokens: a head that all share, and each request's own.
_BLOCK, _SHARED_BLOCKS, _OWN_BLOCKS = 32, 12, 4
_STEPS = 2


def tuned(model: Model, layout: Layout, fingerprint: str) -> Layout:
    """`layout`, with what it leaves open settled. A GPU, and a recurrent model, keep llama.cpp's choice."""
    options = [
        replace(layout, flash_attention=flash, kv_type=kv_type)
        for flash in (True, False)
        for kv_type in KV_TYPES
        if layout.flash_attention in (None, flash) and layout.kv_type in (None, kv_type)
    ]
    if layout.exact or layout.gpu_layers or not model.can_rewind or model.parameters < LEAST_PARAMETERS:
        return layout
    return min(options, key=lambda option: _remembered(model, option, fingerprint)) if len(options) > 1 else options[0]


def _remembered(model: Model, layout: Layout, fingerprint: str) -> float:
    def measure() -> float:
        # On a thread that then ends, so that no idle OpenMP team is left to slow the engine's.
        with ThreadPoolExecutor(1) as passing:
            seconds = passing.submit(seconds_a_token, model, layout).result()
        way = "on" if layout.flash_attention else "off"
        log.info("Measured once: flash attention %s, %s cache, %.0f tokens/s.", way, layout.kv_type, 1 / seconds)
        return seconds

    return remembered(measure, fingerprint, layout.threads, layout.concurrency, layout.flash_attention, layout.kv_type)


def seconds_a_token(model: Model, layout: Layout) -> float:
    """In a full batch of generated tokens, the larger part of a run and the one where the ways differ most."""
    requests = range(layout.concurrency)
    cells = _BLOCK * (_SHARED_BLOCKS + (_OWN_BLOCKS + 1) * len(requests) + 1)
    with closing(Context(model, replace(layout, cells=cells, slots=len(requests) + 1))) as context:
        _fill(context, requests)
        times = []
        for step in range(_STEPS):
            started = time.perf_counter()
            context.decode([Piece(slot, _BLOCK + step, [slot], True) for slot in requests])
            times.append(time.perf_counter() - started)
        return min(times) / len(requests)


def _fill(context: Context, requests: range) -> None:
    """What cells hold does not matter to speed, so one block is evaluated and the rest are copies of it."""
    spare = len(requests)
    context.decode([Piece(spare, 0, range(_BLOCK), True)])
    block = context.state(spare)
    for owners in [list(requests)] * _SHARED_BLOCKS + [[slot] for slot in requests] * _OWN_BLOCKS:
        context.set_state(spare, block)
        for slot in owners:
            context.share(spare, slot)
    context.clear(spare)
