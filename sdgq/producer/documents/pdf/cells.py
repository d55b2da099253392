"""The cells of a ruled table, as lines of text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sdgq.producer.documents.pdf.columns import Cell, GridRow
from sdgq.producer.documents.pdf.drawing import Box, Drawing
from sdgq.producer.documents.pdf.frames import NEAR
from sdgq.producer.documents.pdf.grids import Grid
from sdgq.producer.documents.pdf.gutters import levels_of
from sdgq.producer.documents.pdf.lattice import Lattice
from sdgq.producer.documents.pdf.lines import Line, joined, lines_of
from sdgq.producer.documents.pdf.words import PageText

_FIGURE = re.compile(r"[-−–+±<>≤≥~]? ?\d[\d.,]*%?")


def grid_of(lattice: Lattice, page_text: PageText) -> Grid:
    bare = replace(page_text, drawing=Drawing(page_text.drawing.paper, dots=page_text.drawing.dots))
    cells = {cell: _cell(replace(bare, words=cell.words), lattice.box_of(cell)) for cell in lattice.cells}
    columns = list(pairwise(lattice.xs))
    # Rules that do not quite line up leave slivers.
    wide = {index for index, (left, right) in enumerate(columns) if right - left > 3 * NEAR}
    kept = sorted(wide | {cell.columns.start for cell in lattice.cells if cell.words and wide.isdisjoint(cell.columns)})
    rows = _distinct([[cells[row[index]] for index in kept] for row in lattice.rows])
    records = [part for index, row in enumerate(rows) for part in _records(row, is_first=not index)]
    return Grid(records, [columns[index] for index in kept], is_ruled=True)


def _cell(page_text: PageText, box: Box) -> Cell:
    lines: Cell = []
    for line in sorted(lines_of(page_text), key=lambda line: (line.baseline, line.left)):
        if lines and line.is_level_with(lines[-1]):
            lines[-1] = joined([lines[-1], line])
        elif lines and (end := lines[-1].words[-1]).is_raised and end.text in "-−" and line.size == end.size:
            end.text += line.text  # An exponent that was wrapped after its sign.
            lines[-1] = joined(lines[-1:])
        else:
            lines.append(line)
    for line, following in pairwise(lines):
        word = following.first_word
        spare = box.right - box.left - (line.right - line.left) - (word.right - word.left)
        line.is_broken = spare > 2.5 * line.size
    return lines


def _distinct(rows: list[GridRow]) -> list[GridRow]:
    """Without the slivers that have only what the row above or below has too."""
    kept: list[GridRow] = []
    for row in rows:
        own = {id(cell) for cell in row if cell}
        if kept and {id(cell) for cell in kept[-1] if cell} < own:
            kept.pop()
        if own and not (kept and own <= set(map(id, kept[-1]))):
            kept.append(row)
    return kept


def _records(row: GridRow, is_first: bool) -> Iterator[GridRow]:
    """Figures one under another are of rows that no rule parts. So are names that are drawn line by line."""
    stacks = [cell for cell in row if len(cell) > 1 and all(_FIGURE.fullmatch(line.text) for line in cell)]
    if not (stacks := stacks or ([] if is_first else _names(row))):
        yield row
        return
    starts = [level[0].baseline for level in levels_of([line.first_word for cell in stacks for line in cell])]
    parts = {id(cell): _dealt(cell, starts) for cell in row}
    for index in range(len(starts)):
        yield [parts[id(cell)][index] for cell in row]


def _names(row: GridRow) -> list[Cell]:
    """The first cell, if each of its lines starts anew, and the next column has a line beside each."""
    first, *rest = row
    beside = next((cell for cell in rest if cell and cell is not first), [])
    if len(first) < 2 or len(beside) != len(first) or beside[0].order > first[1].order:
        return []
    is_wrapped = any(re.match("[a-z(]", line.text) for line in first[1:]) and first[0].text[0].isupper()
    is_header = all(line.is_bold for line in (*first, *beside))
    return [first] if all(map(Line.is_level_with, first, beside)) and not (is_wrapped or is_header) else []


def _dealt(cell: Cell, starts: list[float]) -> list[Cell]:
    """Each line goes to the row that it starts in. A single name or unit holds for them all."""
    parts: list[Cell] = [[] for _ in starts]
    index = 0
    for line in cell:
        level = [at for at, start in enumerate(starts) if abs(line.baseline - start) < 0.4 * line.size]
        index = level[0] if level else index
        parts[index].append(line)
    texts = [part[0].text for part in parts if part]
    is_one = len(texts) == 1 and parts[0] and not _FIGURE.fullmatch(texts[0])
    is_wrapped = len(texts) > 1 and all(re.match("[a-z]{4}", text) for text in texts[1:]) and texts[0][0].isupper()
    return [cell] * len(starts) if is_one or is_wrapped else parts
