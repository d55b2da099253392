"""Slices a dataset into the units that jobs work on."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from sdgq.files.image_cells import as_reference
from sdgq.files.tables import InputTable
from sdgq.records import (
    Columns,
    TableInput,
    estimate_tokens,
)
from sdgq.sensitive.masking import Masking

LONG_ROW_TOKENS = 1_500
"""A longer row has a job to itself, so that it can wait for a worker with room and hold up no other row."""


def slice_table(
    table: InputTable, *, limit: int | None, rows_per_job: int = 16, max_tokens: int = 4000
) -> Iterator[TableInput]:
    first_row = 0
    for rows in _slices(islice(table.rows(), limit), rows_per_job, max_tokens):
        yield TableInput(leaf=table.name, source=table.name, first_row=first_row, rows=tuple(rows))
        first_row += len(rows)


def slice_with_images(
    table: InputTable, columns: list[str], folder: Path | None, *, limit: int | None
) -> Iterator[TableInput]:
    """An image is work enough for a job."""
    for unit in slice_table(table, limit=limit, rows_per_job=1):
        [row], images = unit.rows, dict[str, str]()
        references = {name: as_reference(row[name], folder, images) for name in columns}
        yield unit.model_copy(update={"rows": (row | references,), "images": images})


class MaskedUnits:
    """A table's units, with every cell masked: Redis also gets those that no prompt names."""

    def __init__(self, units: Callable[[], Iterator[TableInput]], masking: Masking, is_given_back: bool) -> None:
        """The table is searched once, now. Afterwards only the units that had something to mask are."""
        self._units, self._masking, self._is_given_back = units, masking, is_given_back
        self._to_mask: set[int] = set()
        self.sensitive = Counter[str]()
        for unit in units():
            rows, found = masking.apply(unit.rows)
            self.sensitive += found
            if rows is not unit.rows:
                self._to_mask.add(unit.first_row)

    def __iter__(self) -> Iterator[TableInput]:
        return (self._masked(unit) if unit.first_row in self._to_mask else unit for unit in self._units())

    def _masked(self, unit: TableInput) -> TableInput:
        rows, _ = self._masking.apply(unit.rows)
        pairs = zip(unit.rows, rows, strict=True)
        originals = tuple({name: cell for name, cell in given.items() if cell != row[name]} for given, row in pairs)
        owed = {"is_masked": True, "originals": originals} if self._is_given_back else {}
        return unit.model_copy(update={"rows": tuple(rows), **owed})


def _slices(rows: Iterator[Columns], rows_per_job: int, max_tokens: int) -> Iterator[list[Columns]]:
    current: list[Columns] = []
    total = 0
    for row in rows:
        tokens = sum(estimate_tokens(str(value)) for value in row.values() if value is not None)
        is_long = tokens > LONG_ROW_TOKENS
        if current and (is_long or total + tokens > max_tokens):
            yield current
            current, total = [], 0
        current.append(row)
        total += tokens
        if is_long or len(current) >= rows_per_job:
            yield current
            current, total = [], 0
    if current:
        yield current
