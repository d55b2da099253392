"""Two columns of text that a PDF draws line by line, across the page."""

from collections import Counter
from functools import partial
from itertools import compress, groupby, pairwise
from operator import not_
from statistics import median

from sdgq.producer.documents.pdf.lines import Line

_FEWEST_LINES = 5


def column_by_column(lines: list[Line]) -> list[Line]:
    """As if the left column had been drawn first, so that the two are not taken for the cells of a table."""
    starts = Counter(round(line.left) for line in lines if line.is_wide)
    margin = min(starts, default=0)
    for x in (x for x, count in starts.most_common(3) if count >= _FEWEST_LINES and x > margin + 120):
        downward = sorted(lines, key=lambda line: line.baseline)
        for is_crossing, band in groupby(downward, partial(_crosses, x=x - 2)):
            if not is_crossing:
                _part(sorted(band, key=lambda line: line.order), x - 2)
    return sorted(lines, key=lambda line: line.order)


def _crosses(line: Line, x: float) -> bool:
    return line.left < x - 3 * line.size and x < line.right


def _part(band: list[Line], x: float) -> None:
    """A bullet may hang a little to the left of its column."""
    is_left = [line.left < x - 3 * line.size for line in band]
    left, right = list(compress(band, is_left)), list(compress(band, map(not_, is_left)))
    if sum(one != other for one, other in pairwise(is_left)) > 2 * _FEWEST_LINES and _are_apart(left, right):
        _renumber([*left, *right])


def _are_apart(left: list[Line], right: list[Line]) -> bool:
    """Unlike a table's, their lines are not level with each other."""
    wide = [line for line in left if line.is_wide]
    heights = {round(line.baseline) for line in right}
    return len(wide) >= _FEWEST_LINES and sum(round(line.baseline) not in heights for line in wide) > len(wide) / 2


def _renumber(lines: list[Line]) -> None:
    words = [word for line in lines for word in sorted(line.words, key=lambda word: word.order)]
    middle = median(word.order for word in words)
    for index, word in enumerate(words):
        word.order = middle + index / len(words)
    for line in lines:
        line.order = min(word.order for word in line.words)
