"""A PDF's grids as tables. One that goes on from the page before gets that page's header."""

import re
from collections.abc import Callable

from sdgq.producer.documents.footnotes import place_notes
from sdgq.producer.documents.pdf.columns import Row, Span
from sdgq.producer.documents.pdf.grids import Grid
from sdgq.producer.documents.pdf.lines import Line
from sdgq.producer.documents.tables import table_of
from sdgq.text.blocks import Block, Table


class Tables:
    def __init__(self, text_of: Callable[[list[Line]], str]) -> None:
        self.text_of = text_of
        self.last: Table | None = None
        """The latest table, until other text follows it."""
        self.columns: list[Span] = []

    def close(self) -> None:
        self.last, self.columns = None, []

    def blocks_of(self, grid: Grid, page: int) -> list[Block]:
        rows = [[place_notes(self.text_of(cell)) for cell in row] for row in grid.rows]
        if sum(line.is_backward for line in grid.lines) * 3 > len(grid.lines):
            rows = [row[::-1] for row in rows]
        headed = _is_headed(grid.rows)
        if self.last and self.last.page != page and _goes_on(self.last, rows, headed):
            body = tuple(row for row in map(tuple, rows) if row != self.last.header)
            blocks: list[Block] = [Table(self.last.header, body, page=page)] if body else []
        else:
            blocks = table_of(rows, page, headed)
        if blocks:
            self.last, self.columns = (blocks[-1], grid.columns) if isinstance(blocks[-1], Table) else (None, [])
        return blocks


def _is_headed(rows: list[Row]) -> bool | None:
    """Bold type marks either the first row or, in a table of keys and values, the first column."""
    first, *rest = [[all(line.is_bold for line in cell) for cell in row if cell] for row in rows]
    if all(first) and rest and not all(rest[0]):
        return True
    return False if first == [True, False] and all(row[0] for row in rest) else None


def _goes_on(table: Table, rows: list[list[str]], headed: bool | None) -> bool:
    if len(rows[0]) != len(table.header):
        return False
    if tuple(rows[0]) == table.header:
        return True
    # A word at the top of a column of figures is the header of another table.
    for top, *cells in zip(*rows, *table.rows[-3:], strict=True):
        if len(rows) > 1 and re.fullmatch(r"[^\W\d]{4}\D*", top) and all(re.search(r"\d", cell) for cell in cells):
            return False
    return not headed
