"""A PDF's formulas with fractions. Read line by line, "1" over "0.016" says that something is 1."""

import math
import re

from sdgq.producer.documents.pdf.drawing import Box
from sdgq.producer.documents.pdf.lines import Line

_EQUALS = re.compile("[=≈≤≥\ufffd]")
_PROSE = re.compile(r"(?:[^\W\d]{2,}\W+){5}")
_WIDEST_BAR = 250


def formula_lines(lines: list[Line], rules: list[Box]) -> list[Line]:
    """The pieces of text that stand beside a fraction's bar, over it and under it."""
    pieces = [line for line in lines if not _PROSE.search(line.text)]
    signs = [line for line in pieces if _EQUALS.search(line.text)]
    found: set[Line] = set()
    for bar in rules if signs else ():
        if bar.right - bar.left < _WIDEST_BAR and any(_is_beside(sign, bar, 0.8) for sign in signs):
            near = [line for line in pieces if _is_beside(line, bar, 1.5)]
            slacks = [_slack(near, bar, way) for way in (-1, 1)]
            # A rule between two cells is wider than their text, or goes on beside them.
            if max(slacks) < math.inf and min(slacks) < 8 and sum(map(bar.grown(1).meets, rules)) < 2:
                found.update(near)
    return [line for line in lines if line in found]


def _is_beside(line: Line, bar: Box, sizes: float) -> bool:
    return abs(line.baseline - 0.3 * line.size - bar.top) < sizes * line.size


def _slack(lines: list[Line], bar: Box, way: int) -> float:
    """How much wider the bar is than the words right over it, or under it, if there are some about its middle."""
    words = [
        word
        for line in lines
        for word in line.words
        if bar.left < word.middle[0] < bar.right
        and 0.4 * word.size < way * (word.middle[1] - bar.top) < 1.4 * word.size
    ]
    if not words:
        return math.inf
    before, after = min(word.left for word in words) - bar.left, bar.right - max(word.right for word in words)
    return before + after if min(before, after) > -2 and abs(before - after) < 5 else math.inf
