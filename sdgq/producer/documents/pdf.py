"""PDFs, as blocks.

liteparse finds the headings, lists and tables and drops running headers. It reads straight across a page,
though, so a caption or a side box lands in mid-sentence. Running text is therefore rebuilt here from the
words' positions.
"""

import re
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from sdgq.errors import InputError
from sdgq.producer.documents import pdf_layout, pdf_lines
from sdgq.producer.documents.prose import one_line, without_citations
from sdgq.producer.documents.tables import table_of
from sdgq.text.blocks import Block, Code, Document, Heading, List, Paragraph

if TYPE_CHECKING:
    from liteparse import LayoutBlock, ParsedPage, TextItem

MAX_PAGES = 10_000
_SENTENCE_END = re.compile(r"[.!?:。！？][\"”’')]*( ?\[\d+\])*\s*$")
_EMPHASIS = re.compile(r"(?<![\w\\])\*{1,3}(?=\S)|(?<=[^\s\\])\*{1,3}(?!\w)")
_WRAPPED_ADDRESS = re.compile(r"(https?:(?:\S*[/.-])?)\n(?=[a-z0-9/]\S*[/.]\S)")
_CAPTION_CHARACTERS = 120
_LINE_CHARACTERS = 60


def read_pdf(data: bytes) -> Document:
    pages = _parse(data, [])
    if turned := [(page.page_num, turn) for page in pages if (turn := pdf_layout.turn_of(page))]:
        pages = _parse(data, turned)  # The parser scrambles a page that is on its side or upside down.
    items = [item for page in pages for item in page.text_items]
    if not any(item.text.strip() for item in items):
        raise InputError("has no text layer, so it is probably a scan. Run OCR on it first, as with ocrmypdf.")
    flow = _Flow(pdf_lines.usual_size(items), Counter(re.findall(r"\w+", " ".join(i.text for i in items).lower())))
    headers = pdf_layout.running_headers(pages, flow.body_size)
    for page in pages:
        flow.add_page(page, headers.get(page.page_num, []))
    flow.close_paragraph()
    return Document(flow.blocks)


def _parse(data: bytes, turned: list[tuple[int, int]]) -> list["ParsedPage"]:
    import liteparse

    parser = liteparse.LiteParse(
        ocr_enabled=False,
        quiet=True,
        max_pages=MAX_PAGES,
        output_format="markdown",
        image_mode="off",
        extract_links=False,
        extract_blocks=True,
        extract_text_metadata=True,
        page_orientation_corrections=turned,
    )
    try:
        result = parser.parse(data)
    except liteparse.ParseError as error:
        if "password" in str(error).lower():
            raise InputError("is encrypted. Save a copy with no password.") from error
        raise InputError("is damaged, or is not a PDF. Download or export it again.") from error
    if result.total_pages > MAX_PAGES:
        raise InputError(f"has more than the limit of {MAX_PAGES:,} pages. Split it.")
    return list(result.pages)


