"""The paragraphs of a PDF page, and the order in which they and its tables are read."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from sdgq.producer.documents.pdf.drawing import Box
from sdgq.producer.documents.pdf.grids import Grid
from sdgq.producer.documents.pdf.lines import BULLET, CAPTION, Line, same_size

SENTENCE_END = re.compile(r"[.!?:。！？؟।][\"”’')]*( ?\[\d+\])*[*†‡]*\s*$")
NUMBERED = re.compile(r"\d{1,2}((?:\.\d+)*)\.? ?(?:[^\W\d]{3}|(?<= )\w)")
"""The start of a heading such as "7.1 Limits"."""
WRAPPED_ADDRESS = re.compile(r"(https?:(?:\S*[/.-])?)\n(?=[a-z0-9/]\S*[/.]\S)")

_MARKER = re.compile(r"(?:[-–*]|\(?(?:\d{1,3}|[a-z]|[ivx]+)[.)]|\d+(?:\.\d+)+\.?|\[\d+\]) ")
_SHORT_LINE = 40
"""Characters."""


@dataclass(eq=False)
class Passage:
    """Lines one under another: a paragraph, a heading, an item or a listing."""

    lines: list[Line]

    @property
    def size(self) -> float:
        return max(self.lines, key=lambda line: len(line.text)).size

    @property
    def is_code(self) -> bool:
        return all(line.is_monospace for line in self.lines)


Region = Passage | Grid


def line_spacing(pages: list[list[Line]]) -> dict[int, float]:
    """For each size of type, rounded, the usual distance between the lines of a sentence, in sizes."""
    distances: defaultdict[int, Counter[float]] = defaultdict(Counter)
    for above, line in (pair for lines in pages for pair in pairwise(lines)):
        distance = (line.baseline - above.baseline) / line.size
        in_sentence = len(above.text) > _SHORT_LINE and not SENTENCE_END.search(above.text)
        if in_sentence and 0.9 < distance < 2.5 and above.overlaps(line) and same_size(above.size, line.size):
            distances[round(line.size)][round(distance, 1)] += 1
    return {size: counts.most_common(1)[0][0] for size, counts in distances.items()}


def passages_of(lines: list[Line], spacing: dict[int, float], note_starts: set[Line]) -> list[Passage]:
    passages: list[Passage] = []
    unfinished: list[Passage] = []
    for line in sorted(lines, key=lambda line: (line.baseline, line.order)):
        unfinished = [passage for passage in unfinished if _distance(passage.lines[-1], line) < 4]
        above = [passage for passage in unfinished if _is_under(passage.lines[-1], line, spacing)]
        passage = min(above, key=lambda passage: abs(passage.lines[-1].order - line.order), default=None)
        if passage and line not in note_starts and _goes_on(passage, line):
            passage.lines.append(line)
            continue
        passages.append(Passage([line]))
        unfinished = [other for other in unfinished if other is not passage] + passages[-1:]
    return passages


def _distance(above: Line, line: Line) -> float:
    return (line.baseline - above.baseline) / above.size


def _is_under(above: Line, line: Line, spacing: dict[int, float]) -> bool:
    widest = 1.22 * max(spacing.get(round(above.size), 1.3), 1.15)
    if above.is_monospace and line.is_monospace:
        return 0.5 < _distance(above, line) < 3 and above.gap_to(line) < 4 and same_size(above.size, line.size)
    is_alike = same_size(above.size, line.size) or (line.is_monospace and above.text.endswith("/"))
    return 0.5 < _distance(above, line) < widest and above.overlaps(line) and is_alike


def _goes_on(passage: Passage, line: Line) -> bool:
    above = passage.lines[-1]
    if passage.is_code:
        return line.is_monospace
    if WRAPPED_ADDRESS.search(f"{above.text}\n{line.text}"):
        return True
    is_finished, has_room = bool(SENTENCE_END.search(above.text)), _has_room(passage, line)
    if line.is_monospace:
        return not (is_finished or has_room)
    if BULLET.match(line.text):
        return False
    if _MARKER.match(line.text):
        first = passage.lines[0]
        is_next_item = (_MARKER.match(first.text) or BULLET.match(first.text)) and _indent(first, line) < 0.6
        if is_finished or has_room or is_next_item or above.text.endswith((";", "; and", "; or")):
            return False
    if all(other.is_bold for other in passage.lines):
        return line.is_bold or line.text[:1].islower()
    if is_finished:
        if line.first_word.is_raised:
            return False
        is_hanging = len(passage.lines) == 1 and (BULLET.match(above.text) or _MARKER.match(above.text))
        return not has_room and bool(is_hanging or not 0.8 < _indent(above, line) < 4)
    return not (has_room and len(above.text) < _SHORT_LINE and line.text[:1].isupper())


def _indent(above: Line, line: Line) -> float:
    return (above.right - line.right if line.is_backward else line.left - above.left) / line.size


def _has_room(passage: Passage, line: Line) -> bool:
    """Whether the line above was broken on purpose, since the first word of this one would have fitted."""
    above, near = passage.lines[-1], [*passage.lines[-2:], line]
    if above.is_backward:
        return above.left - min(other.left for other in near) > 6 * line.size
    word = line.words[0]
    return max(other.right for other in near) - above.right > min(word.right - word.left, 12 * line.size) + line.size


def in_reading_order(parts: list[Region]) -> list[Region]:
    """As they are drawn, except that nothing comes before what stands above it, or before prose beside it."""
    parts = sorted(parts, key=lambda part: min(line.order for line in part.lines))
    boxes = [box_of(part) for part in parts]
    if sum(line.is_backward - 0.5 for part in parts for line in part.lines) > 0:
        boxes = [box._replace(left=-box.right, right=-box.left) for box in boxes]
    earlier = [{index for index, other in enumerate(boxes) if _is_above(other, box)} for box in boxes]
    for index, part in enumerate(parts):
        for beside in _next_columns(boxes[index], boxes) if _is_prose(part) else ():
            earlier[beside].add(index)
    waiting = dict(enumerate(parts))
    ordered = []
    while waiting:
        ready = (index for index in waiting if waiting.keys().isdisjoint(earlier[index]))
        ordered.append(waiting.pop(next(ready, min(waiting))))
    return ordered


def with_captions_first(parts: list[Region]) -> list[Region]:
    """A table's caption says what its rows are of, so one that stands under it goes before it."""
    parts = list(parts)
    for index, (grid, caption) in enumerate(pairwise(list(parts))):
        if isinstance(grid, Grid) and _is_caption(caption, grid) and not (index and _is_caption(parts[index - 1])):
            box = box_of(caption)
            below = box_of(parts[index + 2]).top - box.bottom if index + 2 < len(parts) else 0
            if not 0 < below < box.top - box_of(grid).bottom:
                parts[index : index + 2] = caption, grid
    return parts


