"""Finds a knowledge leaf's documents and chunks them."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sdgq.files.text import read_bytes
from sdgq.producer.documents.chunks import chunk_document
from sdgq.producer.documents.read import FORMATS, has_document_suffix, read_document
from sdgq.producer.patterns import is_inside, matching_files
from sdgq.producer.report import Report
from sdgq.producer.taxonomy import DocumentSpec
from sdgq.records import Source, Unit

_NAMES_SHOWN = 5


def printable(path: Path | str) -> str:
    """A name in a legacy encoding cannot be stored as it is."""
    return os.fsencode(Path(path).as_posix()).decode(errors="replace")


def find_documents(root: Path, spec: DocumentSpec, report: Report) -> list[Path]:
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
    return only_documents(sorted(found.values()), report, spec.patterns_line)


def only_documents(files: Iterable[Path], report: Report, line: int | None = None) -> list[Path]:
    files = list(files)
    if others := [printable(path.name) for path in files if not has_document_suffix(path)]:
        more = f" and {len(others) - _NAMES_SHOWN} more" if len(others) > _NAMES_SHOWN else ""
        report.warn(f"skipped {', '.join(others[:_NAMES_SHOWN])}{more}: only {FORMATS} is read.", line)
    return [path for path in files if has_document_suffix(path)]


def read_source(path: Path, name: str, leaf: str, chunk_tokens: int, report: Report) -> tuple[Source, list[Unit]]:
    """A file that cannot be read is named in a warning and has no chunks."""
    source = Source(leaf=leaf, path=name, sha256="")
    report = replace(report, errors=report.warnings)
    with report.catching():
        data = read_bytes(path)
        source = source.model_copy(update={"sha256": hashlib.sha256(data).hexdigest()})
        document = read_document(data, name)
        units = chunk_document(document, leaf=leaf, source=name, chunk_tokens=chunk_tokens)
        if not units:
            report.warn("has no text to ask about, only headings, links or images.")
        if scanned := document.skipped["page with no text"]:
            report.warn(f"has no text layer on {scanned} of its pages. If they are scans, run OCR on it first.")
        return source.model_copy(update={"chunks": len(units), "skipped": dict(document.skipped)}), units
    return source.model_copy(update={"skipped": {"unreadable": 1}}), []
