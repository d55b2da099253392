"""A PDF's grids as tables. One that goes on from the page before gets that page's header."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

from sdgq.producer.documents.footnotes import place_notes
from sdgq.producer.documents.pdf.columns import Cell, GridRow, Interval
from sdgq.producer.documents.pdf.grids import Grid
from sdgq.producer.documents.pdf.headers import (
    column_groups,
    header_rows,
    is_label,
    with_groups_spread,
    with_inner_headers,
)
from sdgq.producer.documents.pdf.lines import BULLET, Line
from sdgq.producer.documents.tables import continued, table_of
from sdgq.text.blocks import BlockNode, Table

_TOTAL = re.compile(r"(?i)(sub|grand )?total|sum|average|mean")
_SETTING = re.compile(r"[01]+b? ?[=:]|0x\w+ ?[=:]|\d+ ?= ")
_MEASURE = re.compile(r"[-−±]?\d[\d.,]* ?[^\d.,]")
_RUNS_ON = re.compile(r".*(?:[-–−,;:.!?=+/&(]|\b(?:and|or|of|to|the))")


class Tables:
    def __init__(self, text_of: Callable[[list[Line]], str]) -> None:
        self.text_of = text_of
        self.last: Table | None = None
        """The latest table, until other text follows it."""
        self.columns: list[Interval] = []
        self.foot = 0.0
        """Its last baseline."""
        self.texts: dict[tuple[Line, ...], str] = {}
        """Of the cells of the grid in hand. Each is made once, since that counts its citation marks."""
        self.groups: list[list[int]] = []
        """Which of `columns` each of its own is made of."""

    def close(self) -> None:
        self.last, self.columns = None, []

    def blocks_of(self, grid: Grid, page: int) -> list[BlockNode]:
        headed, self.texts = header_rows(grid), {}
        grid = replace(grid, rows=with_groups_spread(grid.rows[: headed or 0]) + grid.rows[headed or 0 :])
        blocks = self._rest(grid, page, headed)
        if blocks is None:
            self.columns, self.groups = grid.columns, _groups(grid, headed)
            rows = self._rows(grid, self.groups, headed or 0, [])
            blocks = table_of(rows, page, headed)
            # A header may be left alone at the foot of a page.
            is_header = len(rows) == 1 and all(line.is_bold for line in grid.lines)
            self.last = Table(tuple(rows[0]), (), page=page) if is_header else None
        if blocks and isinstance(blocks[-1], Table):
            self.last, self.foot = blocks[-1], max(line.baseline for line in grid.lines)
        elif not self.last:
            self.close()
        return blocks

    def _rest(self, grid: Grid, page: int, headed: int | None) -> list[BlockNode] | None:
        """The grid as more of the last table, if it is that: on a later page, or in the next column."""
        if not self.last or (self.last.page == page and grid.lines[0].baseline > self.foot - 50):
            return None
        if grid.is_ruled and not headed:
            grid = _in_columns(grid, self.columns)
        is_same = len(grid.columns) == len(self.columns) and not headed
        rows = self._rows(grid, self.groups if is_same else _groups(grid, headed), headed or 0, self.last.rows[-1:])
        if not _goes_on(self.last, rows, headed):
            return None
        table = continued(self.last, rows, page)
        return [table] if table.rows else []

    def _rows(
        self, grid: Grid, groups: list[list[int]], headed: int, before: Sequence[Sequence[str]]
    ) -> list[list[str]]:
        body = grid.rows[headed:]
        for group in groups:
            body = with_inner_headers(body, group) if len(group) > 1 else body
        rows = [
            [self._joined([row[at] for at in group], index >= headed) for group in groups]
            for index, row in enumerate(grid.rows[:headed] + [_across(row) for row in body])
        ]
        if sum(line.is_backward for line in grid.lines) * 3 > len(grid.lines):
            rows = [row[::-1] for row in rows]
        _fill_keys([*map(list, before), *rows[headed if before else headed or 1 :]])
        return rows

    def _joined(self, cells: GridRow, keeps_breaks: bool) -> str:
        return ", ".join(self._text(cell, keeps_breaks) for cell in {id(cell): cell for cell in cells}.values() if cell)

    def _text(self, cell: Cell, keeps_breaks: bool) -> str:
        """The lines of a list stay apart: run together, "1 = 2.4" and "0 = 2.7" are "2.4 0"."""
        if (key := tuple(cell)) in self.texts:
            return self.texts[key]
        parts = [cell[:1]]
        for above, line in pairwise(cell):
            is_apart = (above.is_broken and not re.match("[a-z(<>]", line.text)) or _SETTING.match(line.text)
            is_apart = is_apart or (_MEASURE.match(above.text) and _MEASURE.match(line.text))
            if keeps_breaks and ((is_apart and not _RUNS_ON.fullmatch(above.text)) or BULLET.match(line.text)):
                parts.append([])
            parts[-1].append(line)
        texts = [re.sub(rf"^{BULLET.pattern} ?(?=.*\w)", "", self.text_of(part)) for part in parts]
        self.texts[key] = place_notes(re.sub(r"(?<=[.:;,!?])\n", " ", "\n".join(texts)).replace("\n", "; "))
        return self.texts[key]


def _across(row: GridRow) -> GridRow:
    """A label is for the whole row, however far it reaches."""
    return row[:1] * len(row) if is_label(row) and row[0] is row[1] else row


def _groups(grid: Grid, headed: int | None) -> list[list[int]]:
    if grid.is_ruled and headed != 0:
        groups = column_groups(grid.rows[: headed or 1])
        if len(groups) > 1:
            return groups
    # With no header, columns are one where most rows have one cell for them.
    groups = [[0]]
    for index in range(1, len(grid.columns)):
        if sum(bool(row[index]) and row[index] is row[index - 1] for row in grid.rows) < len(grid.rows) / 3:
            groups.append([])
        groups[-1].append(index)
    return groups


def _in_columns(grid: Grid, columns: list[Interval]) -> Grid:
    """A page may lack some of a table's columns, where all its cells are merged or empty."""
    if not columns or len(grid.columns) >= len(columns):
        return grid
    shift = grid.columns[0][0] - columns[0][0]
    starts = [left + shift for left, _ in columns]
    if not all(any(abs(left - start) < 4 for start in starts) for left, _ in grid.columns):
        return grid
    indexes = [sum(left < start + 4 for left, _ in grid.columns) - 1 for start in starts]
    return Grid([[row[index] for index in indexes] for row in grid.rows], columns, is_ruled=True)


def _fill_keys(rows: list[list[str]]) -> None:
    """A first cell is left blank where it would be the same as the one above."""
    for above, row in pairwise(rows):
        is_total = any(map(_TOTAL.match, row)) or sum(map(bool, row[1:])) < sum(map(bool, above[1:])) - 1
        if not row[0] and not is_total and len(set(above) - {""}) > 1 and re.search(r"[^\W\d]", "".join(row)):
            row[0] = above[0]


def _goes_on(table: Table, rows: list[list[str]], headed: int | None) -> bool:
    if len(rows[0]) != len(table.header):
        return False
    if len(continued(table, rows, None).rows) < len(rows):
        return True
    rows = [row for row in rows if len(set(row) - {""}) > 1]
    # A word at the top of a column of figures is the header of another table.
    for top, *cells in zip(*rows, *table.rows[-3:], strict=True):
        if len(rows) > 1 and re.fullmatch(r"[^\W\d]{4}\D*", top) and all(re.match(r"\W*\d", cell) for cell in cells):
            return False
    return not headed
