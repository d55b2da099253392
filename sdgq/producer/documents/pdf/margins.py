"""The running headers, running footers and page numbers of a PDF."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

from sdgq.producer.documents.pdf.lines import Line
from sdgq.producer.documents.pdf.words import PageText

_MARGIN = 0.16
"""Of a page's height."""
_WIDE_MARGIN = 0.2
_OUTER_MARGIN = 0.08
"""Just under an inch, where a page's own text hardly ever is."""
_FEWEST_CHANGING = 3
_PAGE_NUMBER = re.compile(
    r"(?i)[-–— ]*(?:(?:page|seite|página|p\.) ?)?(\d{1,5}|[ivx]{1,6})(?: ?(?:of|von|de|/) ?\d+)?[-–— ]*"
)
_NOTE = re.compile(r"\^.*|[\d*†‡]{1,3}\.? .*\.")
"""A footnote may recur too, and its number may be in step with the page's."""


class _MarginLines(NamedTuple):
    """The lines that stand apart at the top or the foot of a page."""

    page: int
    lines: list[Line]
    is_top: bool
    depth: float
    """How far in they reach, as a share of the page's height."""
    gap: float
    """To the next line, in sizes of the type."""


def furniture_of(pages: list[tuple[PageText, list[Line]]], body_size: float) -> dict[Line, str]:
    """Each such line, with what it is."""
    edges = [
        edge
        for page_text, lines in pages
        for is_top in (True, False)
        if (edge := _edge(page_text, lines, is_top, body_size))
    ]
    pages_with = defaultdict(set)
    for edge in edges:
        for line in edge.lines:
            for key in _keys(edge, line):
                pages_with[key].add(edge.page)
    found = dict.fromkeys(_changing_headers(edges, body_size), "running header") | _recurring(pages, body_size)
    for edge in edges:
        for line in edge.lines:
            if _PAGE_NUMBER.fullmatch(line.text) and _is_in_step(edge, line, pages_with):
                found[line] = "page number"
            elif any(len(pages_with[key]) > 1 for key in _keys(edge, line)):
                found[line] = "running header" if edge.is_top else "running footer"
    return found


def _recurring(pages: list[tuple[PageText, list[Line]]], body_size: float) -> dict[Line, str]:
    """What stands in the same place on many pages, with nothing else between it and the paper's edge."""
    pages_with = defaultdict(set)
    for page_text, lines in pages:
        for line in lines:
            if min(_depth(page_text, line, True), _depth(page_text, line, False)) < _WIDE_MARGIN:
                for key in _forms(line, page_text.page):
                    pages_with[round(line.baseline / 2), key].add(page_text.page)
    fewest = _FEWEST_CHANGING if len(pages) > 3 else 2
    found: dict[Line, str] = {}
    for (page_text, lines), is_top in product(pages, (True, False)):
        inward = sorted(lines, key=lambda line: _depth(page_text, line, is_top))
        count = 0
        for line in inward:
            counts = (len(pages_with.get((round(line.baseline / 2), key), ())) for key in _forms(line, page_text.page))
            # Slides may share a title, so large type must recur more often.
            needed = max(fewest, 0.4 * len(pages)) if line.size > 1.15 * body_size else fewest
            if max(counts) < needed or _NOTE.fullmatch(line.text) or _depth(page_text, line, is_top) > _WIDE_MARGIN:
                break
            count += 1
        while count and not _stands_apart(inward[:count], inward[count:]):
            count -= 1
        found |= dict.fromkeys(inward[:count], "running header" if is_top else "running footer")
    # On some pages it may be too close to the text to be told from it.
    known = Counter((round(line.baseline / 2), line.text, reason) for line, reason in found.items())
    reasons = {(height, text): reason for (height, text, reason), count in known.items() if count >= _FEWEST_CHANGING}
    lines = [line for _, lines in pages for line in lines]
    return found | {line: reasons[key] for line in lines if (key := (round(line.baseline / 2), line.text)) in reasons}


