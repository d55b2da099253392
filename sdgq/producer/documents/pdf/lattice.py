"""The cells that a frame's edges make of the words inside it."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product

from sdgq.producer.documents.pdf.drawing import Box
from sdgq.producer.documents.pdf.frames import NEAR, Edge, Frame, places
from sdgq.producer.documents.pdf.gutters import NARROW, WIDE, crosses, gutters_of, levels_of, stretches
from sdgq.producer.documents.pdf.words import Word

Position = tuple[int, int]
"""A row and a column."""


@dataclass(eq=False)
class LatticeCell:
    """A cell. A merged one has several places."""

    places: list[Position]
    words: list[Word] = field(default_factory=list)

    @property
    def columns(self) -> range:
        return range(min(column for _, column in self.places), max(column for _, column in self.places) + 1)

    @property
    def is_oblong(self) -> bool:
        return len(self.places) == len(self.columns) * len({row for row, _ in self.places})


class Lattice:
    def __init__(self, frame: Frame, words: list[Word], joints: list[float]) -> None:
        self.frame, self.words, box = frame, words, frame.box
        self.ys = places([box.top, *(edge.at for edge in frame.across), box.bottom])
        self.xs = places([box.left, *(edge.at for edge in frame.down), box.right])
        self.unruled: list[float] = []
        """Those of `xs` that no edge is drawn at."""
        self.implied: set[Position] = set()
        """Walls that only the words show, each by its column and row."""
        self.cells = self._walled()
        self.odd = [cell for cell in self.cells if not cell.is_oblong]
        """As they are drawn. A table has few."""
        self._part_header()
        self._add_columns(filter(self._is_clear, joints))
        self._add_columns(self._gutters())
        for _ in range(2):  # A wall may let a rule that stops short part a cell, and those parts have walls again.
            if walls := {wall for cell in self.cells for wall in self._implied_walls(cell)}:
                self.implied |= walls
                self.cells = self._walled()

    @property
    def rows(self) -> list[list[LatticeCell]]:
        at = {place: cell for cell in self.cells for place in cell.places}
        return [[at[row, column] for column in range(len(self.xs) - 1)] for row in range(len(self.ys) - 1)]

    def box_of(self, cell: LatticeCell) -> Box:
        rows, columns = [row for row, _ in cell.places], cell.columns
        return Box(self.xs[columns.start], self.ys[min(rows)], self.xs[columns.stop], self.ys[max(rows) + 1])

    def _walled(self) -> list[LatticeCell]:
        """Places with no edge between them are one cell."""
        height, width = len(self.ys) - 1, len(self.xs) - 1
        floors, walls = _drawn(self.frame.across, self.ys, self.xs), _drawn(self.frame.down, self.xs, self.ys)
        walls |= self.implied
        at = {place: LatticeCell([place]) for place in product(range(height), range(width))}
        for row, column in at:
            above = [(row - 1, column)] if row and (row, column) not in floors else []
            beside = [(row, column - 1)] if column and (column, row) not in walls else []
            for other in above + beside:
                if (kept := at[other]) is not (gone := at[row, column]):
                    kept.places += gone.places
                    at.update(dict.fromkeys(gone.places, kept))
        for word in self.words:
            at[_index(self.ys, word.middle[1]), _index(self.xs, word.middle[0])].words.append(word)
        return list(dict.fromkeys(at.values()))

    def _part_header(self) -> None:
        """A group's name may stand over those of its columns with no rule between."""
        for cell in self.cells:
            levels = levels_of(cell.words) if (0, cell.columns.start) in cell.places else []
            if 1 < len(levels) < 4 and _has_groups(levels, cell.words):
                y, box = (levels[-2][0].middle[1] + levels[-1][0].middle[1]) / 2, self.box_of(cell)
                self.frame += Frame([Edge(y, box.left, box.right)], [])
                self.ys = places([*self.ys, y])
                self.cells = self._walled()
                return

    def _add_columns(self, xs: Iterable[float]) -> None:
        if new := [x for x in places(xs) if all(abs(x - other) > NEAR for other in self.xs)]:
            self.unruled += new
            self.xs = sorted([*self.xs, *new])
            self.cells = self._walled()

    def _is_clear(self, x: float) -> bool:
        return sum(word.left + 1 < x < word.right - 1 for word in self.words) < len(self.ys) / 4

    def _gutters(self) -> Iterator[float]:
        stacks = defaultdict(list)
        for cell in self.cells:
            if cell.words:
                stacks[cell.columns].append(cell.words)
        for columns, cells in stacks.items():
            yield from gutters_of(cells, self.xs[columns.start + 1 : columns.stop])

    def _implied_walls(self, cell: LatticeCell) -> list[Position]:
        """A cell over several columns is a merged cell, unless its words stand apart in them."""
        if len(cell.columns) < 2:
            return []
        intervals = stretches(cell.words, NARROW)
        inner = self.xs[cell.columns.start + 1 : cell.columns.stop]
        cuts = [x for x in inner if not crosses(intervals, x)]
        if len({bisect(cuts, sum(interval) / 2) for interval in stretches(cell.words, WIDE)}) < 2:
            is_name = cell.words and min(cell.places)[0] == 0
            cuts = [] if is_name else [x for x in cuts if x in self.unruled]
        return [(column, row) for row, column in cell.places if self.xs[column] in cuts]


def _has_groups(levels: list[list[Word]], words: list[Word]) -> bool:
    """The last line has more names than can be seen from above, or, in bold, than the line before it."""
    above = levels[-2] if all(word.style.is_bold for word in words) else words
    return len(stretches(levels[-1], WIDE)) > len(stretches(above, WIDE))


def _index(bounds: list[float], value: float) -> int:
    return min(max(bisect(bounds, value) - 1, 0), len(bounds) - 2)


def _drawn(edges: list[Edge], ats: list[float], stops: list[float]) -> set[Position]:
    """Each line, by its index in `ats`, with each stretch between `stops` that an edge of it runs along."""
    drawn = set()
    for edge in edges:
        line = min(range(len(ats)), key=lambda index: abs(ats[index] - edge.at))
        for index, (start, end) in enumerate(pairwise(stops)):
            if min(end, edge.end) - max(start, edge.start) > min(0.8 * (end - start), end - start - NEAR):
                drawn.add((line, index))
    return drawn
