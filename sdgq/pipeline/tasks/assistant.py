"""Conversations of a support assistant: people ask in their own way, and some ask again."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from sdgq.hashing import fraction
from sdgq.pipeline.grounded.block import QABlock
from sdgq.pipeline.grounded.candidates import Candidate
from sdgq.pipeline.grounded.targets import Target, targets_of
from sdgq.pipeline.job import VARIANT, Job
from sdgq.records import Columns
from sdgq.row_types.chat import FOLLOW_UPS
from sdgq.text.facts import Fact
from sdgq.text.spans import span_columns


class AssistantBlock(QABlock):
    """One conversation for each span. Passes on the rows of every case but `case` as they are."""

    rows_from_each: ClassVar[int] = 1

    case: str = "answer"
    styles: tuple[str, ...] = Field(min_length=1)
    follow_ups: float = Field(0.4, ge=0, le=1)
    """The share of the conversations that go on to the next span."""

    def reads(self) -> Iterable[str]:
        return {"case", *super().reads()}

    def writes(self) -> Iterable[str]:
        return ("question", "response", "case")

    def targets(self, row: Columns, wording: int, job: Job) -> list[Target]:
        """A customer asks about a whole sentence, not about one of its clauses. Later rounds take the others."""
        facts = targets_of(row, wording, job)
        turn = facts[0].row[VARIANT]
        target = facts[turn % len(facts)]
        style = self.styles[(int(len(self.styles) * fraction(job.seed, row["evidence"])) + turn) % len(self.styles)]
        whole = Fact(target.fact.statement, target.fact.statement) if row["shape"] in ("prose", "row") else target.fact
        return [replace(target, fact=whole, style=style)]

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        firsts = await self.ask_in_turns([row for row in rows if row["case"] == self.case], job)
        wanted = [(first, target) for first in firsts if (target := self._follow_up(first, job))]
        answered = await self.ask([target for _, target in wanted], [], job)
        for first, target in wanted:
            if second := next((one for one in answered if one.target.follows == target.follows), None):
                first.row[FOLLOW_UPS] = [{"question": second.row["question"], "answer": second.row["response"]}]
                first.row["evidence_start"] = min(first.row["evidence_start"], second.row["evidence_start"])
                first.row["evidence_end"] = max(first.row["evidence_end"], second.row["evidence_end"])
        return [first.row for first in firsts] + [row for row in rows if row["case"] != self.case]

    def _follow_up(self, first: Candidate, job: Job) -> Target | None:
        """On the first span that the answer has not drawn on."""
        following = next((span for span in job.chunk.spans if span.start >= first.row["evidence_end"]), None)
        if following is None or fraction(job.seed, "follow-up", first.qa.question) >= self.follow_ups:
            return None
        [target] = self.targets(first.target.row | span_columns(job.chunk, following), 0, job)
        return replace(target, style="", asked=(), follows=first.qa.question)
