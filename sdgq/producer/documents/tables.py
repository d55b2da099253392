"""A grid of cells as a table under its real header. A row of data that is taken for one falsifies all the others."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate, dropwhile, zip_longest

from sdgq.text.blocks import BlockNode, List, Paragraph, Table
from sdgq.text.tables import going_on

Cells = tuple[str, ...]

_YEAR = re.compile(r"(FY ?)?(19|20)\d\d\b.*")
_QUANTITY = re.compile(r"[-−+<>≤≥~±$€£ ]*\d")
_NUMBER = re.compile(r"[-−]?\d[\d., ]*")
_BULLETS = set("•·▪■●◦‣.")
_UNIT = r"[pnuµμmckMGT]?(?:m[23²³]?|g|s|[lL]|A|V|Wh?|Ah|Hz|Ω|Ω|ohms?|F|H|N|Nm|Pa|J|K|i?B|bit|bps|mol|bar)"
_UNIT += r"|[°º][CF]?|%|‰|ppm|dB[Am]?|rpm|psi|min|h|hours?|days?|years?|sec|t|lbs?|oz|ft|mph|pcs|[$€£¥]|USD|EUR|GBP|CHF"
_UNITS = re.compile(rf"(?:{_UNIT})(?:[/·](?:{_UNIT}))*|[(\[][^\d()\[\]][^()\[\]]{{,15}}[)\]]")
_NO_VALUE = re.compile(r"(?i)|[-–—?]|n/?a|nan|-?inf(inity)?|#[a-z/0]+[!?]?")


def table_of(rows: list[list[str]], page: int | None = None, headed: int | None = None) -> list[BlockNode]:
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
    titles: list[BlockNode] = []
    while len(cells) > 2 and len(titles) < 3 and _is_title(cells):
        titles.append(Paragraph(next(filter(None, cells.pop(0))), page=page))
    if {row[0] for row in cells} - {""} <= _BULLETS and not headed:  # A list that was laid out in a table.
        rest = table_of([list(row[1:]) for row in cells], page, headed)
        return [*titles, *rest] if len(used) > 2 else [*titles, List(tuple((one,) for one in rest), page=page)]
    if not _has_units(cells) and (headed == 0 or not _has_header(cells, bool(headed))):
        return [*titles, Table(("",) * len(used), tuple(cells), page=page)]
    for _ in range(min((headed or 1) - len(titles), len(cells) - 1) - 1):
        cells = cells if _has_units(cells) else [_joined(cells[0], cells[1]), *cells[2:]]
    while not _has_units(cells) and (header := _with_second_row(cells)):
        cells = [header, *cells[2:]]
    if _has_units(cells):
        units = tuple("" if _is_no_unit(unit, name) else unit for name, unit in zip(*cells[:2], strict=True))
        return [*titles, Table(cells[0], tuple(cells[2:]), units, page=page)]
    return [*titles, Table(cells[0], tuple(cells[1:]), page=page)]


def continued(table: Table, rows: list[list[str]], page: int | None) -> Table:
    """The next page's rows of a table, which has as many columns there. They may begin with its header again."""

    def is_header(row: Cells) -> bool:
        columns = zip_longest(row, table.header, table.units, fillvalue="")
        return all(f" {cell} " in f" {name} {unit} " for cell, name, unit in columns if cell)

    return replace(going_on(table, tuple(dropwhile(is_header, map(tuple, filter(any, rows))))), page=page)


def _joined(above: Iterable[str], below: Cells) -> Cells:
    """A cell that is merged downwards is said once."""
    return tuple(a if f" {a}".endswith(f" {b}") else f"{a} {b}".strip() for a, b in zip(above, below, strict=True))


def _with_second_row(cells: list[Cells]) -> Cells | None:
    """The header, if its first row only names groups of columns and the next tells more of them apart."""
    if len(cells) < 3 or _names(cells[0]) == len(cells[0]) or any(map(_is_value, cells[1])):
        return None
    # In Markdown, a cell that reaches over several columns is followed by blank ones.
    groups = list(accumulate(cells[0], _or_left))
    # A row of data would tell them apart too, but it also fills the columns that have a name already.
    # Names of a group's columns are known anyway where figures stand under each.
    grouped = [
        column[1:] for name, column in zip(groups, zip(*cells[:12], strict=True), strict=True) if groups.count(name) > 1
    ]
    over_figures = len(cells) > 3 and grouped and all(top and all(map(_is_value, rest)) for top, *rest in grouped)
    for name, cell in () if over_figures else zip(groups, cells[1], strict=True):
        if name and groups.count(name) == 1 and cell not in ("", name) and not _UNITS.fullmatch(cell):
            return None
    header = _joined(groups, cells[1])
    return header if _names(header) > _names(cells[0]) else None


def _or_left(left: str, own: str) -> str:
    return own or left


def _names(header: Cells) -> int:
    """How many columns it tells apart. A blank corner counts."""
    return len({header[0], *filter(None, header[1:])})


def _has_units(cells: list[Cells]) -> bool:
    """Whether the second row gives only units, each above figures."""
    if len(cells) < 3 or any(map(_is_value, cells[0])):
        return False
    units = [(unit, below) for name, unit, *below in zip(*cells[:12], strict=True) if not _is_no_unit(unit, name)]
    # No list has every unit, so known ones vouch for short words beside them, unless those tell columns apart.
    are_short = all(_UNITS.fullmatch(unit) or re.fullmatch(r"(1/)?[^\s\d]\S{0,7}", unit) for unit, _ in units)
    is_known = 3 * sum(bool(_UNITS.fullmatch(unit)) for unit, _ in units) >= len(units) > 0
    is_known = is_known and (len(set(cells[0])) == len(cells[0]) or all(_UNITS.fullmatch(unit) for unit, _ in units))
    return is_known and are_short and all(any(map(_is_value, below)) for _, below in units)


def _is_no_unit(cell: str, name: str) -> bool:
    return cell.lower() in ("", "-", "–", "unit", "units", name.lower())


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
    is_key = first[0].endswith((":", "：")) and (not is_marked or rest[0][0].endswith((":", "：")))
    if _is_value(first[1]) or is_key:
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
