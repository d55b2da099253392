"""A PDF's tables of contents. A price list has leaders too, so the entries must lead to their pages."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from sdgq.producer.documents.pdf.lines import Line

_ENTRY = re.compile(r"(.*?)[ .·…_]*(?<![\w,])(?<!\w\.)(\d{1,4}|[ivx]{1,5})")
_LEADER = re.compile(r"(?:[.·…_] ?){4}")
_TITLE = re.compile(
    r"(?i)(?:(?:table|index|list) of )?(?:contents|figures|tables)|inhalt(?:sverzeichnis)?|sommaire|table des matières"
    r"|[íi]ndice|contenido|sumário|inhoud(?:sopgave)?|содержание|目\s*[录次錄]"
)
_FEWEST = 3


class _Entry(NamedTuple):
    lines: list[Line]
    name: str
    page: int
    has_leader: bool


def contents_of(pages: list[tuple[int, list[Line]]]) -> dict[Line, str]:
    listed = [(page, lines, entries) for page, lines in pages if len(entries := _entries(lines)) > 1]
    pages_with = defaultdict(set)
    for page, lines in pages if listed else ():
        for line in lines:
            pages_with[_name(line.text)].add(page)
    found: list[Line] = []
    last = -1
    for page, lines, entries in listed:
        titles = [line for line in lines if _TITLE.fullmatch(line.text.rstrip(":"))]
        sure = _leading_to_pages(entries, page, pages_with)
        if titles or last == page - 1:
            sure += _in_order([entry for entry in entries if entry.has_leader])
        if sure:
            found += [*titles, *_between(sure, entries, lines)]
            last = page
    return dict.fromkeys(found, "table of contents")


def _leading_to_pages(entries: list[_Entry], page: int, pages_with: dict[str, set[int]]) -> list[_Entry]:
    """Those whose names are on the pages that they give, allowing for the pages that come before page 1."""
    by_offset = defaultdict(list)
    for entry in entries:
        for at in pages_with[entry.name] - {page}:
            by_offset[at - entry.page].append(entry)
    sure = max(by_offset.values(), key=len, default=[])
    is_varied = len({entry.name for entry in sure}) >= _FEWEST and len({entry.page for entry in sure}) > 1
    return sure if is_varied and len(sure) > len(entries) / 4 else []


def _entries(lines: list[Line]) -> list[_Entry]:
    entries = []
    for line in lines:
        if not (line.text[-1:].isdigit() or line.text[-1:] in "ivx") or not (end := _ENTRY.fullmatch(line.text[-150:])):
            continue
        parts = [line]
        if not _name(line.text[: -len(end[2])]):
            before = [other for other in lines if other.right <= line.left and other.is_level_with(line)]
            parts += sorted((other for other in before if _name(other.text)), key=lambda other: other.right)[-1:]
        text = " ".join(part.text for part in reversed(parts))
        has_leader = bool(_LEADER.search(text))
        if (has_leader or len(parts) > 1) and len(name := _name(text[: -len(end[2])])) > 3 * text.isascii():
            entries.append(_Entry(parts, name, int(end[2]) if end[2].isdecimal() else 0, has_leader))
    return entries


def _name(text: str) -> str:
    """Its letters, since a heading's number may stand apart from it."""
    return "".join(filter(str.isalpha, text)).casefold()


def _in_order(entries: list[_Entry]) -> list[_Entry]:
    """All of them, if their numbers mostly rise as pages do."""
    falls = sum(after.page < before.page for before, after in pairwise(entries))
    return entries if len(entries) > 1 and falls <= len(entries) / 8 else []


def _between(sure: list[_Entry], entries: list[_Entry], lines: list[Line]) -> list[Line]:
    """With the entries next to them, their numbers, and the first lines of those that are wrapped."""
    own = [line for entry in sure for line in entry.lines]
    downward = sorted(entries, key=lambda entry: entry.lines[0].baseline)
    for entry in (*downward, *reversed(downward)):
        if any(abs(entry.lines[0].baseline - line.baseline) < 2.6 * line.size for line in own):
            own += entry.lines
    left, right = min(line.left for line in own), max(line.right for line in own)
    top, bottom = min(line.baseline for line in own), max(line.baseline for line in own)
    return [
        line
        for line in lines
        if top - 2 < line.baseline < bottom + 2
        and left - 5 * line.size < line.right
        and line.left < right
        and any(abs(line.baseline - other.baseline) < 2.2 * line.size for other in own)
    ]
