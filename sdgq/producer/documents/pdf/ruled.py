"""The tables of a PDF page whose rows are ruled or shaded. Their edges say which cells are merged."""

from itertools import pairwise

from sdgq.producer.documents.pdf.cells import grid_of
from sdgq.producer.documents.pdf.drawing import Drawing
from sdgq.producer.documents.pdf.frames import NEAR, frames_of, joints
from sdgq.producer.documents.pdf.grids import Grid
from sdgq.producer.documents.pdf.gutters import levels_of
from sdgq.producer.documents.pdf.lattice import Lattice, LatticeCell
from sdgq.producer.documents.pdf.stacks import inside, stacked, with_open_rows
from sdgq.producer.documents.pdf.words import PageText, Word

_CELL_WORDS = 250
"""A box with more lays out a page."""


def ruled_grids(page_text: PageText) -> tuple[list[Grid], list[Word]]:
    """The tables, and the words that are in none."""
    grids, words = [], page_text.words
    for frame in sorted(stacked(frames_of(page_text.drawing), words), key=lambda frame: frame.box.area):
        box = frame.box
        if min(box.bottom - box.top, box.right - box.left) < 2 * NEAR or not (own := inside(box, words)):
            continue
        if not any(box.left + NEAR < edge.at < box.right - NEAR for edge in frame.down):
            frame = with_open_rows(frame, own, words)
            own = inside(frame.box, words)
        lattice = Lattice(frame, own, joints(page_text.drawing, box))
        if _is_table(lattice, page_text.drawing):
            grids.append(grid_of(lattice, page_text))
            taken = set(own)
            words = [word for word in words if word not in taken]
    return grids, words


def _is_table(lattice: Lattice, drawing: Drawing) -> bool:
    """As against a chart, a diagram, a box round some text, or a table that has rules only round its header."""
    box, filled = lattice.frame.box, [cell for cell in lattice.cells if cell.words]
    rows = [{cell for cell in row if cell.words} for row in lattice.rows]
    full = {frozenset(row) for row in rows if len(row) > 1}
    if len(full) < 2 and not (lattice.frame.down and len(rows) < 3 and any(len(row) > 2 for row in full)):
        return False
    if len(filled) < 0.25 * len(lattice.cells) or any(len(cell.words) > _CELL_WORDS for cell in filled):
        return False
    if len(lattice.odd) > 0.1 * len(filled) or sum(len(cell.words) for cell in lattice.odd) > 0.15 * len(lattice.words):
        return False
    shapes = [
        shape for shape in drawing.figures if box.grown(NEAR).covers(shape) and not shape.grown(2 * NEAR).covers(box)
    ]
    cells = [lattice.box_of(cell).grown(NEAR) for cell in lattice.cells] if shapes else []
    if len(shapes) > 3 * len(filled) or any(not any(cell.covers(shape) for cell in cells) for shape in shapes):
        return False
    tallest = max(len(levels_of(cell.words)) for cell in filled if cell.columns.start == filled[0].columns.start)
    return len(full) > 3 or tallest < 3 or _is_wrapped(filled)


def _is_wrapped(cells: list[LatticeCell]) -> bool:
    """Whether the cells are drawn one after the other, and not line by line across the table."""
    orders = sorted((min(word.order for word in cell.words), max(word.order for word in cell.words)) for cell in cells)
    return all(before[1] < after[0] for before, after in pairwise(orders))
