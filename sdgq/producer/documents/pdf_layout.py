"""A PDF page's blocks with their words, less the parser's usual mistakes."""

import re
from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

from sdgq.producer.documents import pdf_lines
from sdgq.producer.documents.pdf_lines import Line

if TYPE_CHECKING:
    from liteparse import LayoutBlock, ParsedPage, TextItem

Placed = tuple["LayoutBlock", list["TextItem"]]

_MARGIN = 0.08
"""Of a page's height: just under an inch."""
_FEWEST_HEADERS = 3
_HEADING_CHARACTERS = 90
_FULL_LINE = 30
"""In widths of the type's size."""
_MONOSPACE = re.compile(r"(?i)mono|courier|consol|menlo|cmtt|typewriter")
_BULLET = re.compile(r"[•◦▪–*-]|\d{1,2}[.)]")


def turn_of(page: "ParsedPage") -> int:
    """The right angle, clockwise, at which most of the page's characters stand."""
    characters: Counter[int] = Counter()
    for item in page.text_items:
        characters[round(item.rotation / 90) % 4 * 90] += len(item.text)
    return max(characters, key=characters.__getitem__, default=0)


def running_headers(pages: list["ParsedPage"], body_size: float) -> dict[int, Line]:
    """By page number. The parser knows a header by its repeated text, but a book's names the current section."""
    found = {page.page_num: line for page in pages if (line := _alone_in_top_margin(page, body_size))}
    heights = Counter(round(line[0].y / body_size) for line in found.values())
    return {page: line for page, line in found.items() if heights[round(line[0].y / body_size)] >= _FEWEST_HEADERS}


def _alone_in_top_margin(page: "ParsedPage", body_size: float) -> Line:
    lines = pdf_lines.all_lines(page.text_items)
    if len(lines) < 2 or pdf_lines.usual_size(lines[0]) > body_size:
        return []
    bottom = max(item.y + item.height for item in lines[0])
    stands_apart = min(item.y for item in lines[1]) - bottom > 1.5 * body_size
    return lines[0] if stands_apart and bottom < _MARGIN * page.height else []


def blocks_of(page: "ParsedPage", body_size: float, header: Line) -> list[Placed]:
    blocks: list[Placed] = []
    for block, items in _with_items(page):
        kept = [item for item in items if item not in header]
        if kept and _is_misread(block, kept, body_size):
            blocks += _as_text(block, kept, body_size)
        elif kept or not items:
            blocks.append((block, kept))
    return [
        (replace(block, kind="paragraph") if block.kind == "code" and _wraps(above, items, body_size) else block, items)
        for (_, above), (block, items) in pairwise([*blocks[:1], *blocks])
    ]


def _wraps(above: list["TextItem"], items: list["TextItem"], body_size: float) -> bool:
    """A line of prose that is mostly a path or an address looks like a listing. It follows a full line closely."""
    if not above or len(pdf_lines.all_lines(items)) != 1 or pdf_lines.usual_size(items) != body_size:
        return False
    last = pdf_lines.all_lines(above)[-1]
    is_full = last[-1].x + last[-1].width - last[0].x > _FULL_LINE * body_size
    is_close = 0 < min(item.y for item in items) - min(item.y for item in last) < 1.7 * body_size
    return is_full and is_close and not re.search(r"(?<!https)(?<!http):$", last[-1].text)


def _with_items(page: "ParsedPage") -> list[Placed]:
    """Each block with its words. Where boxes overlap, a word goes to the smallest, so none is read twice."""
    blocks: list[Placed] = [(block, []) for block in page.blocks or ()]
    boxes = [(b.bbox, items) for b, items in blocks if b.bbox and b.kind not in ("figure", "rule")]
    boxes.sort(key=lambda pair: pair[0].width * pair[0].height)
    for item in page.text_items:
        x, y = item.x + item.width / 2, item.y + item.height / 2
        for box, items in boxes:
            if 0 <= x - box.x <= box.width and 0 <= y - box.y <= box.height:
                items.append(item)
                break
    return blocks


def _is_misread(block: "LayoutBlock", items: list["TextItem"], body_size: float) -> bool:
    """Prose and commands pass for one paragraph, or for a table if their indents line up; a line for a heading."""
    lines = pdf_lines.all_lines(items)
    kinds = {_kind(line, body_size) for line in lines}
    if block.kind == "table":
        return "paragraph" in kinds and len(kinds) > 1 and sum(_has_columns(line, body_size) for line in lines) < 2
    in_body_size = any(pdf_lines.usual_size(line) == body_size for line in lines)
    if block.kind == "heading":
        return in_body_size and kinds == {"paragraph"} and len(block.text or "") > _HEADING_CHARACTERS
    return block.kind == "paragraph" and in_body_size and {"paragraph", "code"} <= kinds


def _has_columns(line: Line, body_size: float) -> bool:
    size = pdf_lines.usual_size(line)
    cells = line[1:] if _BULLET.fullmatch(line[0].text) and len(line) > 2 else line
    return size <= body_size and any(b.x - a.x - a.width > 0.7 * size for a, b in pairwise(cells))


def _kind(line: Line, body_size: float) -> str:
    if pdf_lines.usual_size(line) > body_size:
        return "heading"
    return "code" if all(_MONOSPACE.search(item.font_name or "") for item in line) else "paragraph"


def _as_text(misread: "LayoutBlock", items: list["TextItem"], body_size: float) -> list[Placed]:
    blocks = []
    for kind, group in groupby(pdf_lines.all_lines(items), lambda line: _kind(line, body_size)):
        lines = list(group)
        texts = [pdf_lines.line_text(line, pdf_lines.usual_size(line)) for line in lines]
        block = replace(misread, kind=kind, text="\n".join(texts), lines=texts if kind == "code" else None)
        blocks.append((block, [item for line in lines for item in line]))
    return blocks
