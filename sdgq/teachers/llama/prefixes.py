"""Which prompt prefixes the KV cache holds, and which slot is the cheapest to give up.

A prompt has a hash for each block of 16 tokens, which covers all its tokens up to there. Two prompts
share a prefix as far as they share hashes, so sets of hashes answer most questions quickly.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field

from sdgq.teachers.llama.context import Context

BLOCK_TOKENS = 16


def blocks_within(hashes: list[int], held: Container[int]) -> int:
    """How many of the leading hashes are in `held`."""
    return bisect_left(hashes, True, key=lambda block_hash: block_hash not in held)


def shared_length(first: list[int], second: list[int]) -> int:
    ends = range(1, min(len(first), len(second)) + 1)
    return bisect_left(ends, True, key=lambda end: first[:end] != second[:end])


@dataclass(eq=False)
class Slot:
    id: int
    length: int = 0
    """How many tokens are evaluated."""
    prompt: list[int] = field(default_factory=list)
    """Only a prompt is offered for reuse: cells written while generating are not bit for bit the same."""
    hashes: list[int] = field(default_factory=list)
    busy: bool = False
    taken_at: int = 0


def _overlap(slot: Slot, hashes: Container[int]) -> int:
    return blocks_within(slot.hashes[: slot.length // BLOCK_TOKENS], hashes)


class PrefixCache:
    def __init__(self, context: Context, share: bool) -> None:
        self.slots = [Slot(id) for id in range(context.layout.slots)]
        self.held: Counter[int] = Counter()
        """For each hash, the slots that hold it or soon will."""
        self._context = context
        self._share = share and context.model.can_rewind
        self._reused_at: dict[int, int] = {}
        self._clock = 0

    def arriving(self) -> set[int]:
        """Blocks that a running request is still evaluating. To wait for them is cheaper than to redo them."""
        return {m for slot in self.slots if slot.busy for m in slot.hashes[slot.length // BLOCK_TOKENS :]}

    def take(self, prompt: list[int], hashes: list[int], most: int, wanted: set[int]) -> Slot:
        """A slot for `prompt`, holding the longest prefix of it, up to `most` tokens, that the cache has."""
        self._clock += 1
        own = set(hashes)
        lowest = self._vacate_lowest(own, wanted) if self._context.layout.batch_invariant else None
        overlap = {slot: _overlap(slot, own) for slot in self.slots}
        target = lowest or min(
            self._idle(), key=lambda s: (self._worth(s, overlap[s], wanted), -overlap[s], s.taken_at)
        )
        source, length = self._best_source(prompt, most, overlap, target)
        if not (length and self._context.fork(source.id, target.id, length)):
            self._context.clear(target.id)
            length = 0
        self._assign(target, prompt if self._share else [], hashes if self._share else [])
        self._reused_at.update(dict.fromkeys(hashes[: length // BLOCK_TOKENS], self._clock))
        target.length, target.busy, target.taken_at = length, True, self._clock
        return target

    def release(self, slot: Slot) -> None:
        """The request is over. Its prompt stays, for others to start from."""
        slot.busy = False
        if slot.length < len(slot.prompt):
            self._assign(slot, slot.prompt[: slot.length], slot.hashes[: slot.length // BLOCK_TOKENS])
        if not (slot.prompt and self._context.fork(slot.id, slot.id, len(slot.prompt))):
            self.empty(slot)
        slot.length = len(slot.prompt)

    def empty(self, slot: Slot) -> None:
        self._context.clear(slot.id)
        self._assign(slot, [], [])
        slot.length, slot.busy = 0, False

    def evict(self, wanted: Container[int]) -> bool:
        """Free the cells of the idle slot that is worth least. False if no idle slot has any."""
        filled = [slot for slot in self._idle() if slot.length]
        if filled:
            self.empty(min(filled, key=lambda slot: (self._worth(slot, 0, wanted), slot.taken_at)))
        return bool(filled)

    def cells_in_use(self) -> int:
        """About how many cells running requests hold, counting shared ones once."""
        busy = [slot for slot in self.slots if slot.busy]
        shared = {block_hash for slot in busy for block_hash in slot.hashes}
        return BLOCK_TOKENS * len(shared) + sum(max(0, s.length - BLOCK_TOKENS * len(s.hashes)) for s in busy)

    def _idle(self) -> Iterable[Slot]:
        return (slot for slot in self.slots if not slot.busy)

    def _vacate_lowest(self, own: set[int], wanted: set[int]) -> Slot:
        """With a buffer for each slot, llama.cpp batches only neighbours. So a prefix that is in the way moves up."""
        lowest, *others = self._idle()
        needed = wanted | own
        spare = min(reversed(others), key=lambda slot: self._worth(slot, 0, needed), default=None)
        if spare and self._worth(spare, 0, needed) < self._worth(lowest, _overlap(lowest, own), wanted):
            self.empty(spare)
            if self._context.fork(lowest.id, spare.id, lowest.length):
                self._assign(spare, lowest.prompt, lowest.hashes)
                spare.length = lowest.length
        return lowest

    def _best_source(self, prompt: list[int], most: int, overlap: dict[Slot, int], target: Slot) -> tuple[Slot, int]:
        best = max(overlap.values())
        start, source, longest = best * BLOCK_TOKENS, target, 0
        ending = prompt[start : start + BLOCK_TOKENS]
        for slot in (target, *self.slots):  # The target first: a tie then needs no copy.
            if overlap[slot] == best:
                length = min(
                    start + shared_length(ending, slot.prompt[start : start + BLOCK_TOKENS]), slot.length, most
                )
                if length > longest and self._context.can_rewind(slot.id, length):
                    source, longest = slot, length
        # A collision of hashes may cost time, but never gives a wrong prefix.
        return source, longest if prompt[:longest] == source.prompt[:longest] else 0

    def _worth(self, slot: Slot, kept: int, wanted: Container[int]) -> tuple[int, int]:
        """What is lost with the slot's hashes after the first `kept`: those waited for, then the latest reuse."""
        first_alone = bisect_left(slot.hashes, True, lo=kept, key=lambda block_hash: self.held[block_hash] == 1)
        alone = slot.hashes[first_alone:]
        reused_at = self._reused_at.get(alone[0], 0) if alone else 0
        recent = self._clock - reused_at < 8 * len(self.slots)
        return blocks_within(alone, wanted), reused_at if recent else 0

    def _assign(self, slot: Slot, prompt: list[int], hashes: list[int]) -> None:
        self.held.update(hashes)
        for block_hash in slot.hashes:
            self.held[block_hash] -= 1
            if not self.held[block_hash]:
                del self.held[block_hash]
                self._reused_at.pop(block_hash, None)
        slot.prompt, slot.hashes = prompt, hashes
