"""The tables of a PDF page, as grids of lines.

Nearly every writer draws a table cell by cell and row by row, which tells a wrapped cell from a new row.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from sdgq.producer.documents.pdf.columns import (
    Cell,
    GridRow,
    Interval,
    columns_of,
    fits,
    interval_of,
    overlap,
    placed_in,
)
from sdgq.producer.documents.pdf.drawing import Box
from sdgq.producer.documents.pdf.lines import BULLET, CAPTION, Line, joined, same_size

_MARKER = re.compile(
    rf"{BULLET.pattern}|[-–*o]|\(?(?:\d{{1,3}}|[a-zA-Z]|[ivxIVX]+)[.)]|\d+(?:\.\d+)+\.?|\[\w+\]|\*\d\.?"
)


@dataclass(eq=False)
class Grid:
    rows: list[GridRow]
    """All as long as `columns`. A cell may have no lines."""
    columns: list[Interval]
    is_ruled: bool = False
    """If so, a merged cell is the same object in each place that it covers."""

    @property
    def lines(self) -> list[Line]:
        return list(dict.fromkeys(line for row in self.rows for cell in row for line in cell))


def grids_of(lines: list[Line], rules: list[Box], open_columns: list[Interval]) -> tuple[list[Grid], list[Line]]:
    """The tables, and the other lines with their parts joined. `open_columns` are of a table that may go on here."""
    rows = _rows(_cells(_whole_lines(lines), rules))
    grids, others = [], []
    for index, run in enumerate(_runs(rows)):
        is_rest = index == 0 and len(run[0]) > 1 and fits(run, open_columns)
        if grid := _grid(run, open_columns if is_rest else []):
            grids.append(grid)
        elif _are_captions(run[0]):
            others += [line for row in run for cell in row for line in cell]
        else:
            others += [line for row in run for line in _as_text(row)]
    by_column = _drawn_by_column(others)
    taken = {line for grid in by_column for line in grid.lines}
    return grids + by_column, [line for line in others if line not in taken]


def _whole_lines(lines: list[Line]) -> list[Line]:
    """Joins what only looks like cells: a marker and its item, a line of code, and the words of a justified line."""
    levels: list[list[Line]] = []
    for line in lines:
        if levels and line.is_level_with(levels[-1][-1]):
            levels[-1].append(line)
        else:
            levels.append([line])
    levels = [
        [joined(level)] if _is_item(level) or _is_listing(level) or _is_equation(level) else level for level in levels
    ]
    for indexes in (range(len(levels)), reversed(range(len(levels)))):
        for done, index in pairwise(indexes):
            if len(levels[done]) == 1 < len(levels[index]) and _is_justified(levels[index], levels[done][0]):
                levels[index] = [joined(levels[index])]
    return [line for level in levels for line in level]


def _is_listing(level: list[Line]) -> bool:
    code = level[level[0].text.isdecimal() :]  # A line's number may be in other type.
    return len(level) > 1 and all(line.is_monospace for line in code)


def _is_equation(level: list[Line]) -> bool:
    return len(level) == 3 and level[1].text == "="


def _is_item(level: list[Line]) -> bool:
    if len(level) < 2:
        return False
    marker, text, *rest = sorted(level, key=lambda line: line.left, reverse=any(line.is_backward for line in level))
    is_heading = marker.text.isdecimal() and marker.is_bold and text.is_bold and not rest
    if (
        not (is_heading or _MARKER.fullmatch(marker.text))
        or marker.gap_to(text) > 4
        or not any(map(str.isalpha, text.text))
    ):
        return False
    return bool(BULLET.match(marker.text)) or all(one.gap_to(other) < 1.2 for one, other in pairwise([text, *rest]))


def _is_justified(level: list[Line], neighbour: Line) -> bool:
    left, right, size = min(line.left for line in level), max(line.right for line in level), neighbour.size
    is_near = abs(level[0].baseline - neighbour.baseline) < 1.6 * size and same_size(level[0].size, size)
    return is_near and abs(right - neighbour.right) < 0.15 * size and abs(left - neighbour.left) < 2.5 * size


def _cells(lines: list[Line], rules: list[Box]) -> list[Cell]:
    cells: list[Cell] = []
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        starts_row = following and following.is_level_with(line)
        if cells and not starts_row and _wraps(cells[-1][-1], line, rules) and not _spills(cells, line):
            cells[-1].append(line)
        else:
            cells.append([line])
    return cells


def _wraps(above: Line, line: Line, rules: list[Box]) -> bool:
    if not (above.overlaps(line) and 0 < line.baseline - above.baseline < 1.6 * line.size):
        return False
    between = (rule for rule in rules if above.baseline < rule.bottom < line.baseline - 0.5 * line.size)
    # A row's rule is wider than its text, and an underline is not.
    wider = (rule for rule in between if rule.right - rule.left > above.right - above.left + 0.5 * line.size)
    return same_size(above.size, line.size) and not any(
        rule.left < line.right and line.left < rule.right for rule in wider
    )


def _spills(cells: list[Cell], line: Line) -> bool:
    """Text under a row's last cell that also runs under the cell before is no part of either."""
    return len(cells) > 1 and _is_beside(cells[-2], cells[-1]) and any(map(line.overlaps, cells[-2]))


