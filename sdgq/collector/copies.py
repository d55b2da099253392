"""Tells a table's equal rows apart, so that each has an id and a verdict of its own."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sdgq.records import JobResult, Row, input_rows
from sdgq.row_types import type_name
from sdgq.row_types.table import cells_id
from sdgq.run_state import Outcome


def numbered(outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
    """A row's `variant` becomes the number of equal input rows before its own."""
    seen = Counter[int]()
    for outcome in outcomes:
        earlier: dict[int | None, int] = {}
        for number, cells in input_rows(outcome.unit).items():
            earlier[number] = seen[key := int(cells_id(cells), 16)]
            seen[key] += 1
        if any(earlier.values()):
            outcome = replace(outcome, results=tuple(_marked(result, earlier) for result in outcome.results))
        yield outcome


def _marked(result: JobResult, earlier: dict[int | None, int]) -> JobResult:
    def mark(row: Row) -> Row:
        return row.model_copy(update={"variant": earlier.get(row.input_row, 0)}) if type_name(row) == "table" else row

    rejections = tuple(one.model_copy(update={"candidate": mark(one.candidate)}) for one in result.rejections)
    return result.model_copy(update={"rows": tuple(map(mark, result.rows)), "rejections": rejections})
