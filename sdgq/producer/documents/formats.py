"""Which format a file is in. Its content decides where it can, since downloads are often misnamed."""

import re
from pathlib import Path

import anydoc
import filetype

from sdgq.errors import InputError

FORMATS = "Markdown, text, HTML, PDF, DOCX, ODT, RTF, PPTX, XLSX, EPUB, RST, AsciiDoc, LaTeX, notebook or e-mail"
NAMES = {
    "pdf": "a PDF",
    "docx": "a Word document",
    "odt": "an OpenDocument text",
    "rtf": "an RTF document",
    "pptx": "a PowerPoint presentation",
    "xlsx": "an Excel workbook",
    "epub": "an EPUB book",
}
_SUFFIXES = {f".{kind}": kind for kind in NAMES} | {
    suffix: kind
    for kind, suffixes in {
        "markdown": ".md .markdown .mdx .qmd",
        "text": ".txt .text",
        "html": ".html .htm .xhtml",
        "rst": ".rst",
        "asciidoc": ".adoc .asciidoc",
        "latex": ".tex .latex",
        "notebook": ".ipynb",
        "mail": ".eml",
    }.items()
    for suffix in suffixes.split()
}
_OPENINGS = {
    "html": rb"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)",
    "notebook": rb'\s*\{\s*"cells"\s*:',
    "latex": rb"(\s*%.*\n)*\s*\\documentclass",
    "mail": rb"(?=(?:.+\n)*?(?i:mime-version|message-id):)(Received|Return-Path|Delivered-To|From|Date|MIME-Version): ",
}
_SAVE_AS = {"doc": "docx", "ppt": "pptx", "ods": "xlsx", "odp": "pptx"}


def has_document_suffix(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def format_of(data: bytes, suffix: str) -> str:
    if data.startswith(b"version https://git-lfs"):
        raise InputError("is a Git LFS pointer. Clone the repository with LFS and give it as --documents.")
    kind: str | None = anydoc.format_from_bytes(data)
    if kind in _SAVE_AS:
        raise InputError(f"is a .{kind} file, which sdgq does not read. Save it as .{_SAVE_AS[str(kind)]}.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is encrypted, or in an old Office format. Save it as .docx or .xlsx, with no password.")
    start, named = data[:4096].removeprefix(b"\xef\xbb\xbf"), _SUFFIXES.get(suffix)
    if kind == "pdf" and named and not start.startswith(b"%PDF-"):
        kind = None  # A text may well mention %PDF- near its top.
    kind = kind or next((kind for kind, opening in _OPENINGS.items() if re.match(opening, start)), None)
    if not (kind or named in NAMES) and b"\0" in start and (other := filetype.guess(data)):
        fault = (
            "has no text layer. Add --vision-model, or run OCR on it first"
            if other.mime.startswith("image")
            else "sdgq does not read. Unpack it, or convert it"
        )
        raise InputError(f"is a .{other.extension} file ({other.mime}), which {fault}.")
    return kind or named or "markdown"