def _depth(page_text: PageText, line: Line, is_top: bool) -> float:
    """As a share of the page's height."""
    paper = page_text.drawing.paper
    return (line.baseline - paper.top if is_top else paper.bottom - line.baseline) / (paper.bottom - paper.top)


def _stands_apart(outer: list[Line], inward: list[Line]) -> bool:
    if not inward:
        return False
    gap = abs(inward[0].baseline - outer[-1].baseline)
    return gap > 1.6 * outer[-1].size and not _is_table_row(outer, inward)


def _edge(page_text: PageText, lines: list[Line], is_top: bool, body_size: float) -> _MarginLines | None:
    paper = page_text.drawing.paper

    def depth(line: Line) -> float:
        return line.baseline - paper.top if is_top else paper.bottom - line.baseline

    inward = sorted(lines, key=depth)
    for count, (line, following) in enumerate(pairwise(inward), 1):
        share, gap = depth(line) / (paper.bottom - paper.top), (depth(following) - depth(line)) / line.size
        if share > _MARGIN or line.size > 1.15 * body_size or depth(line) - depth(inward[0]) > 3 * line.size:
            break
        if gap > (2.2 if share > _OUTER_MARGIN else 1.6):
            is_row = _is_table_row(inward[:count], inward[count:])
            return None if is_row else _MarginLines(page_text.page, inward[:count], is_top, share, gap)
    return None


def _is_table_row(outer: list[Line], inward: list[Line]) -> bool:
    """Its cells are in line with the next row's, and no further from them than the rows are from each other."""
    row = [line for line in inward if line.is_level_with(inward[0])]
    last = [line for line in outer if line.is_level_with(outer[-1])]
    if min(len(row), sum(any(map(line.overlaps, row)) for line in last)) < 2 or all(line.is_wide for line in row):
        return False
    pitch = abs(inward[len(row)].baseline - row[0].baseline) if len(inward) > len(row) else 0
    if len(inward) == len(row) and len(outer) > len(last):
        pitch = abs(outer[-len(last) - 1].baseline - last[0].baseline)
    return abs(outer[-1].baseline - row[0].baseline) < 1.3 * max(pitch, 1.7 * row[0].size)


def _keys(edge: _MarginLines, line: Line) -> Iterator[tuple[object, ...]]:
    if not edge.is_top and _NOTE.fullmatch(line.text):
        return
    for form in _forms(line, edge.page):
        yield edge.is_top, round(edge.depth * 50), form


def _forms(line: Line, page: int) -> Iterator[object]:
    """What a line has in common with its like on other pages: all of it, but for a number in step with the page's."""
    yield line.text
    for number in re.finditer(r"\d{1,5}", line.text):
        yield line.text[: number.start()], int(number[0]) - page, line.text[number.end() :]


def _is_in_step(edge: _MarginLines, line: Line, pages_with: dict[tuple[object, ...], set[int]]) -> bool:
    """A number alone at the foot of a page may also be a total or a year."""
    return (
        not line.text.isdecimal()
        or int(line.text) <= edge.page
        or any(len(pages_with[key]) > 1 for key in _keys(edge, line))
    )


def _changing_headers(edges: list[_MarginLines], body_size: float) -> list[Line]:
    """A book's header names the current section, so only its place gives it away."""
    by_height = defaultdict(list)
    for edge in edges:
        is_one_line = all(line.is_level_with(edge.lines[0]) and line.size <= body_size for line in edge.lines)
        is_sentence = any(line.text.endswith(".") for line in edge.lines)
        if edge.is_top and edge.depth < _OUTER_MARGIN and is_one_line and edge.gap > 2.5 and not is_sentence:
            by_height[round(edge.depth * 100)].append(edge)
    alike = [group for group in by_height.values() if len(group) >= _FEWEST_CHANGING]
    return [line for group in alike for edge in group for line in edge.lines]
