"""One question a span, as version 1.0 pipelines ask. `quiz.py` asks about every fact."""

import re
from collections.abc import Iterable
from functools import partial

from pydantic import Field

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.llm import Generation, ask_for_text
from sdgq.pipeline.grounded.case import case_of, warn_if_too_small
from sdgq.pipeline.job import ROUND, VARIANT, Job, Reject, pass_of
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns
from sdgq.teachers.protocol import Constraint
from sdgq.text import rules
from sdgq.text.spans import SPAN_COLUMNS
from sdgq.text.words import words

_ANY_QUESTION = Constraint(kind="regex", source=r"[^\n?？]{3,300}[?？]")
_CUES = {
    "why": r"because|due to|owing to|in order to|so that|to (?:avoid|prevent|protect|ensure)",
    "how": r"by \w+ing|using|via|by means of",
    "comparison": "than|unlike|whereas|compared|differs?|similar",
}


class SpanBlock(Block):
    """Does nothing. It is how a version 1.0 pipeline says that its input is spans."""

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        return rows


class QuestionBlock(Block):
    """Asks until a question passes the rules, once for each of `--questions-per-span`. Each miss is a rejection."""

    prompt: Prompt
    tries: int = Field(2, ge=1)
    # Accepted, and not used.
    plain_prompt: Prompt | None = None
    plain_tries: int | None = None

    def reads(self) -> Iterable[str]:
        return {*SPAN_COLUMNS, *self.prompt.variables()} - {"kind", "earlier"}

    def writes(self) -> Iterable[str]:
        return ("question",)

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        warn_if_too_small(job)
        return await job.each(rows, partial(self._ask, job=job))

    async def _ask(self, row: Columns, job: Job) -> list[Columns]:
        kept: list[Columns] = []
        for attempt in range(self.tries * job.questions_per_span):
            candidate: Columns = row | {VARIANT: len(kept)}
            earlier = [one["question"] for one in kept]
            try:
                candidate["question"] = await self._write(candidate, earlier, attempt, job)
                if fault := rules.first_fault(case_of(candidate, job), rules.QUESTION):
                    raise Reject(fault.reason, fault.detail)
                if words(candidate["question"]) in map(words, earlier):
                    raise Reject("a repeat of an earlier question")
                kept.append(candidate)
            except Reject as rejection:
                job.reject(candidate, rejection.reason, rejection.detail, rejection.code)
            if len(kept) == job.questions_per_span:
                break
        return kept

    async def _write(self, row: Columns, earlier: list[str], attempt: int, job: Job) -> str:
        kinds = kinds_of(case_of(row, job))
        messages = self.prompt.render(row | {"kind": kinds[(row[ROUND] + attempt) % len(kinds)], "earlier": earlier})
        settings = Generation(max_tokens=80, temperature=0.7, min_p=0.05)
        text = await ask_for_text(job, settings, messages, _ANY_QUESTION, pass_of(row), attempt)
        # An endpoint may ignore the constraint, and add a label, quotes or an answer.
        found = re.search(r"[^\n]*?(?:[?？؟]|か。)", text)
        if found is None:
            raise parsing.Unreadable(text)
        return re.sub(r"^[\s*\"“#>-]*(?:(?:Question|Q)\b\W*)?", "", found[0])


def kinds_of(case: rules.Case) -> list[str]:
    """A question of why or how is asked only of evidence that gives a cause or a means."""
    if case.shape != "prose":
        return [{"code": "procedure", "row": "fact"}.get(case.shape, case.shape)]
    return [*(kind for kind, cue in _CUES.items() if re.search(rf"(?i)\b(?:{cue})\b", case.evidence)), "fact"]
