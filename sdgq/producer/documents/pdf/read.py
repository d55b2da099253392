"""PDFs, as blocks.

Each step sorts all that it is given into groups: characters into words, words into lines, and lines into
furniture, tables, notes and passages. So every character ends in some block, if only in a `Skipped` one.
"""

from contextlib import closing
from dataclasses import replace
from itertools import groupby

import pypdfium2 as pdfium

from sdgq.errors import InputError
from sdgq.producer.documents.pdf.contents import contents_of
from sdgq.producer.documents.pdf.drawing import flatten_fields
from sdgq.producer.documents.pdf.figures import labels_among
from sdgq.producer.documents.pdf.flow import Flow
from sdgq.producer.documents.pdf.fractions import formula_lines
from sdgq.producer.documents.pdf.grids import Grid, grids_of
from sdgq.producer.documents.pdf.layout import in_reading_order, line_spacing, passages_of, with_captions_first
from sdgq.producer.documents.pdf.lines import Line, body_size_of, citation_marks, lines_of, stray_marks, text_of
from sdgq.producer.documents.pdf.margins import furniture_of
from sdgq.producer.documents.pdf.notes import Notes
from sdgq.producer.documents.pdf.order import column_by_column
from sdgq.producer.documents.pdf.ruled import ruled_grids
from sdgq.producer.documents.pdf.text import Cleaner
from sdgq.producer.documents.pdf.words import PageText, plain_if_typewritten, texts_of
from sdgq.producer.documents.prose import one_line
from sdgq.text.blocks import Document, Skipped

MAX_PAGES = 10_000


def read_pdf(data: bytes) -> Document:
    pages = _parse(data)
    if not any(pages):
        raise InputError("has no text layer, so it is probably a scan. Add --vision-model, or run OCR on it first.")
    reader = _PdfReader([page_text for page_texts in pages for page_text in page_texts])
    for number, page_texts in enumerate(pages, 1):
        if not page_texts:
            reader.flow.hold(Skipped("", "page with no text", page=number))
        for page_text in page_texts:
            reader.add(page_text)
    return reader.finish(len(pages))


def _parse(data: bytes) -> list[list[PageText]]:
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if len(document) > MAX_PAGES:
                raise InputError(f"has more than the limit of {MAX_PAGES:,} pages. Split it.")
            return [_read_page(document, index) for index in range(len(document))]
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise InputError("is encrypted. Save a copy with no password.") from error
        raise InputError("is damaged, or is not a PDF. Download or export it again.") from error


def _read_page(document: pdfium.PdfDocument, index: int) -> list[PageText]:
    with closing(document[index]) as page:
        if not flatten_fields(page):
            return texts_of(page, index + 1)
    with closing(document[index]) as page:  # PDFium shows what was flattened only once the page is loaded again.
        return texts_of(page, index + 1)


class _PdfReader:
    """Holds what is known of the whole document, by which each page is judged."""

    def __init__(self, page_texts: list[PageText]) -> None:
        plain_if_typewritten([word for page_text in page_texts for word in page_text.words])
        self.ruled: dict[PageText, list[Grid]] = {}
        self.lines: dict[PageText, list[Line]] = {}
        for page_text in page_texts:
            self.ruled[page_text], words = ruled_grids(page_text)
            cells = [line for grid in self.ruled[page_text] for line in grid.lines]
            self.lines[page_text] = lines_of(replace(page_text, words=words)) + cells
        self.body_size = body_size_of(word for page_text in page_texts for word in page_text.words)
        self.furniture = furniture_of(list(self.lines.items()), self.body_size)
        own = [
            (page_text.page, [line for line in lines if line not in self.furniture])
            for page_text, lines in self.lines.items()
        ]
        self.furniture |= contents_of(own)
        self.spacing = line_spacing(list(self.lines.values()))
        self.cleaner = Cleaner(line for lines in self.lines.values() for line in lines)
        self.flow = Flow(self.body_size, self.cleaner)

    def add(self, page_text: PageText) -> None:
        ruled = [grid for grid in self.ruled[page_text] if not self._is_furniture(grid)]
        cells = {line for grid in ruled for line in grid.lines}
        lines = [line for line in self.lines[page_text] if line not in cells]
        strays = stray_marks(lines, self.body_size)
        self.cleaner.citation_marks += (line.text for line in strays)
        self._add_text(page_text, [line for line in lines if line not in self.furniture and line not in strays], ruled)
        for reason, group in groupby(lines, self.furniture.get):
            if reason:
                self._skip(text_of(list(group)), reason, page_text.page)
        for reason, words in page_text.left_out.items():
            self._skip(text_of(lines_of(replace(page_text, words=words, left_out={}))), reason, page_text.page)
        self.cleaner.citation_marks += (mark for line in self.lines[page_text] for mark in citation_marks(line))
        self._skip_citation_marks(page_text.page)

    def finish(self, page: int) -> Document:
        self.flow.close()
        self._skip_citation_marks(page)
        return Document(self.flow.blocks)

    def _is_furniture(self, grid: Grid) -> bool:
        """A running header may be ruled like a table, and a table's header may recur like one."""
        return sum(line in self.furniture for line in grid.lines) >= 0.8 * len(grid.lines)

    def _add_text(self, page_text: PageText, lines: list[Line], ruled: list[Grid]) -> None:
        if formulas := formula_lines(lines, page_text.drawing.across):
            self._skip(text_of(formulas), "formula", page_text.page)
            lines = [line for line in lines if line not in formulas]
        grids, others = grids_of(column_by_column(lines), page_text.drawing.across, self.flow.tables.columns)
        notes = Notes(others, ruled + grids, self.body_size, page_text.drawing.paper)
        parts = in_reading_order([*ruled, *grids, *passages_of(others, self.spacing, set(notes.labels))])
        parts, references = notes.take(parts, self.cleaner.clean)
        labels = labels_among(parts, page_text.drawing, self.body_size)
        for is_label, group in groupby(with_captions_first(parts), labels.__contains__):
            if is_label:
                self._skip(text_of([line for part in group for line in part.lines]), "text in a figure", page_text.page)
            else:
                for part in group:
                    self.flow.add(part, page_text.page)
        for reference in references:
            self._skip(reference, "references", page_text.page)

    def _skip_citation_marks(self, page: int) -> None:
        if marks := self.cleaner.citation_marks:
            self._skip(" ".join(marks), "citation marks", page)
            marks.clear()

    def _skip(self, text: str, reason: str, page: int) -> None:
        self.flow.hold(Skipped(one_line(text), reason, page=page))
