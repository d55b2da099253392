"""InstructLab's blocks that only move values between columns."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic import Field

from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.job import Job
from sdgq.records import Columns


class DuplicateColumnsBlock(Block):
    columns_map: dict[str, str]

    def reads(self) -> Iterable[str]:
        return self.columns_map

    def writes(self) -> Iterable[str]:
        return self.columns_map.values()

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        gone = set(self.removes())
        return [
            {name: value for name, value in row.items() if name not in gone}
            | {new: row.get(old) for old, new in self.columns_map.items()}
            for row in rows
        ]


class RenameColumnsBlock(DuplicateColumnsBlock):
    def removes(self) -> Iterable[str]:
        return self.columns_map


class FlattenColumnsBlock(Block):
    var_cols: tuple[str, ...]
    value_name: str
    var_name: str

    def reads(self) -> Iterable[str]:
        return self.var_cols

    def removes(self) -> Iterable[str]:
        return self.var_cols

    def writes(self) -> Iterable[str]:
        return (self.var_name, self.value_name)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        return [
            {name: value for name, value in row.items() if name not in self.var_cols}
            | {self.var_name: column, self.value_name: row.get(column)}
            for column in self.var_cols
            for row in rows
        ]


class CombineColumnsBlock(Block):
    columns: tuple[str, ...]
    output_col: str
    separator: str = "\n\n"

    def reads(self) -> Iterable[str]:
        return self.columns

    def writes(self) -> Iterable[str]:
        return (self.output_col,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        def joined(row: Columns) -> str:
            return self.separator.join(str(row[name]) for name in self.columns if row.get(name) is not None)

        return [row | {self.output_col: joined(row)} for row in rows]


class SelectorBlock(Block):
    choice_map: dict[str, str]
    choice_col: str
    output_col: str

    def reads(self) -> Iterable[str]:
        return (self.choice_col, *self.choice_map.values())

    def writes(self) -> Iterable[str]:
        return (self.output_col,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        chosen = _look_up(rows, self.choice_col, self.choice_map, job)
        return [row | {self.output_col: row.get(column)} for row, column in chosen]


class SamplePopulatorBlock(Block):
    values_by_key: dict[str, dict[str, Any]] = Field(min_length=1)
    """The content of each file in `config_paths`, by its stem."""
    column_name: str

    def reads(self) -> Iterable[str]:
        return (self.column_name,)

    def writes(self) -> Iterable[str]:
        return [name for values in self.values_by_key.values() for name in values]

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        return [row | values for row, values in _look_up(rows, self.column_name, self.values_by_key, job)]


class SetToMajorityValueBlock(Block):
    col_name: str

    def reads(self) -> Iterable[str]:
        return (self.col_name,)

    def writes(self) -> Iterable[str]:
        return (self.col_name,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        counts = Counter(repr(row[self.col_name]) for row in rows)
        winner = min((row[self.col_name] for row in rows), key=lambda value: (-counts[repr(value)], repr(value)))
        return [row | {self.col_name: winner} for row in rows]


def _look_up(rows: list[Columns], column: str, table: dict[str, Any], job: Job) -> Iterable[tuple[Columns, Any]]:
    for row in rows:
        if (key := str(row.get(column))) in table:
            yield row, table[key]
        else:
            job.reject(row, "no entry for this value", f"{column} is {key!r}", code="unanswered")
