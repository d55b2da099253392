"""Reading a document that a test holds in memory."""

import subprocess

import pytest

from sdgq.producer.documents.chunks import chunk_document
from sdgq.producer.documents.pandoc import find_pandoc
from sdgq.producer.documents.read import read_document

_FORMATS = subprocess.check_output([find_pandoc(), "--list-input-formats"], text=True) if find_pandoc() else ""
needs_asciidoc = pytest.mark.skipif("asciidoc" not in _FORMATS, reason="needs pandoc 3.8.3")


def read(content, name="a.md", tokens=500):
    document = read_document(content.encode() if isinstance(content, str) else content, name, find_pandoc())
    return chunk_document(document, leaf="leaf", source=name, chunk_tokens=tokens)


def chunks(content, name="a.md", tokens=500):
    return [chunk.unit for chunk in read(content, name, tokens) if chunk.unit.text]


def text_of(content, name="a.md"):
    return "\n\n".join(unit.text for unit in chunks(content, name))


def skipped(content, name="a.md"):
    return [(passage.text, passage.reason) for chunk in read(content, name) for passage in chunk.skipped]


def passages(content, name="a.md"):
    """The spans, each with its lead."""
    return [span.passage for unit in chunks(content, name) for span in unit.spans]


def spans(content, name="a.md", tokens=500):
    return [span for unit in chunks(content, name, tokens) for span in unit.spans]


def unasked(content, name="a.md"):
    """What is in a chunk and in no span."""
    return [(passage.text, passage.reason) for chunk in read(content, name) for passage in chunk.unasked]
