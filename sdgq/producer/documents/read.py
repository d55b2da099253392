"""Picks the reader for a file."""

import html
import re
from pathlib import Path

from sdgq.errors import InputError
from sdgq.files.inert import without_escapes
from sdgq.files.text import decode, doubt_about, encoding_of
from sdgq.producer.documents import pandoc, variables
from sdgq.producer.documents.archives import DAMAGE
from sdgq.producer.documents.epub import epub_to_html, xhtml_to_html
from sdgq.producer.documents.formats import NAMES, format_of
from sdgq.producer.documents.html import read_html
from sdgq.producer.documents.mail import read_mail
from sdgq.producer.documents.markdown import markdown_to_html, plain_to_html
from sdgq.producer.documents.markup.asciidoc import preprocessed
from sdgq.producer.documents.markup.dialects import to_plain_markdown
from sdgq.producer.documents.markup.includes import SourceFile, with_latex_inputs
from sdgq.producer.documents.markup.scanning import split_front_matter
from sdgq.producer.documents.notebook import read_notebook
from sdgq.producer.documents.office import office_to_html
from sdgq.text.blocks import Document, Skipped

_TITLE = re.compile(r"^title[ \t]*[:=][ \t]*[\"']?([\w{].*?)[\"']?$", re.MULTILINE)


def read_document(data: bytes, name: str, pandoc_path: str | None = None, file: SourceFile | None = None) -> Document:
    """`file` opens what it includes. Errors have no path."""
    kind = format_of(data, Path(name).suffix.lower())
    try:
        return _read(data, kind, pandoc_path, file or SourceFile(name))
    except RecursionError:
        raise InputError("has elements nested hundreds deep. Close its tags, or save it as Markdown.") from None
    except DAMAGE as error:
        if kind not in NAMES:
            raise
        raise InputError(f"is damaged, or is not {NAMES[kind]}. Open it and save it again.") from error


def _read(data: bytes, kind: str, pandoc_path: str | None, file: SourceFile) -> Document:
    match kind:
        case "pdf":
            from sdgq.producer.documents.pdf.read import read_pdf  # PDFium is slow to load.

            return read_pdf(data)
        case "docx" | "odt" | "rtf" | "pptx" | "xlsx":
            return read_html(office_to_html(data, kind))
        case "epub":
            return read_html(epub_to_html(data))
        case "mail":
            return read_mail(data)
    encoding = encoding_of(data, "")
    document = _read_text(without_escapes(decode(data, "", encoding)), kind, pandoc_path, file)
    if not (document.warning or (kind == "html" and b"charset" in data)):
        document.warning = doubt_about(encoding)
    return document


def _read_text(text: str, kind: str, pandoc_path: str | None, file: SourceFile) -> Document:
    match kind:
        case "notebook":
            return read_notebook(text, file)
        case "html":
            return read_html(xhtml_to_html(text))
        case "text":
            return read_html(plain_to_html(text))
        case "rst":
            from sdgq.producer.documents.markup.rst import rst_to_html  # Docutils is slow to load.

            return read_html(rst_to_html(text, file))
        case "asciidoc":
            return read_html(pandoc.convert(preprocessed(text, file), kind, pandoc_path))
        case "latex":
            return read_html(pandoc.convert(with_latex_inputs(text, file), "latex+raw_tex", pandoc_path))
    return read_markdown(text, file)


def read_markdown(text: str, file: SourceFile | None = None) -> Document:
    file, (front_matter, body) = file or SourceFile(), split_front_matter(text)
    blocks = read_html(markdown_to_html(to_plain_markdown(body, file, front_matter))).blocks
    title = found[1] if (found := _TITLE.search(front_matter)) else ""
    if "{{" in title:
        title = variables.blanked(html.unescape(to_plain_markdown(title, file, front_matter)))
    return Document([*([Skipped(front_matter.strip(), "front matter")] if front_matter else []), *blocks], title)
