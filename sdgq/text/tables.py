"""A table's rows, each with the headers that give its cells their meaning."""

import re
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from sdgq.text.blocks import Table

_QUANTITY = r"[$€£]?\d[\d.,]*\s?(?:%|[^\W\d]{1,4}(?:/\w+)?)?"
# Conversion has run several cells together if quantities follow each other with no word between.
_RUN_TOGETHER = re.compile(
    rf"(?!\d{{1,3}}( \d{{3}})+\b)({_QUANTITY})(?<!\bto)(?<!\bor)(?<!\band)(?<!\bof)(?<!x)\s+{_QUANTITY}"
)
_DATE = re.compile(r"\d{1,2}\.? \w+ \d{4}|\w+ \d{1,2}, \d{4}")
_NO_VALUE = ("-", "–", "—", ".")
_DOTS = re.compile(r"[\s.·•…⋮]*")


def is_label(row: tuple[str, ...]) -> bool:
    """A row with only a label, or with one text across, is a heading for the rows under it."""
    is_across = len(row) > 2 and len(set(row)) == 1 and any(map(str.isalpha, row[0]))
    return is_across or (any(map(str.isalnum, row[0])) and not any(row[1:]))


def going_on(table: Table, rows: tuple[tuple[str, ...], ...]) -> Table:
    """More rows of a table, under its header and under the label that its last rows had."""
    labels = list(filter(is_label, table.rows)) if rows and not is_label(rows[0]) else []
    return replace(table, rows=(*labels[-1:], *rows))


def describe(table: Table, row: tuple[str, ...]) -> str | None:
    """The row as text that stands alone, or None if its cells cannot be trusted to be under their headers."""
    values = map(_with_unit, row, table.units) if table.units else row
    filled = [(name, cell) for name, cell in zip(table.header, values, strict=True) if cell]
    # A dot is a key only where a header says what it is, as in a table of operators.
    while filled and not filled[0][0] and _DOTS.fullmatch(filled[0][1]):
        del filled[0]
    figures = [is_run_together(cell) for _, cell in filled if re.search(r"\d", cell)]
    if len(filled) < 2 or all(_DOTS.fullmatch(cell) for _, cell in filled) or 2 * sum(figures) >= max(len(figures), 1):
        return None
    if not any(table.header):  # Keys and values.
        key, *rest = (cell for _, cell in filled)
        return _ended(f"{key.rstrip(':：')}: {', '.join(rest)}")
    if len(stated := [filled[0], *(one for one in filled[1:] if one[1] not in _NO_VALUE)]) > 1:
        filled = stated
    # One header may stand over several columns, and one cell may fill them.
    columns = [
        (name, ", ".join(dict.fromkeys(cell for _, cell in same))) for name, same in groupby(filled, itemgetter(0))
    ]
    return _ended("; ".join(f"{name.rstrip(':：')}: {cell}" if name else cell for name, cell in columns))


def _with_unit(cell: str, unit: str) -> str:
    return f"{cell} {unit.strip('()[]')}" if unit and cell[-1:].isdigit() else cell


def _ended(text: str) -> str:
    return text.removesuffix(".") + "."


def is_run_together(text: str) -> bool:
    return bool(
        _RUN_TOGETHER.fullmatch(text) or re.search(r"\d ?([^\W\d]\w{0,3}) \d[\d.,]* ?\1\b", text)
    ) and not _DATE.search(text)
