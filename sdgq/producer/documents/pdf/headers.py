"""Which rows of a PDF's table are its header, from their type and their merged cells."""

import re
from itertools import groupby, pairwise

from sdgq.producer.documents.pdf.columns import Cell, GridRow
from sdgq.producer.documents.pdf.grids import Grid, is_all_words


def header_rows(grid: Grid) -> int | None:
    """How many, with any titles above, if that can be told. Bold type marks either them or a column of keys."""
    rows = grid.rows
    titles = next((index for index, row in enumerate(rows) if not is_label(row)), 0)
    height = titles + 1
    while height < len(rows) - 1 and _is_under_groups(rows[height - 1], rows[height]):
        height += 1
    first, *rest = [[_is_bold([cell]) for cell in row if cell] for row in rows[titles:]]
    if (all(first) and not all(map(all, rest))) or (height > titles + 1 and is_all_words(rows[titles])):
        return height
    has_keys = first == [True, False] and all(row[0] for row in rest)
    return 0 if has_keys or (rest and any(map(_are_alike, rows[titles], rows[titles + 1]))) else None


def with_groups_spread(header: list[GridRow]) -> list[GridRow]:
    """With no rules round it, a group's name stands over only one of its columns."""
    spread = [list(row) for row in header]
    for groups, names in pairwise(spread):
        over = [at for at, cell in enumerate(groups) if cell and names[at] and cell is not names[at]]
        for at in over if 2 * len(over) <= len(groups) else ():
            for column in _group_at(at, groups, [" ".join(line.text for line in cell) for cell in names]):
                groups[column] = groups[column] or groups[at]
    return spread


def _group_at(at: int, groups: GridRow, names: list[str]) -> range:
    """Each group has the same columns, as in low, high, low, high. Or else its name is in the middle."""
    if names.count(names[at]) > 1:
        opening = next(name for name in names if name and names.count(name) > 1)
        starts = [index for index, name in enumerate(names) if name == opening]
        start = max(index for index in starts if index <= at)
        return range(start, min(start + starts[1] - starts[0], len(names)))
    reach = 1
    while reach < at < len(names) - reach and all(names[x] and not groups[x] for x in (at - reach, at + reach)):
        reach += 1
    return range(at - reach + 1, at + reach)


def column_groups(header: list[GridRow]) -> list[list[int]]:
    """Columns that have one header between them are one. So are the first ones, if they have none."""
    names = [tuple(id(cell) for cell in column if cell) for column in zip(*header, strict=True)]
    corner = next((index for index, name in enumerate(names) if name), 0)
    groups = groupby(range(len(names)), lambda index: names[index] or (index >= corner and index + 1))
    return [list(indexes) for _, indexes in groups]


def with_inner_headers(rows: list[GridRow], columns: list[int]) -> list[GridRow]:
    """A cell may hold a small table of its own. Each of its values is then given its name."""
    whole = []
    for _, group in groupby(rows, lambda row: id(row[0])):
        part, names = list(group), None
        for index, row in enumerate(part):
            own = [row[at] if sum(row[at] is other[at] for other in part) == 1 else [] for at in columns]
            if names:
                named = {id(cell): [*name, *cell] for name, cell in zip(names, own, strict=True) if cell}
                row = [named.get(id(cell), cell) for cell in row]
            elif _heads_figures(row, own, part[index + 1 :], columns):
                names = own
                continue
            whole.append(row)
    return whole


def _heads_figures(row: GridRow, own: GridRow, later: list[GridRow], columns: list[int]) -> bool:
    """`own` are the row's cells in those columns that no other row shares. It must have no others."""
    cells = [cell for cell in own if cell]
    if len(set(map(id, cells))) < 2 or len(later) < 2 or not is_all_words(cells):
        return False
    is_only_names = all(cell is below or not cell or cell in cells for cell, below in zip(row, later[0], strict=True))
    are_used = all(any(below[at] for below in later) for at in columns if row[at])
    has_figures = all(any(below[at] and below[at][0].text.isdecimal() for at in columns) for below in later)
    return is_only_names and are_used and has_figures


def is_label(row: GridRow) -> bool:
    return len({id(cell) for cell in row if cell}) == 1 and bool(row[0])


def _is_bold(row: GridRow) -> bool:
    return all(line.is_bold for cell in row for line in cell)


def _are_alike(cell: Cell, below: Cell) -> bool:
    """As are "REG 12" and "REG 13", or two quantities. No header is like its column."""
    if not (cell and below) or cell is below:
        return False
    one, other = (re.sub(r"\d+([.,]\d+)*", "0", " ".join(line.text for line in each)) for each in (cell, below))
    return (one == other and one != "0") or one[:2] == other[:2] == "0 "


def _is_under_groups(above: GridRow, row: GridRow) -> bool:
    """Whether the row names the columns that a cell above it stands over."""
    if is_label(row):
        return False
    pairs = zip(pairwise(above), pairwise(row), strict=True)
    is_parted = any(a and a is b and c and d and c is not d for (a, b), (c, d) in pairs)
    tied = sum(bool(over) and over is cell for over, cell in zip(above, row, strict=True))
    if _is_bold(above) and _is_bold(row):
        return is_parted or tied > 0 or not (all(above) and all(row))
    # A row of data also fills the columns that have a name to themselves.
    named = (cell for over, cell in zip(above, row, strict=True) if cell is not over and _width(over, above) == 1)
    is_mostly_tied = 2 * tied >= len(row) and not _is_bold(above)
    return is_all_words(row) and (is_mostly_tied or (is_parted and not any(named)))


def _width(cell: Cell, row: GridRow) -> int:
    return sum(other is cell for other in row) if cell else 0