def _rows(cells: list[Cell]) -> list[GridRow]:
    rows: list[GridRow] = []
    for cell in cells:
        row = rows[-1] if rows else []
        if any(_is_beside(other, cell) for other in row) and not any(
            overlap(interval_of(o), interval_of(cell)) for o in row
        ):
            row.append(cell)
        else:
            rows.append([cell])
    return rows


def _is_beside(one: Cell, other: Cell) -> bool:
    slack = 0.8 * min(one[0].size, other[0].size)
    is_level = one[0].baseline - slack < other[-1].baseline and other[0].baseline - slack < one[-1].baseline
    return is_level and not overlap(interval_of(one), interval_of(other))


def _runs(rows: list[GridRow]) -> list[list[GridRow]]:
    """Rows that may be of one table. A row of one cell stays in only if a fuller one follows."""
    runs: list[list[GridRow]] = []
    for index, row in enumerate(rows):
        if (
            runs
            and len(runs[-1][0]) > 1
            and _is_next_row(runs[-1], row)
            and _goes_on(runs[-1], rows[index : index + 3])
        ):
            runs[-1].append(row)
        else:
            runs.append([row])
    return runs


def _is_next_row(run: list[GridRow], row: GridRow) -> bool:
    gap = _gap(run[-1], row)
    size = row[0][0].size
    usual = max(_gap(*pair) for pair in pairwise(run[-4:])) if len(run) > 1 else 2.5 * size
    return 0 < gap < max(1.6 * usual, 2 * size)


def _gap(above: GridRow, row: GridRow) -> float:
    return min(cell[0].baseline for cell in row) - max(cell[-1].baseline for cell in above)


def _goes_on(run: list[GridRow], ahead: list[GridRow]) -> bool:
    fullest = [interval_of(cell) for cell in max(run, key=len)]
    row = ahead[0]
    covered = [sum(overlap(interval_of(cell), column) for column in fullest) for cell in row]
    if len(row) > 1:
        return sum(map(bool, covered)) > 1 or len(row) == len(fullest) or (len(run) == 1 and any(covered))
    line = row[0][0]
    if covered[0] != 1 or line.size > 1.06 * max(cell[0].size for cell in run[-1]):
        return False
    if overlap(interval_of(row[0]), min(fullest)):
        is_label = len(row[0]) == 1 and not line.text.endswith((".", ":"))
        return is_label and any(len(later) > 1 and _is_in_line(later, run) for later in ahead)
    return any(abs(cell[0].left - line.left) < line.size for cell in run[-1])


def _is_in_line(row: GridRow, run: list[GridRow]) -> bool:
    """The rows so far may leave some columns empty, and a header of two rows has them only between the two."""
    columns = columns_of([*run[:2], *run[-4:]])
    hits = [[column for column in columns if overlap(interval_of(cell), column)] for cell in row]
    met = [hit[0] for hit in hits if hit]
    return max(map(len, hits)) == 1 and len(set(met)) == len(met) > max(1, len(row) / 2)


