"""New tasks from a skill's seeds."""

import random
import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from sdgq.hashing import seed_from
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.job import Job, pass_of
from sdgq.records import (
    Columns,
    SeedInput,
    estimate_tokens,
)
from sdgq.text.words import words

_NEAR_COPY = 0.85


class DrawBlock(Block):
    """Picks the examples to show: the job's own seed, then others that differ from row to row."""

    show: int = 3
    show_tokens: int = 1200

    def reads(self) -> Iterable[str]:
        return ("seeds",)

    def writes(self) -> Iterable[str]:
        return ("shown",)

    def adds(self) -> Iterable[str]:
        return ()

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        return [row | {"shown": self._choose(row["seeds"], job, pass_of(row))} for row in rows]

    def _choose(self, seeds: list[Columns], job: Job, attempt: object) -> list[Columns]:
        others, own = list(seeds), job.unit.seed if isinstance(job.unit, SeedInput) else None
        shown = [others.pop(own or 0)]
        random.Random(seed_from(job.seed, own, attempt)).shuffle(others)
        for seed in others:
            if len(shown) < self.show and estimate_tokens(str([*shown, seed])) <= self.show_tokens:
                shown.append(seed)
        return shown


class NoveltyBlock(Block):
    """Rejects a row whose `column` is nearly a seed's `field`, or nearly one of the row's own `unlike` columns."""

    column: str
    field: str | None = None
    unlike: tuple[str, ...] = ()
    short_words: int = 12
    """A text of up to this many words is a copy only if it is exact: short tasks differ in one word."""

    def reads(self) -> Iterable[str]:
        return ("seeds", self.column, *self.unlike)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        kept = []
        for row in rows:
            text = words(row[self.column])
            seeds = [seed[self.field] for seed in row["seeds"]] if self.field else []
            if copied := next((seed for seed in seeds if _is_near_copy(text, words(seed), self.short_words)), None):
                job.reject(row, "a copy of a seed", copied)
            elif echoed := next((name for name in self.unlike if text == words(row[name])), None):
                job.reject(row, f"it only repeats the {echoed}")
            elif re.search(r"^(.*\w.*)(\n\1$){2}", row[self.column], re.MULTILINE):
                job.reject(row, "a repetition loop")
            else:
                kept.append(row)
        return kept


def _is_near_copy(text: list[str], seed: list[str], short_words: int) -> bool:
    """Nearly the same words, or a long stretch of the seed with little else."""
    matcher = SequenceMatcher(None, text, seed, autojunk=False)
    shared = sum(block.size for block in matcher.get_matching_blocks())
    return text == seed or (len(text) > short_words and shared >= _NEAR_COPY * len(text))
