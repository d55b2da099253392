"""Keeping the rows whose value passes a comparison."""

import math
import operator
from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import model_validator

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.job import Job
from sdgq.records import Columns

_TYPES = {"int": int, "float": float, "bool": bool}


class FilterByValueBlock(Block):
    filter_column: str
    filter_value: Any
    operation: Literal["eq", "ne", "gt", "ge", "lt", "le", "contains"]
    convert_dtype: Literal["int", "float", "bool"] | None = None
    default_value: Any = None

    @model_validator(mode="after")
    def _can_be_converted(self) -> Self:
        given = self._targets + [self.default_value] * (self.default_value is not None)
        if self.convert_dtype and (bad := [value for value in given if self._read(value) is None]):
            raise ValueError(f"{bad[0]!r} is no {self.convert_dtype}. Change it, or leave out `convert_dtype`")
        return self

    @property
    def _targets(self) -> list[Any]:
        return self.filter_value if isinstance(self.filter_value, list) else [self.filter_value]

    def reads(self) -> Iterable[str]:
        return (self.filter_column,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        kept, targets = [], list(map(self._read, self._targets))
        holds_for = all if self.operation == "ne" else any
        for row in rows:
            given = row.get(self.filter_column)
            value, detail = self._read(given), f"{self.filter_column} is {given!r}"
            if self.convert_dtype and value is None and (value := self._read(self.default_value)) is None:
                job.reject(row, f"the value to filter by is no {self.convert_dtype}", detail, code="filtered")
            elif holds_for(self._passes(value, target) for target in targets):
                kept.append(
                    row | {self.filter_column: _TYPES[self.convert_dtype](value)} if self.convert_dtype else row
                )
            else:
                job.reject(row, "filtered out", detail, code="filtered")
        return kept

    def _read(self, value: Any) -> Any:
        """None if it cannot be converted. An `int` keeps its fraction here, since 2.5 is not 2 or less."""
        if self.convert_dtype is None:
            return value
        if isinstance(value, str):
            verdict = parsing.as_verdict(value) if self.convert_dtype == "bool" else None
            value = parsing.as_number(value) if verdict is None else verdict
        if not (isinstance(value, int | float) and math.isfinite(value)):
            return None
        return bool(value) if self.convert_dtype == "bool" else value

    def _passes(self, value: Any, target: Any) -> bool:
        # A judge that was asked for YES and says `Yes.` has said it, and one that says `2.` has said 2.
        is_verdict = isinstance(target, str | bool) and str(target).lower() in ("yes", "no", "true", "false")
        if isinstance(value, str) and is_verdict and self.operation in ("eq", "ne"):
            value, target = parsing.as_verdict(value), parsing.as_verdict(str(target))
        elif isinstance(value, str) and isinstance(target, int | float):
            value = parsing.as_number(value)
        try:
            return bool(getattr(operator, self.operation)(value, target))
        except TypeError:
            return False
