"""The rows of a user's table that gave nothing because something went wrong, not because a check said no."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from sdgq.errors import counted
from sdgq.records import Rejection, input_rows
from sdgq.row_types import type_of
from sdgq.run_state import Outcome, StoredRun

_MOST_NAMED = 200


@dataclass
class FailedRows:
    run: StoredRun
    causes: dict[int, str] = field(default_factory=dict)
    """By the row's number."""

    def add(self, outcome: Outcome) -> None:
        if self.run.spec.quotas:  # Another try takes a failed one's place, and a shortfall has its own warning.
            return
        numbers, results = input_rows(outcome.unit), outcome.results
        causes = {
            one.candidate.input_row: one.reason for r in results for one in r.rejections if one.code == "unanswered"
        }
        if any(state == "failed" for state, _ in outcome.missing):
            causes |= dict.fromkeys(numbers, "their job failed")
        answered = {row.input_row for result in results for row in result.rows}
        self.causes |= {number: causes[number] for number in numbers if number in causes and number not in answered}

    def forget_reviewed(self, rejections: Iterable[Rejection], verdicts: Collection[str]) -> None:
        """A row that the user has mended or dropped is settled."""
        for row in (rejection.candidate for rejection in rejections) if self.causes and verdicts else ():
            if row.input_row is not None and type_of(row).id(row) in verdicts:
                self.causes.pop(row.input_row, None)

    def warnings(self) -> Iterator[str]:
        numbers, run, table = defaultdict(list), self.run.progress.run, self.run.spec.leaves[0].name
        for number, cause in sorted(self.causes.items()):
            numbers[cause].append(number)
        if numbers:
            named = "; ".join(f"input_row {_ranges(own)} ({cause})" for cause, own in numbers.items())
            yield (
                f"{counted(len(self.causes), 'row')} of {table} failed, counting from 0: {named}. "
                f"`sdgq collect {run} -o DIR` has each in DIR/rejected.jsonl. To ask again for these alone, "
                f"run `sdgq rm {run}` and repeat the command."
            )


def _ranges(numbers: list[int]) -> str:
    stretches = [[number for _, number in own] for _, own in groupby(enumerate(numbers), lambda at: at[1] - at[0])]
    shown = [f"{own[0]}-{own[-1]}" if len(own) > 2 else ", ".join(map(str, own)) for own in stretches]
    return ", ".join(shown[:_MOST_NAMED]) + " and others" * (len(shown) > _MOST_NAMED)
