"""Questions for scoring a student, which are unlike those that it was taught."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from sdgq.hashing import fraction
from sdgq.pipeline.grounded.block import QABlock
from sdgq.pipeline.grounded.candidates import Candidate
from sdgq.pipeline.grounded.targets import Target, targets_of
from sdgq.pipeline.job import ROUND, VARIANT, Job
from sdgq.records import Columns
from sdgq.text.question_rules import most_alike
from sdgq.text.rules import Violation


class ExamBlock(QABlock):
    """One question for each try at a span. Passes on the rows of every case but `case` as they are."""

    rows_from_each: ClassVar[int] = 1

    case: str = "answer"

    def reads(self) -> Iterable[str]:
        return {"case", *super().reads()}

    def targets(self, row: Columns, wording: int, job: Job) -> list[Target]:
        """Each round takes the span's next fact, from any start, so that none is asked twice or is favoured."""
        facts = targets_of(row, wording, job)
        if row[ROUND] >= len(facts):
            return []
        target = facts[(int(len(facts) * fraction(job.seed, row["evidence"])) + row[ROUND]) % len(facts)]
        return [replace(target, row=target.row | {VARIANT: 0})]

    def violation(self, candidate: Candidate, is_quoted: bool, job: Job) -> Violation | None:
        """The teacher never sees the taught questions, which it would be apt to copy."""
        twin = most_alike(candidate.qa.question, job.chunk.taught, candidate.qa.language)
        is_taught = Violation("the dataset has nearly that question", twin, "repeat") if twin else None
        return super().violation(candidate, is_quoted, job) or is_taught

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        """A reference has only the answer, without the warnings that a training row is given."""
        kept = await self.ask_in_turns([row for row in rows if row["case"] == self.case], job)
        others = [row for row in rows if row["case"] != self.case]
        return [one.row | {"response": one.qa.answer} for one in kept] + others
