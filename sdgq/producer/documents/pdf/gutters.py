"""Where columns part that no rule parts, from the gaps between their words."""

import re
from itertools import pairwise

from sdgq.producer.documents.pdf.columns import Interval
from sdgq.producer.documents.pdf.lines import BULLET
from sdgq.producer.documents.pdf.words import Word

WIDE = 0.75
"""In sizes of the type. No space between words is wider, except in justified text."""
NARROW = 0.4
"""No gap between columns is narrower."""
_MARKER = re.compile(rf"{BULLET.pattern}|[-–]|\(?\w[.)]")


def levels_of(words: list[Word]) -> list[list[Word]]:
    """Words that are side by side, from the top down."""
    levels: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.baseline):
        if not levels or word.baseline - levels[-1][0].baseline > 0.7 * max(word.size, levels[-1][0].size):
            levels.append([])
        levels[-1].append(word)
    return levels


def stretches(words: list[Word], gap: float) -> list[Interval]:
    """What the words cover when seen from above, but for gaps of less than so many sizes."""
    intervals: list[Interval] = []
    for word in sorted(words, key=lambda word: word.left):
        if intervals and word.left - intervals[-1][1] < gap * word.size:
            intervals[-1] = intervals[-1][0], max(intervals[-1][1], word.right)
        else:
            intervals.append((word.left, word.right))
    return intervals


def crosses(intervals: list[Interval], x: float) -> bool:
    return any(left + 1 < x < right - 1 for left, right in intervals)


def gutters_of(cells: list[list[Word]], known: list[float]) -> list[float]:
    """`cells` stand one under another between the same rules. The top ones show best how many columns that is."""
    rows = [stretches(cell, NARROW) for cell in cells]
    parts = [stretches([word for word in cell if not _MARKER.fullmatch(word.text)], WIDE) for cell in cells]
    found: list[float] = []
    for some, most_crossing in ((parts[:3], len(rows) / 2), (parts[3:], len(rows) / 6)):
        for before, after in (pair for row in sorted(some, key=len, reverse=True)[:5] for pair in pairwise(row)):
            if not any(before[1] - 1 <= x <= after[0] + 1 for x in (*known, *found)):
                found += _gutter(before, after, rows, most_crossing)
    return found


def _gutter(before: Interval, after: Interval, rows: list[list[Interval]], most_crossing: float) -> list[float]:
    """The gap between two texts that the fewest rows cross and the most rows have text on both sides of."""
    inside = {x for row in rows for interval in row for x in interval if before[1] < x < after[0]}

    def rank(gap: Interval) -> tuple[int, int, float]:
        x = sum(gap) / 2
        near = ([interval for interval in row if before[0] < interval[1] and interval[0] < after[1]] for row in rows)
        crossing = sum(any(left < x < right for left, right in row) for row in rows)
        return crossing, -sum(bool(row) and row[0][1] < x < row[-1][0] for row in near), gap[0] - gap[1]

    best = min(pairwise(sorted({before[1], *inside, after[0]})), key=rank)
    crossing, flanked, _ = rank(best)
    # One gap alone may be in a justified line.
    return [sum(best) / 2] if crossing < (most_crossing if flanked < -1 - crossing else 1) else []
