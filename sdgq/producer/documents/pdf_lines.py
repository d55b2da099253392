"""Lines and paragraphs from the positions of a PDF's words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from statistics import median
from typing import TYPE_CHECKING

from sdgq.producer.documents.prose import superscript

if TYPE_CHECKING:
    from liteparse import TextItem

Line = list["TextItem"]


def size_of(item: "TextItem") -> float:
    return round(float(item.font_height or item.height), 1)


def usual_size(items: Iterable["TextItem"]) -> float:
    characters: Counter[float] = Counter()
    for item in items:
        characters[size_of(item)] += len(item.text)
    return max(characters, key=characters.__getitem__, default=0)


def reads_left_to_right(items: list["TextItem"]) -> bool:
    text = "".join(item.text for item in items)
    backwards = sum(unicodedata.bidirectional(character) in ("R", "AL") for character in text)
    return backwards * 4 < len(text) and not any(item.rotation for item in items)


def all_lines(items: list["TextItem"]) -> list[Line]:
    """From the top down, whatever their sizes."""
    lines: list[Line] = []
    for item in sorted(items, key=_bottom):
        if lines and _bottom(item) - _bottom(lines[-1][0]) < size_of(item) / 2:
            lines[-1].append(item)
        else:
            lines.append([item])
    return [sorted(line, key=lambda item: item.x) for line in lines]


def lines_in_size(items: list["TextItem"], size: float) -> tuple[list[Line], list["TextItem"]]:
    """The lines set in this size, with whatever touches them, and the items that stand apart."""
    lines = all_lines([item for item in items if size_of(item) == size])
    apart: Line = []
    for item in sorted((item for item in items if size_of(item) != size), key=lambda item: item.x):
        line = next((line for line in lines if _touches(item, line, size)), None)
        (apart if line is None else line).append(item)
    return [sorted(line, key=lambda item: item.x) for line in lines], apart


def paragraphs(lines: list[Line], size: float) -> list[str]:
    """Text with its line breaks. A paragraph ends at a wide gap, or at a sentence before an indented line."""
    gaps = [_baseline(below) - _baseline(above) for above, below in pairwise(lines)]
    spacing = min(median(gaps), size * 2.4) if gaps else 0
    texts = [line_text(line, size) for line in lines[:1]]
    for (above, line), gap in zip(pairwise(lines), gaps, strict=True):
        indented = size * 0.8 < line[0].x - above[0].x < size * 4 and texts[-1].endswith(".")
        if gap > spacing * 1.3 or indented:
            texts.append(line_text(line, size))
        else:
            texts[-1] += "\n" + line_text(line, size)
    return texts


def line_text(line: Line, size: float) -> str:
    text, edge = "", line[0].x
    for item in line:
        word = item.text
        if size_of(item) < size * 0.9 and _bottom(item) < _baseline(line) - size * 0.2:
            text += word if word.startswith("[") else superscript(word, text)
        else:
            # The parser fuses an exponent with its base, and only the item's height beside its like tells.
            alike = (other for other in line if (other.font_name, size_of(other)) == (item.font_name, size_of(item)))
            if item.height > 1.1 * min(other.height for other in alike):
                word = re.sub(r"(?<![\d.,])10(?=[-−]?[1-9])(?![\d.,]*\[)", "10^", word)
            text += " " + word if item.x - edge > size * 0.12 else word
        edge = item.x + item.width
    return text.strip()


def _touches(item: "TextItem", line: Line, size: float) -> bool:
    if not -size * 0.8 < _bottom(item) - _bottom(line[0]) < size * 0.4:
        return False
    return any(max(item.x - o.x - o.width, o.x - item.x - item.width) < size * 0.7 for o in line)


def _bottom(item: "TextItem") -> float:
    return float(item.y + item.height)


def _baseline(line: Line) -> float:
    return _bottom(max(line, key=size_of))