def _grid(run: list[GridRow], known_columns: list[Interval]) -> Grid | None:
    if sum(len(row) > 1 for row in run) < (1 if known_columns else 2) or _is_text(run):
        return None
    columns = known_columns or columns_of(run)
    rows = [placed_in(row, columns) for row in run]
    for cell in run[0]:  # A group's name is over each of its columns.
        under = [index for index, column in enumerate(columns) if overlap(interval_of(cell), column)]
        for index in under if len(under) > 1 and len(rows) > 2 and is_all_words(rows[1]) else ():
            rows[0][index] = rows[0][under[0]]
    return Grid(_with_wrapped_cells(rows), columns) if len(columns) > 1 else None


def _with_wrapped_cells(rows: list[GridRow]) -> list[GridRow]:
    """A table may be drawn line by line, so that each line of a cell seems to be in a row of its own."""
    gaps = [_gap([*filter(None, above)], [*filter(None, row)]) for above, row in pairwise(rows)]
    whole = rows[:1]
    for row, gap in zip(rows[1:], gaps, strict=True):
        if _is_more_of(whole[-1], row, is_close=gap < 0.85 * max(gaps[1:], default=0)):
            whole[-1] = [above + cell if cell else above for above, cell in zip(whole[-1], row, strict=True)]
        else:
            whole.append(row)
    return whole


def _is_more_of(above: GridRow, row: GridRow, is_close: bool) -> bool:
    """Words that are alone in their row and not in its first column are. So are the tails of phrases."""
    pairs = [(cell[0], over) for cell, over in zip(row, above, strict=True) if cell]
    if not all(over for _, over in pairs):
        return False
    if len(pairs) == 1 and not row[0]:
        return pairs[0][0].text[:1].isalpha()
    are_tails = [line.text[:1].islower() and not over[0].text[:1].islower() for line, over in pairs]
    is_near = all(line.baseline - over[-1].baseline < 1.4 * line.size for line, over in pairs)
    has_values = not is_all_words(row) or all(len(over[-1].text.split()) < 2 for _, over in pairs)
    return is_near and not has_values and (all(are_tails) or (is_close and any(are_tails)))


def _are_captions(row: GridRow) -> bool:
    return len(row) > 1 and all(CAPTION.match(cell[0].text) for cell in row)


def _is_text(run: list[GridRow]) -> bool:
    """Captions, a narrow justified column, or prose that is drawn line by line with what is beside it."""
    cells = [cell for row in run for cell in row]
    if _are_captions(run[0]):
        return True
    rights = [max(interval_of(cell)[1] for cell in row) for row in run]
    if max(rights) - min(rights) < 1 and sum(cell[0].text[:1].islower() for cell in cells) > 0.7 * len(cells):
        return True
    wide = [cell for cell in cells if cell[0].is_wide]
    has_box = not all(same_size(row[0][0].size, row[-1][0].size) for row in run)
    return len(wide) > (0.4 if has_box else 0.7) * len(cells) and sum(
        cell[0].text[:1].islower() for cell in wide
    ) > 0.3 * len(wide)


def is_all_words(row: GridRow) -> bool:
    return all(re.search(r"[^\W\d]|^(19|20)\d\d$", line.text) for cell in row for line in cell)


def _as_text(row: GridRow) -> list[Line]:
    """Parts of one line are read together, unless they are of different columns of prose."""
    lines: list[Line] = []
    for line in (line for cell in row for line in cell):
        if lines and line.is_level_with(lines[-1]) and _is_one_line(lines[-1], line):
            lines[-1] = joined([lines[-1], line])
        else:
            lines.append(line)
    return lines


def _is_one_line(one: Line, other: Line) -> bool:
    is_label = one.right - one.left < 4 * one.size or one.text.endswith(":")
    return one.gap_to(other) < 1.2 or is_label or other.is_monospace or not (one.is_wide or other.is_wide)


def _drawn_by_column(lines: list[Line]) -> list[Grid]:
    """Only short cells in full rows, with a column of figures among them, are sure to be a table."""
    short = sorted((line for line in lines if not line.is_wide), key=lambda line: (line.baseline, line.left))
    grids = [grid for run in _runs(_rows([[line] for line in short])) if len(run) > 2 and (grid := _grid(run, []))]
    return [grid for grid in grids if all(map(all, grid.rows)) and _has_figures(grid)]


def _has_figures(grid: Grid) -> bool:
    columns = zip(*(row[1:] for row in grid.rows[1:]), strict=True)
    return any(all(re.match(r"\W*\d", cell[0].text) for cell in column) for column in columns)
