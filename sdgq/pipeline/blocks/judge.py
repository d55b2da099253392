"""Model checks that read one token's probability, and the trial that decides whether to believe them."""

import asyncio
import math
from collections.abc import Iterable
from itertools import pairwise
from typing import Literal

from pydantic import Field

from sdgq.hashing import digest
from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.knowledge import TRUSTED, case_of
from sdgq.pipeline.job import SCORES, Job, Reject, together
from sdgq.pipeline.prompt import Prompt
from sdgq.pipeline.quoting import strict
from sdgq.records import Columns
from sdgq.teachers.protocol import Constraint, Request, Sampling
from sdgq.text import rules

_YES_OR_NO = Constraint(kind="regex", source=" ?(Yes|No|yes|no)")
_CERTAIN = 10.0
"""The log-odds given to a verdict that comes without probabilities."""
_TRIAL_ACCURACY = 0.9


class JudgeBlock(Block):
    prompt: Prompt
    reason: str
    """What a rejection is counted as."""
    fallback: Literal["supported", "answered"] | None = None
    """The rules that stand in for the judge where the model fails its trial."""

    def reads(self) -> Iterable[str]:
        return self.prompt.variables()

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        async def judge(row: Columns) -> list[Columns]:
            threshold = await _threshold(self.prompt, job)
            if threshold is None:
                return [self._without_judge(row, job)]
            score = 1 / (1 + math.exp(threshold - await _odds(self.prompt, row, job)))
            scored = row | {SCORES: row.get(SCORES, {}) | {job.stage: round(score, 3)}}
            if score < 0.5:
                job.reject(scored, self.reason)
                return []
            return [scored]

        return await job.each(rows, judge)

    def _without_judge(self, row: Columns, job: Job) -> Columns:
        instead = "strict rules stand in for it" if self.fallback else "rows get only the other checks"
        model = job.teacher.identity.name
        job.notes.append(f"The judge `{job.stage}` cannot tell right from wrong with {model}, so {instead}.")
        if self.fallback and (fault := rules.first_fault(case_of(row, job), strict.FALLBACKS[self.fallback])):
            raise Reject(*fault)
        return row


class TrialBlock(Block):
    """Tries judges on the model that writes. One that cannot tell a right answer is not trusted to word one."""

    prompt_by_key: tuple[tuple[Prompt, str], ...] = Field(min_length=1)

    def writes(self) -> Iterable[str]:
        return (TRUSTED,)

    def prompts(self) -> Iterable[Prompt]:
        return [prompt for prompt, _ in self.prompt_by_key]

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        async def mark(row: Columns) -> list[Columns]:
            for prompt in self.prompts():
                if await _threshold(prompt, job) is None:
                    model = job.teacher.identity.name
                    job.notes.append(f"{model} failed a reading trial, so its answers are quotes from the source.")
                    return [row | {TRUSTED: False}]
            return [row | {TRUSTED: True}]

        return await job.each(rows, mark)


async def _threshold(prompt: Prompt, job: Job) -> float | None:
    """The log-odds that part this model's right pairs from its wrong ones, or None if none do."""
    if not prompt.trials:
        return 0.0
    key = digest(prompt.model_dump(mode="json"))
    async with job.shared.setdefault(f"{key} lock", asyncio.Lock()):
        if key not in job.shared:
            try:
                odds = await together(_odds(prompt, trial.model_dump(), job) for trial in prompt.trials)
                job.shared[key] = best_threshold(odds, [trial.accept for trial in prompt.trials])
            except Reject:
                job.shared[key] = None
    threshold: float | None = job.shared[key]
    return threshold


def best_threshold(odds: list[float], verdicts: list[bool]) -> float | None:
    """Models lean to yes or to no, so the line is drawn where this one's scores part best, in the widest gap."""
    ordered = sorted(set(odds))
    options = []
    for low, high in pairwise(ordered):
        right = sum((value >= high) == verdict for value, verdict in zip(odds, verdicts, strict=True))
        options.append((right / len(odds), high - low, (low + high) / 2))
    accuracy, _, threshold = max(options, default=(0, 0, 0))
    return threshold if accuracy >= _TRIAL_ACCURACY else None


async def _odds(prompt: Prompt, row: Columns, job: Job) -> float:
    messages = prompt.render(row)
    reply = await job.ask(Request(prompt=messages, sampling=Sampling(max_tokens=1), constraint=_YES_OR_NO, logprobs=10))
    if (odds := parsing.odds_of_yes(reply)) is not None:
        return odds
    verdict = parsing.as_verdict(reply.text)
    if verdict is None:  # An endpoint ignored the constraint. Let the model think or preface, and read the end.
        reply = await job.ask(Request(prompt=messages, sampling=Sampling(max_tokens=1024, end_loops=True)))
        verdict = parsing.as_verdict(reply.text)
    if verdict is None:
        raise Reject(parsing.UNREADABLE, reply.text)
    return _CERTAIN if verdict else -_CERTAIN
