"""The best rates of a loop that only calls `llama_decode`, which no system on the same llama.cpp can beat."""

import time
from contextlib import closing
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from sdgq.teachers.llama import amx
from sdgq.teachers.llama.context import KV_TYPES, BatchChunk, Context
from sdgq.teachers.llama.huge_pages import ask_for_huge_pages
from sdgq.teachers.llama.load import plan
from sdgq.teachers.llama.model import Model
from sdgq.teachers.llama.sizing import RequestedLayout

HEAD_TOKENS, PIECE_TOKENS, STEPS = 448, 224, 3


class Rates(NamedTuple):
    """In tokens a second."""

    prompt: float
    decode: float

    def seconds(self, prompt, generated):
        return prompt / self.prompt + generated / self.decode


def best_rates(file):
    """Each is the best that any of the kernels give."""
    rates = [rates for _, rates in every_kernel(file, plan(file, RequestedLayout(context=1024)))]
    return Rates(*map(max, zip(*rates, strict=True)))


def every_kernel(file, layout, head_tokens=HEAD_TOKENS, own_tokens=0):
    for repack in {False, amx.may_repack(file)}:
        with closing(Model(file.parts[0], gpu_layers=layout.gpu_layers, repack=repack)) as model:
            for flash, kv_type in product((True, False), KV_TYPES):
                option = replace(layout, repack=repack, flash_attention=flash, kv_type=kv_type)
                yield option, _rates(model, option, head_tokens, own_tokens)


def _rates(model, layout, head_tokens, own_tokens):
    """A head is evaluated, and then a full batch of sequences that share it generate."""
    with closing(Context(model, layout)) as context:
        ask_for_huge_pages()
        slots, length = range(layout.concurrency), head_tokens + own_tokens
        head = ([BatchChunk(0, at, range(100, 100 + PIECE_TOKENS), True)] for at in range(0, head_tokens, PIECE_TOKENS))
        prompt = _best(context, head)
        for slot in slots[1:]:
            context.share(0, slot)
        if own_tokens:
            tails = [timed(context, [BatchChunk(slot, head_tokens, range(own_tokens), True)]) for slot in slots]
            prompt = len(tails) / sum(tails)
        steps = ([BatchChunk(slot, length + step, [100 + slot], True) for slot in slots] for step in range(STEPS))
        return Rates(prompt, _best(context, steps))


def _best(context, batches):
    return 1 / min(timed(context, pieces) for pieces in batches)


def timed(context, chunks):
    """The seconds that each token of this batch takes."""
    started = time.perf_counter()
    context.decode(chunks)
    return (time.perf_counter() - started) / sum(len(chunk.tokens) for chunk in chunks)
