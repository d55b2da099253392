"""The passages and tables of a PDF's pages as one stream of blocks, in which no sentence is interrupted."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import TypeGuard

from sdgq.producer.documents.footnotes import place_notes
from sdgq.producer.documents.pdf.grids import Grid
from sdgq.producer.documents.pdf.layout import NUMBERED, SENTENCE_END, Passage, Region
from sdgq.producer.documents.pdf.lines import BULLET, CAPTION, Line, same_size, text_of
from sdgq.producer.documents.pdf.tables import Tables
from sdgq.producer.documents.pdf.text import Cleaner
from sdgq.text.blocks import BlockNode, Code, Heading, List, Paragraph, Skipped

_ITEM = re.compile(rf"{BULLET.pattern} ?|[-–*] |([0-9]{{1,3}})[.)] ")
_CLAUSE = re.compile(r"\(?(?:[a-z]|[ivx]+|\d+)\) |[a-z]\. |\d+(?:\.\d+)+\.? [A-Z]|\[\d+\] |Notes?\b")
_CONTINUED = re.compile(r"(?i)\bcont(?:inued\b|['’]?d\b|\.)")
_FORMULA = re.compile(r"\ufffd|\(\^|\^\(| = ")
_PIECE_OF_FORMULA = re.compile(r"\^[^\W\d]{2}")
"""No text starts with a raised word. A fraction's upper half does."""
_GOES_ON = re.compile(r"(?i)\(cont(?:inued|['’]?d|\.)\.?\)$")
_HEADING_CHARACTERS = 150
_BOLD_HEADING_CHARACTERS = 90
_LINE_CHARACTERS = 60
_COLUMN_CHARACTERS = 35


@dataclass
class _Running:
    """A paragraph or an item that may go on in the next column or on the next page."""

    lines: list[Line]
    page: int
    last_page: int
    held: list[BlockNode] = field(default_factory=list)
    """What has come since it began."""
    headings: list[tuple[int, Line]] = field(default_factory=list)
    """The pages and first lines of the headings among that."""


class Flow:
    def __init__(self, body_size: float, cleaner: Cleaner) -> None:
        self.body_size = body_size
        self.cleaner = cleaner
        self.tables = Tables(self._text)
        self.blocks: list[BlockNode] = []
        self.running: _Running | None = None
        self.numbered_sizes: set[int] = set()
        """Of the numbered headings in bold. Plain text of such a size is only in another font."""
        self.indents: list[float] = []
        """Of the latest bullet, and of those that it is under."""

    def add(self, part: Region, page: int) -> None:
        if isinstance(part, Grid):
            self.hold(*self.tables.blocks_of(part, page))
            return
        text = text_of(part.lines)
        if text and not part.is_code and not any(map(str.isalnum, text)):
            self.hold(Skipped(self._text(part.lines), "stray symbols", page=page))
        else:
            self._add_passage(part, text, page)

    def _add_passage(self, passage: Passage, text: str, page: int) -> None:
        if _ends_table(passage, text, self.body_size):
            self.tables.close()
        if passage.is_code:
            self.hold(Code(_listing(passage.lines), page=page))
        elif _PIECE_OF_FORMULA.match(text):
            self.hold(Skipped(self._text(passage.lines), "formula", page=page))
        elif _GOES_ON.search(text) and self._is_heading(passage, text):
            self.hold(Skipped(self._text(passage.lines), "running header", page=page))
        elif self._is_heading(passage, text):
            self._add_heading(passage, page)
        elif self.running and self._continues(self.running, passage, text, page):
            self._go_on(self.running, passage, page)
        elif self._is_aside(passage, text):
            self.hold(*self._prose(passage.lines, page))
        else:
            self.close()
            self.running = _Running(list(passage.lines), page, page)

    def hold(self, *blocks: BlockNode) -> None:
        (self.running.held if self.running else self.blocks).extend(blocks)

    def close(self) -> None:
        if running := self.running:
            self.running = None
            for block in self._prose(running.lines, running.page):
                self._append(block, running.lines[0])
            self.blocks += running.held

    def _append(self, block: BlockNode, start: Line) -> None:
        """A bullet joins the list before it, under the latest one that is less indented."""
        at = next((at for at in reversed(range(len(self.blocks))) if not isinstance(self.blocks[at], Skipped)), None)
        last = None if at is None else self.blocks[at]
        indent = -start.right if start.is_backward else start.left
        # Further in than a few letters is another column.
        outer = [other for other in self.indents if indent - 12 * start.size < other < indent - 0.5 * start.size]
        if at is not None and _is_bullets(block) and _is_bullets(last) and (outer or last.page == block.page):
            self.blocks[at] = _with_item(last, block, len(outer))
            self.indents = [*outer, indent]
        else:
            self.blocks.append(block)
            self.indents = [indent]

    def _is_heading(self, passage: Passage, text: str) -> bool:
        if not re.search(r"[^\W\d]{2}", text) or CAPTION.match(text) or _FORMULA.search(text):
            return False
        is_bold = all(line.is_bold for line in passage.lines)
        if passage.size > 1.12 * self.body_size:
            if not is_bold and (BULLET.match(text) or round(passage.size) in self.numbered_sizes):
                return False
            return len(text) < (_LINE_CHARACTERS if text.endswith(".") else _HEADING_CHARACTERS)
        is_bold = is_bold and passage.size > 0.95 * self.body_size and not BULLET.match(text)
        longest = _HEADING_CHARACTERS if re.match(r"\d+\.\d+[\d.]* ", text) else _BOLD_HEADING_CHARACTERS
        return is_bold and len(text) < longest and not text.endswith((".", ":", ",", ";"))

    def _is_aside(self, passage: Passage, text: str) -> bool:
        """A caption or a box waits for the text around it, which may not have ended."""
        if CAPTION.match(text):
            return True
        if not self.running or not same_size((last := self.running.lines[-1]).size, self.body_size):
            return False
        is_label = len(text) < _LINE_CHARACTERS and not last.overlaps(passage.lines[0])
        return not same_size(passage.size, self.body_size) or (is_label and not SENTENCE_END.search(last.text))

    def _continues(self, running: _Running, passage: Passage, text: str, page: int) -> bool:
        last, first = running.lines[-1], passage.lines[0]
        if SENTENCE_END.search(last.text) or not same_size(last.size, passage.size) or _starts_anew(text):
            return False
        if any(isinstance(block, Code) for block in running.held):
            return False  # A command is a part of its sentence, and keeps its place in it.
        is_cut_off = _is_cut_off(running.lines) and page - running.last_page <= 2
        is_elsewhere = page == running.last_page + 1 or (page == running.last_page and first.baseline < last.baseline)
        if text[:1].islower():
            return is_cut_off or (is_elsewhere and not running.headings and not _ITEM.match(running.lines[0].text))
        is_headed = any(at == page and heading.overlaps(first) for at, heading in running.headings)
        is_item = len(running.lines) == 1 and _ITEM.match(last.text)
        return is_cut_off and is_elsewhere and not (is_headed or is_item or _is_label(passage, text))

    def _go_on(self, running: _Running, passage: Passage, page: int) -> None:
        running.lines += passage.lines
        running.last_page, running.headings = page, []
        # A heading in mid-sentence is of a figure or a box, and not of the text that follows.
        running.held = [Paragraph(b.text, page=b.page) if isinstance(b, Heading) else b for b in running.held]

    def _add_heading(self, passage: Passage, page: int) -> None:
        """A heading's notes follow it."""
        notes = [word for line in passage.lines for word in line.words if word.note]
        texts = [place_notes(word.note or "") for word in notes]
        for word in notes:
            word.note = ""
        if NUMBERED.match(passage.lines[0].text) and passage.lines[0].is_bold:
            self.close()
            self.numbered_sizes.add(round(passage.size))
        if self.running:
            self.running.headings.append((page, passage.lines[0]))
        self.hold(Heading(re.sub(f"^{BULLET.pattern} ?", "", self._text(passage.lines)), _level(passage), page=page))
        self.hold(*(Paragraph(text, page=page) for text in texts))

    def _prose(self, lines: list[Line], page: int) -> list[BlockNode]:
        text = place_notes(self._text(lines))
        if (item := _ITEM.match(text)) and text[item.end() :]:
            return [List(((Paragraph(text[item.end() :]),),), int(item[1]) if item[1] else None, page=page)]
        return [Paragraph(text, page=page)] if text else []

    def _text(self, lines: list[Line]) -> str:
        return self.cleaner.clean(text_of(lines, notes=True))


