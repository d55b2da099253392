"""Finds a knowledge leaf's documents and chunks them."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sdgq.config.project import FILE as PROJECT_FILE
from sdgq.errors import InputError
from sdgq.files.images import SUFFIXES
from sdgq.files.text import printable, read_bytes
from sdgq.producer import reading
from sdgq.producer.documents.chunks import Chunk
from sdgq.producer.documents.formats import FORMATS, has_document_suffix
from sdgq.producer.documents.markup.includes import SourceFile
from sdgq.producer.folders import without_outputs
from sdgq.producer.losses import warning_for
from sdgq.producer.patterns import GlobFilter, is_inside, matching_files
from sdgq.producer.report import Report
from sdgq.producer.taxonomy import DocumentSpec
from sdgq.records import Source

_NAMES_SHOWN = 5


class SourceRead(NamedTuple):
    source: Source
    chunks: list[Chunk]
    warnings: list[str]
    sensitive: Counter[str]


def find_documents(root: Path, spec: DocumentSpec, globs: GlobFilter, report: Report, images: bool) -> list[Path]:
    found: dict[Path, Path] = {}
    linked_folder = spec.remote.folder if spec.remote else ""
    for pattern in spec.patterns:
        matches = matching_files(root, pattern)
        if not matches and linked_folder:
            matches = matching_files(root, f"{linked_folder}/{pattern}")
        if not matches:
            report.warn(f"the pattern `{pattern}` matches no file. `**/` searches subfolders.", spec.patterns_line)
        for path in matches:
            if is_inside(path, root) and ".git" not in path.resolve().relative_to(root.resolve()).parts:
                found.setdefault(path.resolve(), path)
            else:
                name = printable(path.relative_to(root))
                report.warn(f"{name} links outside the documents, so it is skipped.", spec.patterns_line)
    files = globs.select(root, without_outputs(sorted(found.values()), root))
    return only_documents(files, report, images, spec.patterns_line)


def only_documents(files: Iterable[Path], report: Report, images: bool, line: int | None = None) -> list[Path]:
    is_read = {path: has_document_suffix(path) or (images and path.suffix.lower() in SUFFIXES) for path in files}
    if others := [path for path in is_read if not is_read[path] and path.name != PROJECT_FILE]:
        also = ", and with --vision-model, images" * any(path.suffix.lower() in SUFFIXES for path in others)
        report.warn(f"skipped {some_names(others)}: sdgq reads {FORMATS} files{also}.", line)
    return list(filter(is_read.get, is_read))


def some_names(files: list[Path]) -> str:
    more = f" and {len(files) - _NAMES_SHOWN} more" if len(files) > _NAMES_SHOWN else ""
    return ", ".join(printable(path.name) for path in files[:_NAMES_SHOWN]) + more


def read_source(path: Path, root: Path, leaf: str, settings: reading.ReadSettings) -> SourceRead:
    """A file that cannot be read has no chunks."""
    name = printable(path.relative_to(root))
    source = Source(leaf=leaf, path=name, sha256="", skipped={"unreadable": 1})
    try:
        data = read_bytes(path)
        source = source.model_copy(update={"sha256": hashlib.sha256(data).hexdigest()})
        chunks, warning, sensitive = reading.read(data, source.sha256, SourceFile(name, root), leaf, settings)
    except InputError as error:
        return SourceRead(source, [], [problem.message for problem in error.problems], Counter())
    found = summarized(source, chunks, settings.has_spans)
    return found._replace(warnings=[warning] * bool(warning) + found.warnings, sensitive=sensitive)


def summarized(source: Source, chunks: list[Chunk], has_spans: bool) -> SourceRead:
    chunks = chunks if has_spans else [chunk._replace(unasked=()) for chunk in chunks]
    reasons = Counter(passage.reason for chunk in chunks for passage in (*chunk.skipped, *chunk.unasked))
    count = sum(bool(chunk.unit.text) for chunk in chunks)
    loss = warning_for(chunks) if count else "has no text to ask about, only headings, links or images."
    spans = sum(len(chunk.unit.spans) for chunk in chunks) if has_spans else 0
    found = {"chunks": count, "spans": spans, "skipped": dict(sorted(reasons.items())), "warning": loss}
    return SourceRead(source.model_copy(update=found), chunks, [loss] * bool(loss), Counter())
