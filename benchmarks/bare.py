"""The best rates of a loop that only calls `llama_decode`, which no system on the same llama.cpp can beat."""

from contextlib import closing
from typing import NamedTuple

from sdgq.teachers.llama import amx
from sdgq.teachers.llama.context import BatchChunk, Context
from sdgq.teachers.llama.huge_pages import ask_for_huge_pages
from sdgq.teachers.llama.load import plan
from sdgq.teachers.llama.model import Model
from sdgq.teachers.llama.sizing import RequestedLayout
from sdgq.teachers.llama.tuning import attention_options, timed

HEAD_TOKENS, PIECE_TOKENS, STEPS = 448, 224, 3


class Rates(NamedTuple):
    """In tokens a second."""

    prompt: float
    decode: float

    def seconds(self, prompt, generated):
        return prompt / self.prompt + generated / self.decode


def best_rates(file):
    """Each is the best that any of the kernels give."""
    rates, layout = [], plan(file, RequestedLayout(context=1024))
    for repack in {False, amx.may_repack(file)}:
        with closing(Model(file.parts[0], gpu_layers=layout.gpu_layers, repack=repack)) as model:
            rates += [_rates(model, option) for option in attention_options(layout)]
    return Rates(*map(max, zip(*rates, strict=True)))


def _rates(model, layout):
    """A head is evaluated, and then a full batch of sequences that share it generate."""
    with closing(Context(model, layout)) as context:
        ask_for_huge_pages()
        slots = range(layout.concurrency)
        head = ([BatchChunk(0, at, range(100, 100 + PIECE_TOKENS), True)] for at in range(0, HEAD_TOKENS, PIECE_TOKENS))
        prompt = _best(context, head)
        for slot in slots[1:]:
            context.share(0, slot)
        steps = ([BatchChunk(slot, HEAD_TOKENS + step, [100 + slot], True) for slot in slots] for step in range(STEPS))
        return prompt, _best(context, steps)


def _best(context, batches):
    return 1 / min(timed(context, pieces) for pieces in batches)
