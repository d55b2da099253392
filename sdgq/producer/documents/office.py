"""Word, OpenDocument, RTF, PowerPoint and Excel files, as HTML."""

import re
from collections.abc import Iterable
from html import escape
from typing import Any

import anydoc

from sdgq.errors import InputError
from sdgq.producer.documents import restyle
from sdgq.producer.documents.formats import NAMES

_LIST_TYPES = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_STRUCK = '<del data-skipped="struck or hidden text">'
_FLOAT_NOISE = re.compile(r"-?\d+\.\d*(?:0{8}|9{8})\d{1,4}")


def office_to_html(data: bytes, kind: Any) -> str:
    prepared = restyle.prepare(data, kind)
    try:
        document = anydoc.to_document(prepared.data, kind)
    except anydoc.EncryptedError as error:
        raise InputError("is encrypted. Save a copy with no password.") from error
    except anydoc.ResourceLimitError as error:
        raise InputError(f"is too large or nested too deep ({error.limit}). Split the document.") from error
    except anydoc.ConvertError as error:
        raise InputError(f"is damaged, or is not {NAMES[kind]}. Open it and save it again.") from error
    notes = (f'<aside id="note-{escape(note.id)}">{_blocks(note.blocks)}</aside>' for note in document.notes)
    skipped = (f'<p data-skipped="{one.reason}">{escape(one.text)}</p>' for one in prepared.skipped)
    return f"<title>{escape(prepared.title)}</title><body>{_blocks(document.blocks)}{''.join([*notes, *skipped])}"


def _blocks(blocks: Iterable[anydoc.Block] | None) -> str:
    return "".join(map(_block, blocks or ()))


def _block(block: anydoc.Block) -> str:
    if block.list:
        return _list(block.list)
    if block.table:
        return _table(block.table)
    match block.kind:
        case "heading":
            return f"<h{block.level}>{_inlines(block.content)}</h{block.level}>"
        case "block_quote":
            return f"<blockquote>{_blocks(block.blocks)}</blockquote>"
        case "code_block":
            return f"<pre><code>{escape(block.text or '')}</code></pre>"
        case "math":
            return f'<p><span class="math display">{escape(block.text or "")}</span></p>'
    return f"<p>{_inlines(block.content)}</p>"


def _list(found: anydoc.List) -> str:
    body = "".join(f"<li>{_labelled(item.marker_label, _blocks(item.blocks))}</li>" for item in found.items)
    if found.marker == "bullet" or any(item.marker_label for item in found.items):
        return f"<ul>{body}</ul>"
    return f'<ol type="{_LIST_TYPES[found.marker]}" start="{found.start}">{body}</ol>'


def _labelled(label: str | None, html: str) -> str:
    """A clause's own label, such as 2.1, goes in its text."""
    return f"<p>{escape(label)} {html.removeprefix('<p>')}" if label else html


def _table(table: anydoc.Table) -> str:
    """With no header: anydoc takes nearly any first row for one."""

    def cell(found: anydoc.Cell) -> str:
        return f'<td colspan="{found.col_span}" rowspan="{found.row_span}">{_blocks(found.blocks)}</td>'

    rows = (f"<tr>{''.join(cell(slot.cell) for slot in row if slot.cell)}</tr>" for row in table.grid)
    return f'<table role="{"presentation" if table.kind == "layout" else "table"}">{"".join(rows)}</table>'


def _inlines(inlines: Iterable[anydoc.Inline] | None) -> str:
    parts = [""]
    for inline in inlines or ():
        parts.append(_inline(inline, is_after_struck=parts[-1].endswith("</del>")))
    return "".join(parts).replace("</sup><sup>", "").replace(f"</del>{_STRUCK}", "")


def _inline(inline: anydoc.Inline, is_after_struck: bool) -> str:
    text = inline.text or ""
    match inline.kind:
        case "text" if inline.style:
            text = f"{float(text):.12g}" if _FLOAT_NOISE.fullmatch(text) else text  # A chart's 4.4000000000000004.
            tag = restyle.tag_of(inline.style, is_after_struck)
            return f"{_STRUCK if tag == 'del' else f'<{tag}>'}{escape(text)}</{tag}>" if tag else escape(text)
        case "link":
            href = "#" if inline.target and inline.target.kind == "anchor" else "/"
            return f'<a href="{href}">{_inlines(inline.content)}</a>'
        case "image":
            return f'<img alt="{escape(inline.alt or "")}">'
        case "note_ref":
            return f'<a role="doc-noteref" href="#note-{escape(inline.note_id or "")}">*</a>'
        case "math":
            return f'<span class="math inline">{escape(text)}</span>'
        case "checkbox":
            return "☑ " if inline.checked else "☐ "
    return "<br>" if inline.kind == "line_break" else escape(text)
