"""A grid of cells as a table under its real header. A row of data that is taken for one falsifies all the others."""

import re
from dataclasses import replace
from itertools import dropwhile

from sdgq.text.blocks import Block, Paragraph, Table

Cells = tuple[str, ...]

_YEAR = re.compile(r"(FY ?)?(19|20)\d\d\b.*")
_QUANTITY = re.compile(r"[-−+<>≤≥~±$€£ ]*\d")
_NUMBER = re.compile(r"[-−]?\d[\d., ]*")

_NO_VALUE = re.compile(r"(?i)|[-–—?]|n/?a|nan|-?inf(inity)?|#[a-z/0]+[!?]?")


def table_of(rows: list[list[str]], page: int | None = None, headed: int | None = None) -> list[Block]:
    """`headed` is how many rows the markup gives the header, if it says. Title rows above become paragraphs.

    A merged cell has its text in each place that it covers.
    """
    rows = [row for row in rows if any(row)]
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) for row in rows]
    used = [index for index in range(width) if any(row[index] for row in rows)]
    cells = [tuple(row[index] for index in used) for row in rows]
    if len(used) < 2 or (len(cells) < 2 and len(used) > 2):
        return [Paragraph("; ".join(filter(None, row)), page=page) for row in cells]
    titles: list[Block] = []
    while len(cells) > 2 and len(titles) < 3 and _is_title(cells):
        titles.append(Paragraph(next(filter(None, cells.pop(0))), page=page))
    if headed == 0 or not _has_header(cells, bool(headed)):
        return [*titles, Table(("",) * len(used), tuple(cells), page=page)]
    height = max(1, min((headed or 1) - len(titles), len(cells) - 1))
    header = tuple(" ".join(dict.fromkeys(filter(None, column))) for column in zip(*cells[:height], strict=True))
    return [*titles, Table(header, tuple(cells[height:]), page=page)]


def continued(table: Table, rows: list[list[str]], page: int | None) -> Table:
    """The next page's rows of a table, which has as many columns there. They may begin with its header again."""

    def is_header(row: Cells) -> bool:
        return row == table.units or all(f" {a} " in f" {b} " for a, b in zip(row, table.header, strict=True) if a)

    return replace(table, rows=tuple(dropwhile(is_header, (tuple(row) for row in rows if any(row)))), page=page)


def _is_title(cells: list[Cells]) -> bool:
    # A two-column header with a blank corner also has one text, but it is a real header unless another follows.
    row = cells[0]
    return len(set(row) - {""}) == 1 and (len(row) > 2 or bool(row[0]) or _heads_numbers(cells[1:]))


def _heads_numbers(cells: list[Cells]) -> bool:
    """Words above a first column of numbers are no key among keys."""
    first, *rest = cells
    keys = [row[0] for row in rest if row[0]]
    return len(keys) > 1 and all(map(_NUMBER.fullmatch, keys)) and all(re.match(r"[^\W\d]", cell) for cell in first)


def _has_header(cells: list[Cells], is_marked: bool) -> bool:
    first, *rest = cells
    if not rest:
        return False
    if len(first) > 2:
        return is_marked or not any(
            _is_value(a) and _shape(a) == _shape(b) for a, b in zip(first, rest[0], strict=True)
        )
    # Markdown can only write keys and values with the first pair as a header.
    if _is_value(first[1]) or first[0].endswith((":", "：")):
        return False
    if _heads_numbers(cells):
        return True
    # Read as keys and values, a table with a header says less, but nothing false. So that is the guess.
    shapes = {_shape(row[1]) for row in rest if not _NO_VALUE.fullmatch(row[1])}
    return is_marked or not first[0] or (len(rest) > 1 and len(shapes) == 1 and _shape(first[1]) not in shapes)


def _is_value(cell: str) -> bool:
    return bool(_QUANTITY.match(cell)) and not _YEAR.fullmatch(cell)


def _shape(cell: str) -> str:
    """The same for all the values of a column of measurements."""
    return _NUMBER.sub("0", cell) if _NUMBER.search(cell) else "words"
