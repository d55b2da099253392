"""The frame of a table with no upright rules, from its rules or stripes and the text between them."""

from itertools import pairwise
from statistics import median

from sdgq.producer.documents.pdf.columns import Interval, overlap
from sdgq.producer.documents.pdf.drawing import Box
from sdgq.producer.documents.pdf.frames import NEAR, Edge, Frame
from sdgq.producer.documents.pdf.gutters import NARROW, WIDE, levels_of, stretches
from sdgq.producer.documents.pdf.lines import CAPTION
from sdgq.producer.documents.pdf.words import Word


def inside(box: Box, words: list[Word]) -> list[Word]:
    return [word for word in words if box.top < word.baseline < box.bottom + word.size and box.holds(*word.middle)]


def stacked(frames: list[Frame], words: list[Word]) -> list[Frame]:
    """Rules or stripes of one width are of one table while rows stand between them."""
    stacks: dict[Box, list[Frame]] = {}
    for frame in frames:
        box = frame.box
        above = next((other for other in reversed(stacks) if _is_as_wide(other, box)), None)
        if above and (_is_strip(stacks[above][-1]) or _is_strip(frame)) and _is_row(above, box, words):
            shorter = [other for other in frames if _is_part(other, above, box)]
            stacks[above._replace(bottom=max(above.bottom, box.bottom))] = [*stacks.pop(above), *shorter, frame]
        else:
            stacks[box] = [frame]
    return [sum(stack, Frame([], [])) for stack in stacks.values()]


def _is_as_wide(one: Box, other: Box) -> bool:
    return abs(one.left - other.left) < 2 * NEAR and abs(one.right - other.right) < 2 * NEAR


def _is_strip(frame: Frame) -> bool:
    box = frame.box
    return not any(box.top + NEAR < edge.at < box.bottom - NEAR for edge in frame.across)


def _is_part(rule: Frame, above: Box, below: Box) -> bool:
    """A rule that leaves out the first columns, whose cells are merged down."""
    at, start, end = rule.across[0]
    return not rule.down and above.bottom < at < below.top and start > above.left and abs(end - above.right) < NEAR


def _is_row(above: Box, below: Box, words: list[Word]) -> bool:
    """Whether what stands between the two is cells, or a label for the rows under it."""
    height = below.top - above.bottom
    if not (between := inside(below._replace(top=above.bottom, bottom=below.top), words)):
        return height < 3 * NEAR
    levels, size = levels_of(between), max(word.size for word in between)
    text = " ".join(word.text for word in sorted(levels[0], key=lambda word: word.left))
    is_gapped = any(lower[0].baseline - level[0].baseline > 2.5 * size for level, lower in pairwise(levels))
    if CAPTION.match(text) or is_gapped or height > (2 * len(levels) + 1.5) * size:
        return False
    sizes = [word.size for word in inside(above, words) or inside(below, words)]
    if size > 1.1 * max(sizes, default=size) and len(stretches(between, WIDE)) < 3:
        return False  # A heading.
    is_label = len(levels) == 1 and (bool(sizes) or height < 2.4 * size) and not text.endswith((".", ":"))
    return is_label or len(stretches(between, NARROW if len(levels) > 1 else WIDE)) > 1


def with_open_rows(frame: Frame, own: list[Word], words: list[Word]) -> Frame:
    """A header may have no rule over it, and the last row none under it."""
    box, size = frame.box, median(word.size for word in own)
    columns = stretches(own, WIDE)
    for edge, way in ((box.top, -1), (box.bottom, 1)):
        near = [
            word
            for word in words
            if 0 < way * (word.middle[1] - edge) < 12 * size and box.left < word.right and word.left < box.right
        ]
        row: list[Word] = []
        for level in levels_of(near)[::way]:
            reach = abs(level[0].middle[1] - (row[-1].middle[1] if row else edge))
            if reach > 1.5 * size or not _fits(level, columns, box, size, fewest=1 if row else 2):
                break
            row += level
        if row:
            frame += Frame([Edge(row[-1].middle[1] + way * 0.7 * size, box.left, box.right)], [])
    return frame


def _fits(level: list[Word], columns: list[Interval], box: Box, size: float, fewest: int) -> bool:
    intervals = stretches(level, WIDE)
    hits = [tuple(column for column in columns if overlap(interval, column)) for interval in intervals]
    is_within = box.left - NEAR < intervals[0][0] and intervals[-1][1] < box.right + NEAR
    is_full = fewest == 1 or len(intervals) >= max(2, 0.6 * len(columns))
    is_in_columns = {len(hit) for hit in hits} == {1} and len(set(hits)) == len(hits)
    return is_within and is_full and is_in_columns and max(word.size for word in level) < 1.15 * size
