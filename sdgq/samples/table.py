"""A row of the user's dataset: its own columns, `input_row`, then the pipeline's."""

from collections.abc import Iterable

from sdgq.hashing import digest
from sdgq.records import Columns, Row, RunSpec
from sdgq.samples.base import RowType, Sample, strings


class Table(RowType):
    keeps_input = True

    def id(self, row: Row) -> str:
        return digest(row.input_row, row.columns)

    def texts(self, row: Row) -> list[str]:
        return list(strings(row.columns))

    def repeats(self, rows: Iterable[Row]) -> dict[int, int]:
        return {}

    def split_key(self, row: Row, spec: RunSpec) -> object:
        return [row.columns.get(name) for name in spec.columns]

    def shown(self, row: Row) -> tuple[str, str]:
        return f"Input row {row.input_row}", super().shown(row)[1]

    def record(self, sample: Sample, system_prompt: str | None) -> Columns:
        number, columns = "input_row", sample.row.columns
        while number in columns:
            number = f"sdgq_{number}"
        return dict.fromkeys(sample.spec.columns) | {number: sample.row.input_row} | columns
