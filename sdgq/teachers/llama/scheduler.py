"""Continuous batching: who gets a slot, and what goes into the next `llama_decode`.

There is no speculative decoding. It helps only a request that is alone, and a constraint already forces what is copied.
"""

import itertools
import time

from sdgq.teachers.llama.context import BATCH_TOKENS, BatchChunk, CacheFull, Context
from sdgq.teachers.llama.prefixes import PrefixCache, Slot, blocks_within
from sdgq.teachers.llama.projector import Projector
from sdgq.teachers.llama.sequence import Sequence
from sdgq.teachers.protocol import BadRequest, Meter, PromptTooLong

Batch = list[tuple[Sequence, BatchChunk]]


class Scheduler:
    def __init__(self, context: Context, meter: Meter, share: bool = True, projector: Projector | None = None) -> None:
        self.waiting: list[Sequence] = []
        self.running: dict[Sequence, Slot] = {}
        self.cache = PrefixCache(context, share)
        self._context = context
        self._layout = context.layout
        self._meter, self._projector = meter, projector
        self._clock = itertools.count(1)
        self._crowded = False
        """The cache ran out, so nobody is admitted until somebody finishes."""

    def step(self) -> None:
        """Make one call to the model. Prompts go first, so that generation then has a full batch."""
        self._retire()
        self._admit()
        started = time.perf_counter()
        looking = next((sequence for sequence, slot in self.running.items() if slot.length in sequence.images), None)
        if looking or (batch := self._scoring_batch() or self._prompt_batch()):
            self._meter.prompt_tokens += self._evaluate_image(looking) if looking else self._evaluate(batch)
            self._meter.prompt_seconds += time.perf_counter() - started
        elif batch := self._generation_batch():
            self._meter.generated_tokens += self._evaluate(batch)
            self._meter.generate_seconds += time.perf_counter() - started
        self._meter.unanswered = sum(slot.length - (s.reused or 0) for s, slot in self.running.items() if not s.done)

    def _retire(self) -> None:
        self.waiting = [sequence for sequence in self.waiting if not sequence.done]
        for sequence in [sequence for sequence in self.running if sequence.done]:
            self.cache.release(self.running.pop(sequence))
            self._crowded = False
            self._meter.free_room = self._layout.cells - self.cache.cells_in_use()

    def _admit(self) -> None:
        while self.waiting and len(self.running) < self._layout.concurrency and not self._crowded:
            sequence = self._next_waiting()
            if sequence is None:
                return
            for earlier in self.waiting[: self.waiting.index(sequence)]:
                earlier.passed_over += 1
            self.waiting.remove(sequence)
            # Two tokens stay to be evaluated: the last for its logits, and one more to make it a prompt chunk.
            most = 0 if sequence.scores_prompt else len(sequence.prompt) - 2
            slot = self.cache.take(sequence.prompt, sequence.hashes, sequence.whole_images(most), self._wanted())
            if sequence.reused is None:
                sequence.reused = slot.length
            self.running[sequence] = slot
            self._meter.free_room = self._layout.cells - self.cache.cells_in_use()

    def _next_waiting(self) -> Sequence | None:
        """The request with the least left to evaluate, so that a prefix is used up while it is held."""
        arriving = self.cache.arriving()
        patience = 4 * self._layout.slots

        def rank(sequence: Sequence) -> tuple[int, int, bool]:
            held = blocks_within(sequence.hashes, self.cache.held)
            missing = len(sequence.hashes) - held if sequence.passed_over < patience else -1
            return -sequence.priority, missing, held > 0 and sequence.hashes[held - 1] in arriving

        (*_, must_wait), sequence = min(((rank(s), s) for s in self.waiting), key=lambda pair: pair[0])
        return None if must_wait else sequence

    def _wanted(self) -> set[int]:
        return set().union(*(sequence.hashes for sequence in self.waiting))

    def _scoring_batch(self) -> Batch:
        """A prompt that wants the logits of all its tokens goes alone. There is room for one row of them a slot."""
        for sequence, slot in self.running.items():
            if sequence.scores_prompt and (pending := len(sequence.prompt) - slot.length) > 0:
                room = self._layout.slots
                _, chunk = self._chunk(sequence, min(pending, room) - (pending == room + 1 and room > 2))
                return [(sequence, chunk._replace(wants_all_logits=True))]
        return []

    def _prompt_batch(self) -> Batch:
        """Chunks of two or more tokens. A chunk of one takes another path through attention."""
        batch, room = [], BATCH_TOKENS
        for sequence, slot in self.running.items():
            end = sequence.text_end(slot.length)
            size = min(end - slot.length, room) - (end - slot.length == room + 1)
            leads_to_image = size == 1 and slot.length + 1 in sequence.images
            if (size >= 2 or leads_to_image) and not self._rides_along(sequence):
                batch.append(self._chunk(sequence, size))
                room -= size
                if self._layout.batch_invariant:  # llama.cpp would cut several chunks to equal lengths.
                    break
        return batch

    def _rides_along(self, sequence: Sequence) -> bool:
        """A call for a few forced tokens alone would read all the weights, so they go with the generated ones."""
        held = self.running[sequence].length
        is_short = len(sequence.tokens) - held <= BATCH_TOKENS // self._layout.concurrency
        return is_short and held >= len(sequence.prompt) and not self._layout.batch_invariant

    def _generation_batch(self) -> Batch:
        """Tokens beyond a whole number of tiles wait for the next call. The requests take turns at that."""
        pending = {sequence: len(sequence.tokens) - slot.length for sequence, slot in self.running.items()}
        total = sum(pending.values())
        room, batch = total - total % self._layout.tile or total, []
        for sequence in sorted(pending, key=lambda one: -one.deferred_at):
            if size := min(pending[sequence], room):
                batch.append(self._chunk(sequence, size))
                room -= size
            if size < pending[sequence]:
                sequence.deferred_at = next(self._clock)
        return sorted(batch, key=lambda pair: pair[1].slot)

    def _chunk(self, sequence: Sequence, size: int) -> tuple[Sequence, BatchChunk]:
        slot = self.running[sequence]
        end = slot.length + size
        return sequence, BatchChunk(
            slot.id, slot.length, sequence.tokens[slot.length : end], end == len(sequence.tokens)
        )

    def _evaluate(self, batch: Batch) -> int:
        try:
            rows = self._context.decode([chunk for _, chunk in batch])
        except CacheFull:
            self._make_room()
            return 0
        for (sequence, chunk), row in zip(batch, rows, strict=True):
            self.running[sequence].length += len(chunk.tokens)
            if chunk.wants_all_logits:
                sequence.score(self._context, row, self.running[sequence].length)
            if chunk.wants_logits:
                sequence.advance(self._context, row)
        return sum(len(chunk.tokens) for _, chunk in batch)

    def _evaluate_image(self, sequence: Sequence) -> int:
        slot = self.running[sequence]
        image = sequence.images[slot.length]
        assert self._projector is not None
        try:
            self._projector.evaluate(image, slot.id, slot.length)
        except CacheFull:
            self._make_room()
            return 0
        except BadRequest as error:
            self.cache.empty(self.running.pop(sequence))
            self._crowded = False
            sequence.fail(error)
            return 0
        slot.length += len(image.tokens)
        return len(image.tokens)

    def _make_room(self) -> None:
        """Drop a cached prefix or, failing that, send the newest request back to wait. It loses no token."""
        if self.cache.evict(self._wanted()):
            return
        newest = min(reversed(self.running), key=lambda sequence: sequence.priority)
        self.cache.empty(self.running.pop(newest))
        if self.running:
            self.waiting.insert(0, newest)
            self._crowded = True
        else:
            newest.fail(PromptTooLong(len(newest.tokens), self._layout.context))
            self._crowded = False
