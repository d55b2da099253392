"""Model checks that read one token's probability."""

import math
from collections.abc import Iterable
from typing import ClassVar, Literal

from pydantic import Field

from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.grounded import trials
from sdgq.pipeline.grounded.case import case_of
from sdgq.pipeline.job import SCORES, Job, Reject
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns
from sdgq.text import rules


class JudgeBlock(Block):
    is_random: ClassVar[bool] = False

    prompt: Prompt
    reason: str
    """What a rejection is counted as."""
    fallback: Literal["supported", "answered"] | None = None
    """With either, a rule stands in for the judge on quoted rows where the model fails its trial."""

    def reads(self) -> Iterable[str]:
        return self.prompt.variables()

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        async def judge(row: Columns) -> list[Columns]:
            threshold = await trials.threshold_of(self.prompt, job)
            if threshold is None:
                return [self._without_judge(row, job)]
            score = 1 / (1 + math.exp(threshold - await trials.odds(self.prompt, row, job)))
            scored = row | {SCORES: row.get(SCORES, {}) | {job.stage: round(score, 3)}}
            if score < 0.5:
                job.reject(scored, self.reason)
                return []
            return [scored]

        return await job.each(rows, judge)

    def _without_judge(self, row: Columns, job: Job) -> Columns:
        model = job.teacher.identity.name
        job.notes.append(
            f"The judge `{job.stage}` cannot tell right from wrong with {model}, so rows get only the other checks."
        )
        if (
            self.fallback
            and not row.get(trials.TRUSTED, True)
            and (fault := rules.asks_in_source_words(case_of(row, job)))
        ):
            raise Reject(fault.reason, fault.detail)
        return row


class TrialBlock(Block):
    """Tries judges on the model that writes. One that cannot tell a right answer is not trusted to word one."""

    is_random: ClassVar[bool] = False

    prompt_by_key: tuple[tuple[Prompt, str], ...] = Field(min_length=1)

    def writes(self) -> Iterable[str]:
        return (trials.TRUSTED,)

    def adds(self) -> Iterable[str]:
        return ()

    def prompts(self) -> Iterable[Prompt]:
        return [prompt for prompt, _ in self.prompt_by_key]

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        # The trials go along with the rows, since a later stage may write with another model.
        tried = {trials.TRIALS: [prompt.model_dump(mode="json") for prompt in self.prompts()]}
        trusted = await trials.passes_trials(tried, job)
        return [row | tried | {trials.TRUSTED: trusted} for row in rows]
