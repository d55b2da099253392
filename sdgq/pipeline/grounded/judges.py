"""The teacher's yes or no, read from the probabilities of its tokens where it gives them."""

import math
from collections.abc import Iterable
from typing import ClassVar

from pydantic import Field

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.job import SCORES, Job, Reject, gather
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns
from sdgq.teachers.protocol import Constraint, Message, Request, Sampling
from sdgq.teachers.reasoning import without_thinking

ACCEPTS_FROM = 0.5
_YES_OR_NO = Constraint(kind="regex", source=" ?(Yes|No|yes|no)")
_PAIRS_A_REQUEST = 24
_THINKING_TOKENS = 1024


async def chance_of_yes(messages: tuple[Message, ...], job: Job) -> float:
    reply = await job.ask(Request(prompt=messages, sampling=Sampling(max_tokens=1), constraint=_YES_OR_NO, logprobs=10))
    if (odds := parsing.odds_of_yes(reply)) is not None:
        return 1 / (1 + math.exp(-odds))
    verdict = parsing.as_verdict(reply.text)
    if verdict is None:  # An endpoint ignored the constraint. Let the model think or preface, and read the end.
        reply = await job.ask(Request(prompt=messages, sampling=Sampling(max_tokens=_THINKING_TOKENS, end_loops=True)))
        verdict = parsing.as_verdict(reply.text)
    if verdict is None:
        raise parsing.Unreadable(reply.text)
    return float(verdict)


async def verdicts(prompt: Prompt, pairs: list[Columns], job: Job) -> list[float | Reject]:
    """For each pair, the chance of yes, or why there is none. An endpoint is sent the instruction once for many."""
    size = _PAIRS_A_REQUEST if job.teacher.identity.is_endpoint else 1
    batches = await gather(_judged(prompt, pairs[at : at + size], job) for at in range(0, len(pairs), size))
    return [score for batch in batches for score in batch]


async def _judged(prompt: Prompt, pairs: list[Columns], job: Job) -> list[float | Reject]:
    try:
        messages = prompt.render({"pairs": pairs, "examples": [] if job.teacher.identity.is_endpoint else [True]})
        if len(pairs) == 1:
            return [await job.guarded(chance_of_yes(messages, job))]
        shape = Constraint(kind="regex", source=r"\n".join(rf"{n}\. (Yes|No)" for n in range(1, len(pairs) + 1)))
        sampling = Sampling(max_tokens=_THINKING_TOKENS + 8 * len(pairs))
        reply = await job.guarded(job.ask(Request(prompt=messages, sampling=sampling, constraint=shape)))
        if said := parsing.as_verdicts(without_thinking(reply.text), len(pairs)):
            return [float(verdict) for verdict in said]
    except Reject as refusal:
        if len(pairs) == 1:
            return [refusal]
    return [score for [score] in await gather(_judged(prompt, [pair], job) for pair in pairs)]


class JudgeBlock(Block):
    is_random: ClassVar[bool] = False

    prompt: Prompt
    reason: str
    """What a rejection is counted as."""
    accepts_from: float = Field(ACCEPTS_FROM, ge=0, le=1)

    def reads(self) -> Iterable[str]:
        return self.prompt.variables()

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        async def judge(row: Columns) -> list[Columns]:
            score = await chance_of_yes(self.prompt.render(row), job)
            scored = row | {SCORES: row.get(SCORES, {}) | {job.stage: round(score, 3)}}
            if score < self.accepts_from:
                job.reject(scored, self.reason)
                return []
            return [scored]

        return await job.each(rows, judge)
