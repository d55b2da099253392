"""The labels of a PDF's diagrams and charts, which say nothing without the lines between them."""

import re
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

from sdgq.producer.documents.pdf.drawing import Box, Drawing, around
from sdgq.producer.documents.pdf.grids import Grid
from sdgq.producer.documents.pdf.headers import header_rows
from sdgq.producer.documents.pdf.layout import NUMBERED, SENTENCE_END, Region, box_of
from sdgq.producer.documents.pdf.lines import BULLET, CAPTION, Line, text_of

_REACH = 12
"""Points, between the shapes and labels of one diagram."""
_FEWEST_SHAPES = 8
_FEWEST_LABELS = 3
_SCRAP_WORDS = 3
_LABEL_WORDS = 12


@dataclass
class _Group:
    box: Box
    shapes: int
    curves: list[Box]


def labels_among(parts: list[Region], drawing: Drawing, body_size: float) -> set[Region]:
    short = {part: _box(part) for part in parts if _may_be_label(part, body_size)}
    scraps = (part for part in short if _is_scrap(part, body_size))
    labels = {part for part in scraps if any(figure.covers(box_of(part)) for figure in drawing.figures)}
    labels |= {part for part in parts if isinstance(part, Grid) and _is_legend(part, drawing.painted)}
    labels |= {part for part, caption in pairwise(parts) if _is_row_of_boxes(part, caption)}
    if len(short) < (_FEWEST_LABELS if drawing.figures else 2 * _FEWEST_LABELS):
        return labels
    tables = [
        box_of(part).grown(20) for part in parts if part not in short and isinstance(part, Grid) and part.is_ruled
    ]
    outer = {part: box for part, box in short.items() if _may_be_outside(part, body_size)}
    for group in _groups(drawing, tables):
        found = {part for part, box in short.items() if group.box.grown(2).covers(box)} | _round(group.box, outer)
        others = [part for part in parts if part not in short and group.box.meets(box_of(part))]
        # A warning has a sign too, but mostly prose. A table's lines are straight, but for its outline.
        if any(not curve.grown(2).covers(group.box) for curve in group.curves):
            is_diagram = len(found) >= _FEWEST_LABELS + len(others)
        else:
            has_table = any(isinstance(part, Grid) for part in others)
            is_diagram = len(found) >= 2 * (_FEWEST_LABELS + len(others)) and not has_table
        labels |= found if is_diagram else set()
    return labels


def _is_row_of_boxes(part: Region, caption: Region) -> bool:
    """The bits of a byte may be drawn like a table, though none of them names a column."""
    is_figure = CAPTION.match(text := caption.lines[0].text) and text.lower().startswith("fig")
    if not (is_figure and isinstance(part, Grid)):
        return False
    return not header_rows(part) and not any(re.search(r"[^\W\d]{3}", line.text) for line in part.lines)


def _is_legend(grid: Grid, shapes: list[Box]) -> bool:
    """Each of its cells follows a sample of a colour or a line."""

    def has_sample(line: Line) -> bool:
        small = (shape for shape in shapes if shape.right - shape.left < 6 * line.size)
        y = line.baseline - 0.3 * line.size
        return any(0 < line.left - box.right < 2 * line.size and box.top < y < box.bottom for box in small)

    return not grid.is_ruled and all(has_sample(cell[0]) for row in grid.rows for cell in row if cell)


def _round(reach: Box, labels: dict[Region, Box]) -> set[Region]:
    """Those near the drawing, and those near them."""
    found: set[Region] = set()
    while near := [part for part, box in labels.items() if part not in found and reach.grown(1.5 * _REACH).meets(box)]:
        found.update(near)
        reach = around([reach, *(labels[part] for part in near)])
    return found


def _box(part: Region) -> Box:
    box = box_of(part)
    return box._replace(top=box.top - 0.7 * part.lines[0].size)


def _words(text: str) -> int:
    return len(re.findall(r"[^\W\d]{2,}", text))


def _may_be_label(part: Region, body_size: float) -> bool:
    first = part.lines[0]
    if first.is_bold and first.size >= body_size and NUMBERED.match(first.text):
        return False
    if any(word.note for line in part.lines for word in line.words):
        return False
    if isinstance(part, Grid):
        is_table = len(part.rows) > 1 and (part.is_ruled or header_rows(part))
        return not is_table and all(_words(line.text) <= _SCRAP_WORDS for line in part.lines)
    text = " ".join(line.text for line in part.lines)
    is_sentence = SENTENCE_END.search(text) and _words(text) > 1
    return _words(text) <= _LABEL_WORDS and not (is_sentence or CAPTION.match(text) or part.is_code)


def _is_scrap(part: Region, body_size: float) -> bool:
    is_small = all(line.size <= 0.93 * body_size for line in part.lines)
    return is_small and not isinstance(part, Grid) and len(text_of(part.lines).split()) <= _SCRAP_WORDS


def _may_be_outside(part: Region, body_size: float) -> bool:
    """Outside the drawing, a label must not look like a heading or an item."""
    first = part.lines[0]
    if BULLET.match(first.text) and _words(first.text):
        return False
    if first.size < 0.93 * body_size:
        return True
    words = _words(" ".join(line.text for line in part.lines))
    is_heading = (first.is_bold or first.size > 1.05 * body_size) and first.text[:1].isupper()
    return words <= _SCRAP_WORDS and not (is_heading and (words > 1 or first.text.istitle()))


def _groups(drawing: Drawing, tables: list[Box]) -> list[_Group]:
    """Where many shapes lie close together."""
    paper, pictures = drawing.paper, set(drawing.images)
    widest, tallest = 0.75 * (paper.right - paper.left), 0.6 * (paper.bottom - paper.top)
    curves = {shape for shape in drawing.figures if shape not in pictures}
    groups: list[_Group] = []
    for shape in (*sorted(curves), *drawing.across, *drawing.down, *drawing.outlines):
        curved = [shape] if shape in curves else []
        is_small = shape.right - shape.left < widest and shape.bottom - shape.top < tallest
        if groups and groups[-1].box.covers(shape):
            groups[-1].shapes += 1
            groups[-1].curves += curved
        elif is_small and not any(table.covers(shape) for table in tables):
            groups = _with_group(groups, _Group(shape, 1, curved))
    groups = reduce(_with_group, groups, [])  # They have grown, and may meet now.
    return [
        group for group in groups if group.shapes >= _FEWEST_SHAPES and group.box.bottom - group.box.top > 2 * _REACH
    ]


def _with_group(groups: list[_Group], new: _Group) -> list[_Group]:
    reach, apart = new.box.grown(_REACH), []
    for group in groups:
        if group.box.meets(reach):
            group.curves += new.curves
            new = _Group(around([group.box, new.box]), group.shapes + new.shapes, group.curves)
        else:
            apart.append(group)
    return [*apart, new]
