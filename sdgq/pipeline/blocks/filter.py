"""Keeping the rows whose value passes a comparison."""

import operator
from collections.abc import Iterable
from typing import Any, Literal

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.job import Job
from sdgq.records import Columns


class FilterByValueBlock(Block):
    filter_column: str
    filter_value: Any
    operation: Literal["eq", "ne", "gt", "ge", "lt", "le", "contains"]
    convert_dtype: Literal["int", "float", "bool"] | None = None
    default_value: Any = None

    def reads(self) -> Iterable[str]:
        return (self.filter_column,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        wanted = self.filter_value if isinstance(self.filter_value, list) else [self.filter_value]
        kept = []
        for row in rows:
            given = row.get(self.filter_column)
            value = self._convert(given)
            if any(self._passes(value, self._convert(target)) for target in wanted):
                kept.append(row | {self.filter_column: value})
            else:
                job.reject(row, "filtered out", f"{self.filter_column} is {given!r}", code="filtered")
        return kept

    def _convert(self, value: Any) -> Any:
        if self.convert_dtype is None:
            return value
        kind = {"int": int, "float": float, "bool": bool}[self.convert_dtype]
        if isinstance(value, str):
            verdict = parsing.as_verdict(value) if kind is bool else None
            value = parsing.as_number(value) if verdict is None else verdict
        try:
            return kind(float(value))
        except (TypeError, ValueError, OverflowError):
            return kind(self.default_value or 0)

    def _passes(self, value: Any, target: Any) -> bool:
        # A judge that was asked for YES and says `Yes.` has said it.
        is_verdict = isinstance(target, str) and target.lower() in ("yes", "no") and self.operation in ("eq", "ne")
        if is_verdict and isinstance(value, str):
            value, target = parsing.as_verdict(value), parsing.as_verdict(target)
        try:
            return bool(getattr(operator, self.operation)(value, target))
        except TypeError:
            return False
