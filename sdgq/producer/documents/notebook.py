"""A Jupyter notebook's text and code."""

import json
from typing import Any

from sdgq.errors import InputError
from sdgq.files.text import map_texts, mend_surrogates
from sdgq.producer.documents.html import read_html
from sdgq.producer.documents.markdown import markdown_to_html
from sdgq.producer.documents.markup.dialects import to_plain_markdown
from sdgq.producer.documents.markup.includes import SourceFile
from sdgq.text.blocks import BlockNode, Code, Document, Skipped


def read_notebook(text: str, file: SourceFile) -> Document:
    try:
        notebook = map_texts(json.loads(text), mend_surrogates)
        language = notebook.get("metadata", {}).get("language_info", {}).get("name", "")
        return Document([block for cell in notebook["cells"] for block in _cell(cell, language, file)])
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError("is a damaged notebook, or one from before 2015. Open it in Jupyter and save it.") from error


def _cell(cell: dict[str, Any], language: str, file: SourceFile) -> list[BlockNode]:
    source = "".join(cell["source"]).strip("\n")
    if cell["cell_type"] == "markdown":
        return read_html(markdown_to_html(to_plain_markdown(source, file))).blocks
    # An output is what one run happened to print, and no fact.
    outputs = (one.get("text") or one.get("data", {}).get("text/plain", "") for one in cell.get("outputs", ()))
    skipped = [Skipped("".join(output).strip(), "cell output") for output in outputs if output]
    return [*([Code(source, language)] if source.strip() else []), *skipped]