class _Flow:
    """Collects blocks, and holds back whatever interrupts a sentence until that sentence ends."""

    def __init__(self, body_size: float, words: Counter[str]) -> None:
        self.body_size = body_size
        self.words = words
        self.blocks: list[Block] = []
        self.skipped: Counter[str] = Counter()
        self.running: Paragraph | None = None
        self.held: list[Block] = []

    def add_page(self, page: "ParsedPage", header: pdf_lines.Line) -> None:
        if not page.text_items:
            self.skipped["page with no text"] += 1
        for block, items in pdf_layout.blocks_of(page, self.body_size, header):
            if not self._add_running_text(block, items, page.page_num):
                self.held += self._convert(block, items, page.page_num)

    def close_paragraph(self) -> None:
        if self.running:
            self.blocks.append(replace(self.running, text=self._clean(self.running.text)))
        for block in self.held:
            last = self.blocks[-1] if self.blocks else None
            if isinstance(block, List) and isinstance(last, List) and block.start is last.start is None:
                self.blocks[-1] = replace(last, items=last.items + block.items)
            else:
                self.blocks.append(block)
        self.running, self.held = None, []

    def _add_running_text(self, block: "LayoutBlock", items: list["TextItem"], page: int) -> bool:
        if block.kind not in ("paragraph", "table") or not pdf_lines.reads_left_to_right(items):
            return False
        lines, apart = pdf_lines.lines_in_size(items, self.body_size)
        texts = pdf_lines.paragraphs(lines, self.body_size)
        # A column of prose beside a box in another size looks like a table, but it goes on with the sentence.
        if not texts or (block.kind == "table" and not (len(apart) > 1 and self._continues(texts[0]))):
            return False
        if apart:
            self.skipped["caption or side box"] += 1
        if self.running and self._continues(texts[0]):
            self.running = replace(self.running, text=f"{self.running.text}\n{texts.pop(0)}")
            self._drop_interruptions()
        for text in texts:
            self.close_paragraph()
            self.running = Paragraph(text, page=page)
        return True

    def _ends_address(self, text: str) -> bool:
        last_line = self.running.text[-200:].rpartition("\n")[2] if self.running and not self.held else ""
        return bool(_WRAPPED_ADDRESS.search(last_line + "\n" + text.partition("\n")[0]))

    def _continues(self, text: str) -> bool:
        if self._ends_address(text):
            return True
        if not self.running or _SENTENCE_END.search(self.running.text[-40:]):
            return False
        if any(isinstance(block, Code) for block in self.held):
            return False  # A command is a part of its sentence, and keeps its place in it.
        new_part = any(isinstance(block, Heading | List) for block in self.held)
        return text[:1].islower() or (len(self.running.text) > _LINE_CHARACTERS and not new_part)

    def _drop_interruptions(self) -> None:
        """A heading or a scrap in mid-sentence belongs to a figure or a box, not to the text around it."""
        kept = [b for b in self.held if not (isinstance(b, Heading | Paragraph) and len(b.text) < _CAPTION_CHARACTERS)]
        if len(kept) < len(self.held):
            self.skipped["caption or side box"] += len(self.held) - len(kept)
        self.held = kept

    def _convert(self, block: "LayoutBlock", items: list["TextItem"], page: int) -> list[Block]:
        if block.kind == "table":
            rows = [block.header or [], *(block.rows or ())]
            return table_of([[self._clean(_unmarked(cell.text)) for cell in row] for row in rows], page)
        if block.lines:
            return [Code("\n".join(block.lines), page=page)]
        if not (text := self._clean(_unmarked(block.text or ""))):
            return []
        if block.kind == "heading":
            # The parser's own levels differ from page to page. Larger type is a higher level everywhere.
            return [Heading(text, -round(pdf_lines.usual_size(items)), page=page)]
        if block.kind == "list_item":
            number = re.search("[0-9]{1,9}", block.marker or "")
            return [List(((Paragraph(text),),), int(number[0]) if number else None, page=page)]
        return [Paragraph(text, page=page)]

    def _clean(self, text: str) -> str:
        text = _WRAPPED_ADDRESS.sub(r"\1", text)
        return without_citations(one_line(re.sub(r"\b(\w+)-\n(\w+)", self._join_hyphenated, text)))

    def _join_hyphenated(self, found: re.Match[str]) -> str:
        """A hyphen at the end of a line stays unless it only broke a word."""
        start, end = found.groups()
        could_be_one_word = len(start) > 1 and start.isalpha() and end.islower()
        return start + end if could_be_one_word and not self._is_compound(start, end) else f"{start}-{end}"

    def _is_compound(self, start: str, end: str) -> bool:
        return self.words[(start + end).lower()] == 0 and min(self.words[start.lower()], self.words[end]) > 1


def _unmarked(text: str) -> str:
    """Without the emphasis and escapes that the parser adds, or the space that it puts in a number."""
    text = re.sub(r"(?<=\d) (?=\.\d)| \[\d{1,3}\]$", "", text)
    return re.sub(r"\\([^\w\s]|_)", r"\1", _EMPHASIS.sub("", text))
