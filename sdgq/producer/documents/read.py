"""Picks the reader for a file."""

import re
from pathlib import Path

from sdgq.errors import InputError
from sdgq.files.text import decode
from sdgq.producer.documents.docx import docx_to_html
from sdgq.producer.documents.html import page_to_markdown
from sdgq.producer.documents.markdown import read_converted, read_markdown, read_plain
from sdgq.producer.documents.pdf import read_pdf
from sdgq.text.blocks import Document

FORMATS = "Markdown, text, HTML, PDF or DOCX"
_HTML = (".html", ".htm", ".xhtml")
_PLAIN = (".txt", ".text", ".rst")
_SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".pdf", ".docx", *_HTML, *_PLAIN)


def has_document_suffix(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def read_document(data: bytes, name: str) -> Document:
    """The content decides where it can, since downloads are often misnamed. Errors have no path."""
    suffix = Path(name).suffix.lower()
    if data.startswith(b"version https://git-lfs"):
        raise InputError("is a Git LFS pointer. Clone the repository with LFS and give it as --documents.")
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is encrypted, or in an old Office format. Save it as .docx with no password.")
    try:
        if data.startswith(b"%PDF-") or suffix == ".pdf":
            return read_pdf(data)
        if data.startswith(b"PK\x03\x04") or suffix == ".docx":
            return _read_html(docx_to_html(data))
        text = decode(data, "")
        if suffix in _HTML or re.match(r"\s*<(!doctype html|html)", text, re.IGNORECASE):
            return _read_html(text)
        return read_plain(text) if suffix in _PLAIN else read_markdown(text)
    except RecursionError:
        raise InputError("has elements nested hundreds deep. Close its tags, or save it as Markdown.") from None


def _read_html(html: str) -> Document:
    markdown, title, skipped = page_to_markdown(html)
    document = read_converted(markdown, title)
    document.skipped += skipped
    return document
