"""Where a PDF page's rules and shading may frame a table."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from sdgq.producer.documents.pdf.drawing import Box, Drawing, around

NEAR = 3.5
"""Points. Rules this close are one, as in a double border."""
_WHITE = 0xFFFFFF
_MOST_EDGES = 800
"""A page with more is a drawing."""


class Edge(NamedTuple):
    """A rule, or a side of a shaded box. `at` is its y if it runs across, and its x if it runs down."""

    at: float
    start: float
    end: float

    def reaches(self, place: float) -> bool:
        return self.start - NEAR <= place <= self.end + NEAR


@dataclass(eq=False)
class Frame:
    across: list[Edge]
    down: list[Edge]

    @property
    def box(self) -> Box:
        rows = (Box(edge.start, edge.at, edge.end, edge.at) for edge in self.across)
        return around([*rows, *(Box(edge.at, edge.start, edge.at, edge.end) for edge in self.down)])

    def __add__(self, other: "Frame") -> "Frame":
        return Frame(self.across + other.across, self.down + other.down)


def frames_of(drawing: Drawing) -> list[Frame]:
    """Edges that touch, from the top of the page down. A rule that touches none is a frame by itself."""
    rules = [
        rule
        for rule in (*drawing.across, *drawing.down, *drawing.outlines)
        if rule.right - rule.left + rule.bottom - rule.top > NEAR
    ]
    if len(rules) + 4 * len(drawing.shades) > 10 * _MOST_EDGES:
        return []
    rules += _shades_sides(drawing)
    across = _whole(
        [((top + bottom) / 2, left, right) for left, top, right, bottom in rules if right - left > bottom - top]
    )
    down = _whole(
        [((left + right) / 2, top, bottom) for left, top, right, bottom in rules if right - left < bottom - top]
    )
    if len(across) + len(down) > _MOST_EDGES:
        return []
    frames = {edge: Frame([edge], []) for edge in across}
    for upright in down:
        met = dict.fromkeys(frames[edge] for edge in across if edge.reaches(upright.at) and upright.reaches(edge.at))
        whole = sum(met, Frame([], [upright]))
        frames.update(dict.fromkeys(whole.across, whole))
    return sorted(dict.fromkeys(frames.values()), key=lambda frame: (frame.box.top, frame.box.left))


def _shades_sides(drawing: Drawing) -> list[Box]:
    """Only where the colour changes, since Word shades a cell in many pieces."""
    shades = [(Box(-np.inf, -np.inf, np.inf, np.inf), _WHITE), *drawing.shades][::-1]
    sides = [
        side
        for (left, top, right, bottom), _ in drawing.shades
        for side in (
            (left, top, right, top),
            (left, bottom, right, bottom),
            (left, top, left, bottom),
            (right, top, right, bottom),
        )
    ]
    if not sides:
        return []
    boxes, colours, ends = (
        np.array([box for box, _ in shades]),
        np.array([colour for _, colour in shades]),
        np.array(sides),
    )
    middles, step = (ends[:, :2] + ends[:, 2:]) / 2, 0.7 * (ends[:, :2] == ends[:, 2:])
    before, after = (
        colours[((boxes[:, :2] <= points[:, None]) & (points[:, None] <= boxes[:, 2:])).all(axis=2).argmax(axis=1)]
        for points in (middles - step, middles + step)
    )
    return [Box(*side) for side in compress(sides, before != after)]


def places(values: Iterable[float]) -> list[float]:
    """In order, with those that are near each other as one."""
    return [(group[0] + group[-1]) / 2 for group in _groups(sorted(values), NEAR)]


def joints(drawing: Drawing, box: Box) -> list[float]:
    """Many writers draw a row's rule cell by cell, and so show where the columns part."""
    inner = box.grown(NEAR)
    rules = [rule for rule in drawing.across if rule.right - rule.left > 3 * NEAR and inner.covers(rule)]
    starts = _groups(sorted(rule.left for rule in rules), NEAR)
    return [group[0] for group in starts if len(group) > 2 and group[0] > box.left + NEAR]


def _groups(values: list[float], gap: float) -> list[list[float]]:
    groups = [values[:1]] if values else []
    for before, value in pairwise(values):
        if value - before > gap:
            groups.append([])
        groups[-1].append(value)
    return groups


def _whole(edges: list[tuple[float, float, float]]) -> list[Edge]:
    """Joins the pieces of each straight line."""
    level = {at: group[0] for group in _groups(sorted(at for at, _, _ in edges), 0.7) for at in group}
    whole: list[list[float]] = []
    for at, start, end in sorted((level[at], start, end) for at, start, end in edges):
        if whole and whole[-1][0] == at and start <= whole[-1][2] + NEAR:
            whole[-1][2] = max(whole[-1][2], end)
        else:
            whole.append([at, start, end])
    return [Edge(at, start, end) for at, start, end in whole if end - start > 1.5 * NEAR]
