"""Does this model, on this hardware, give the same logits however its tokens are batched?"""

import random

import numpy as np
from numpy.typing import NDArray

from sdgq.teachers.llama.context import Context, Piece

# Long enough to cross the cache's padding at 256 cells, and the sizes at which kernels change.
_PROMPT_TOKENS = 270
_CUTS = (2, 5, 13, 80, 259)
_STEPS = 3


def batching_is_exact(context: Context) -> bool:
    """Evaluate one sequence alone, then again cut up, forked and among neighbours, and compare the bits."""
    layout, rng = context.layout, random.Random(0)
    length = min(_PROMPT_TOKENS, layout.context - _STEPS)
    tokens = [rng.randrange(context.model.vocabulary.size) for _ in range(length + _STEPS)]
    prompt, steps = tokens[:length], tokens[length:]
    try:
        alone = [_prompt(context, 0, prompt, [0]), *_generate(context, {0: length}, 0, steps)]
        # A short neighbour sees a longer cache beside a long one, so it is compared too.
        _prompt(context, 1, prompt[:7], [0])
        short_alone = _generate(context, {1: 7}, 1, steps)

        context.clear(0)
        cuts = [cut for cut in _CUTS if cut <= length - 2]
        _prompt(context, 0, prompt[: cuts[-1]], [0, *cuts[:-1]])
        context.clear(1)
        kept = cuts[-1] if context.can_rewind(0, cuts[-1]) and context.fork(0, 1, cuts[-1]) else 0
        batched = [_prompt(context, 1, prompt, [kept] if kept else [0, *cuts])]
        neighbours = {slot: 7 for slot in range(max(2, layout.concurrency)) if slot != 1}
        for slot in neighbours:
            context.clear(slot)
            _prompt(context, slot, prompt[:7], [0])
        lengths = dict(sorted((neighbours | {1: length}).items()))
        both = _generate_all(context, lengths, steps)
        return _same(alone, batched + both[1]) and _same(short_alone, both[0])
    finally:
        for slot in range(layout.slots):
            context.clear(slot)


Logits = NDArray[np.float32]


def _prompt(context: Context, slot: int, tokens: list[int], starts: list[int]) -> Logits:
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=True):
        [row] = context.decode([Piece(slot, start, tokens[start:end], True)])
    return context.logits(row).copy()


def _generate(context: Context, lengths: dict[int, int], slot: int, steps: list[int]) -> list[Logits]:
    return _generate_all(context, lengths, steps)[slot]


def _generate_all(context: Context, lengths: dict[int, int], steps: list[int]) -> dict[int, list[Logits]]:
    logits: dict[int, list[Logits]] = {slot: [] for slot in lengths}
    for step, token in enumerate(steps):
        rows = context.decode([Piece(slot, length + step, [token], True) for slot, length in lengths.items()])
        for slot, row in zip(lengths, rows, strict=True):
            logits[slot].append(context.logits(row).copy())
    return logits


def _same(first: list[Logits], second: list[Logits]) -> bool:
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))
