"""Turning the pictures of a leaf's files into chunks, each of which says what read it."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from sdgq.errors import InputError
from sdgq.producer import ocr, reading
from sdgq.producer.documents.chunks import Chunk, chunk_document
from sdgq.producer.documents.cleaning import cleaned
from sdgq.producer.documents.read import read_markdown
from sdgq.producer.isolation import PROCESSES, isolated
from sdgq.producer.pictures import Picture, pictures_in
from sdgq.producer.sources import SourceRead, summarized
from sdgq.text.blocks import Document

log = logging.getLogger(__name__)

Caption = Callable[[str, Sequence[tuple[bytes, bool]]], list[str]]
"""Takes a model's name, and each picture with whether it is a scan."""

_SECONDS = 1800


@dataclass
class _File:
    path: Path
    read: SourceRead
    recognized: list[tuple[int | None, list[ocr.OcrWord]]] = field(default_factory=list)
    left: list[Picture] = field(default_factory=list)
    """For the model."""
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Vision:
    model: str
    caption: Caption
    settings: reading.ReadSettings

    def add_to(self, files: dict[Path, SourceRead], root: Path) -> list[SourceRead]:
        found, seen = [_File(*item) for item in files.items()], set[bytes]()
        # A figure that is also a file of the folder belongs to the document that shows it.
        for file in sorted(found, key=lambda file: not file.read.chunks):
            try:
                self._sort_out(file, isolated(_SECONDS, pictures_in, file.path, root), seen)
            except InputError as error:
                file.warnings += (problem.message for problem in error.problems)
        left = [(picture.png, picture.is_scan) for file in found for picture in file.left]
        if any(is_scan for _, is_scan in left) and not ocr.find_tesseract():
            log.warning("%s", ocr.INSTALL)
        texts = iter(self.caption(self.model, left) if left else ())
        return [self._finished(file, [next(texts) for _ in file.left]) for file in found]

    def _sort_out(self, file: _File, pictures: list[Picture], seen: set[bytes]) -> None:
        if pictures and not file.read.chunks:
            file.read = file.read._replace(warnings=[])  # They say that it has no text.
        distinct = {hashlib.sha256(picture.png).digest(): picture for picture in reversed(pictures)}
        new = [picture for known, picture in reversed(distinct.items()) if known not in seen]
        seen.update(distinct)
        with ThreadPoolExecutor(PROCESSES) as threads:
            for picture, page in zip(new, threads.map(_recognized, new), strict=True):
                if page:
                    file.recognized.append((picture.page, page))
                else:
                    file.left.append(picture)

    def _finished(self, file: _File, texts: list[str]) -> SourceRead:
        added = []
        if file.recognized:
            pages = sorted(file.recognized, key=lambda page: page[0] or 0)
            added += self._chunks(file, ocr.read_pages(pages), ocr.NAME)
        for picture, text in zip(file.left, texts, strict=True):
            blocks = [replace(block, page=picture.page) for block in read_markdown(text).blocks]
            added += self._chunks(file, Document(blocks), self.model)
        if unread := texts.count(""):
            file.warnings.append(f"has pictures that {self.model} could not read ({unread}). Try a larger model.")
        source, chunks, warnings, sensitive = file.read
        if added:
            pages_read = {chunk.unit.page for chunk in added}
            kept = [_without_scans(chunk) if chunk.unit.page in pages_read else chunk for chunk in chunks]
            joined = sorted(
                (one for one in kept + added if one.unit.text or one.skipped), key=lambda c: c.unit.page or 0
            )
            source, chunks, loss, _ = summarized(source, joined, self.settings.has_spans)
            warnings = [*(warning for warning in warnings if warning != file.read.source.warning), *loss]
        return SourceRead(source, chunks, list(dict.fromkeys([*warnings, *file.warnings])), sensitive)

    def _chunks(self, file: _File, document: Document, reader: str) -> list[Chunk]:
        source = file.read.source
        document.title = next((chunk.unit.headings[0] for chunk in file.read.chunks), "")
        document, sensitive = cleaned(document, self.settings.masking)
        file.read.sensitive.update(sensitive)
        chunks = chunk_document(document, leaf=source.leaf, source=source.path, chunk_tokens=self.settings.chunk_tokens)
        return [one._replace(unit=one.unit.model_copy(update={"read_by": Path(reader).name})) for one in chunks]


def _recognized(picture: Picture) -> list[ocr.OcrWord]:
    if not (program := ocr.find_tesseract()):
        return []
    key = (hashlib.sha256(picture.png).hexdigest(), picture.is_scan, ocr.language(), Path(program).stat().st_mtime)
    return reading.remembered(
        key, lambda: isolated(reading.SECONDS * 4, ocr.recognize, picture, program, ocr.language())
    )


def _without_scans(chunk: Chunk) -> Chunk:
    return chunk._replace(skipped=tuple(one for one in chunk.skipped if one.reason != "page with no text"))
