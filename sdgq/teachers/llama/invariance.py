"""Does this model, on this hardware, compute the same bits however its tokens are batched?"""

import random

from sdgq.teachers.llama.context import BatchChunk, Context

# Long enough to cross the cache's padding at 256 cells, and cut at the sizes at which kernels change.
_PROMPT_TOKENS = 270
_CUTS = (2, 5, 13, 80, 259)
_SHORT = 7
_STEPS = 4
_LONG_SLOT, _SHORT_SLOT = 1, 0


def is_batch_invariant(context: Context) -> bool:
    """Evaluate a long and a short sequence alone, then cut up, forked and among neighbours, and compare."""
    layout, rng = context.layout, random.Random(0)
    tokens = [rng.randrange(context.model.vocabulary.size) for _ in range(min(_PROMPT_TOKENS, layout.context))]
    prompt, steps = tokens[:-_STEPS], tokens[-_STEPS:]
    alone: dict[int, list[bytes]] = {}
    for slot, own in ((_LONG_SLOT, prompt), (_SHORT_SLOT, prompt[:_SHORT])):
        _evaluate(context, slot, own, [0])
        alone |= _generate(context, {slot: len(own)}, steps)

    cuts = [cut for cut in _CUTS if cut <= len(prompt) - 2]
    _evaluate(context, _SHORT_SLOT, prompt[: cuts[-1]], [0, *cuts[:-1]])
    forked = context.can_rewind(_SHORT_SLOT, cuts[-1]) and context.fork(_SHORT_SLOT, _LONG_SLOT, cuts[-1])
    _evaluate(context, _LONG_SLOT, prompt, cuts[-1:] if forked else [0, *cuts])
    lengths = dict.fromkeys(range(max(2, layout.concurrency)), _SHORT) | {_LONG_SLOT: len(prompt)}
    for slot in lengths.keys() - {_LONG_SLOT}:
        _evaluate(context, slot, prompt[:_SHORT], [0])
    together = _generate(context, lengths, steps)
    return all(together[slot] == alone[slot] for slot in alone)


def _evaluate(context: Context, slot: int, tokens: list[int], starts: list[int]) -> None:
    if starts[0] == 0:
        context.clear(slot)
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=True):
        context.decode([BatchChunk(slot, start, tokens[start:end], end == len(tokens))])


def _generate(context: Context, lengths: dict[int, int], steps: list[int]) -> dict[int, list[bytes]]:
    """Each slot's logits at each step, and then its cache: rounding can hide a difference from a few logits."""
    seen: dict[int, list[bytes]] = {slot: [] for slot in lengths}
    for step, token in enumerate(steps):
        rows = context.decode([BatchChunk(slot, length + step, [token], True) for slot, length in lengths.items()])
        for slot, row in zip(lengths, rows, strict=True):
            seen[slot].append(context.logits(row).tobytes())
    for slot in lengths:
        seen[slot].append(context.state(slot))
        context.clear(slot)
    return seen