def _is_bullets(block: BlockNode | None) -> TypeGuard[List]:
    return isinstance(block, List) and block.start is None


def _with_item(outer: List, new: List, depth: int) -> List:
    if not depth:
        return replace(outer, items=outer.items + new.items)
    *others, item = outer.items
    inner = item[-1]
    item = (*item[:-1], _with_item(inner, new, depth - 1)) if isinstance(inner, List) else (*item, List(new.items))
    return replace(outer, items=(*others, item))


def _level(heading: Passage) -> int:
    """Larger type is a higher level, and in the same type 7 is above 7.1."""
    number = NUMBERED.match(heading.lines[0].text)
    return -10 * round(heading.size) + (number[1].count(".") if number else 0)


def _starts_anew(text: str) -> bool:
    return any(start.match(text) for start in (_ITEM, _CLAUSE, CAPTION))


def _is_label(passage: Passage, text: str) -> bool:
    return len(passage.lines) == 1 and len(text) < _LINE_CHARACTERS and not SENTENCE_END.search(text)


def _is_cut_off(lines: list[Line]) -> bool:
    """Whether the last line is a full one, as where a column ends in mid-sentence."""
    widths = [line.right - line.left for line in lines[-2:]]
    characters = sum(len(line.text) for line in lines)
    return characters > min(len(lines), 2) * _COLUMN_CHARACTERS and widths[-1] > 0.8 * widths[0]


def _ends_table(passage: Passage, text: str, body_size: float) -> bool:
    """Notes in small type and "Table 2, continued" may stand between the parts of one table."""
    if len(text) < _HEADING_CHARACTERS and _CONTINUED.search(text):
        return False
    return passage.size > 0.93 * body_size or bool(CAPTION.match(text))


def _listing(lines: list[Line]) -> str:
    """With its indents, its columns and its blank lines."""
    margin, text = min(line.left for line in lines), ""
    for above, line in pairwise([lines[0], *lines]):
        text += "\n" * (1 + (line.baseline - above.baseline > 1.9 * line.size))
        sample = max(line.words, key=lambda word: len(word.text))
        pitch, edge = max((sample.right - sample.left) / len(sample.text), 0.4 * line.size), margin
        for word in line.words:
            spaces = max(round((word.left - edge) / pitch), word.follows_space and edge > margin)
            text += " " * spaces + "^" * (word.is_raised and word.text.isdigit()) + word.text
            edge = word.right
    return text[1:]