def _is_caption(part: Region, under: Grid | None = None) -> bool:
    """Some makers number their tables as figures."""
    if isinstance(part, Grid) or not CAPTION.match(part.lines[0].text):
        return False
    is_close = under and under.is_ruled and box_of(part).top - box_of(under).bottom < 3 * part.size
    return part.lines[0].text[0] in "Tt" or bool(is_close)


def _is_prose(part: Region) -> bool:
    return isinstance(part, Passage) and sum(len(line.text) > 30 for line in part.lines) > 2


def _next_columns(box: Box, boxes: list[Box]) -> Iterator[int]:
    """What is to the right of `box`, with nothing running across both in between."""
    over = [other for other in boxes if other.left < box.right < other.right]
    for index, other in enumerate(boxes):
        top, bottom = sorted((box.top, other.top))
        if box.right < other.left and not any(other.left < c.right and top <= c.top <= bottom for c in over):
            yield index


def box_of(part: Region) -> Box:
    """From the first baseline to the last."""
    lines = part.lines
    baselines = [line.baseline for line in lines]
    return Box(min(line.left for line in lines), min(baselines), max(line.right for line in lines), max(baselines))


def _is_above(box: Box, other: Box) -> bool:
    return box.bottom < other.top and box.left < other.right and other.left < box.right
