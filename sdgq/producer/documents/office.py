"""Word, OpenDocument, RTF, PowerPoint and Excel files, as HTML."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import dropwhile, pairwise, takewhile
from typing import Any

import anydoc

from sdgq.errors import InputError
from sdgq.producer.documents import restyle
from sdgq.producer.documents.diagrams import INDENT
from sdgq.producer.documents.formats import NAMES

_LIST_TYPES = {"decimal": "1", "lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}
_STRUCK = '<del data-skipped="struck or hidden text">'
_FIGURE = re.compile(r"[-−+$€£]?\d")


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
    body = _nested([_labelled(item.marker_label, _blocks(item.blocks)) for item in found.items])
    if found.marker == "bullet" or any(item.marker_label for item in found.items):
        return f"<ul>{body}</ul>"
    return f'<ol type="{_LIST_TYPES[found.marker]}" start="{found.start}">{body}</ol>'


def _nested(items: list[str]) -> str:
    """The points of a diagram come as one flat list, with marks for their depth."""
    html, depth = "", 0
    for item in items:
        step = min(item.count(INDENT) - depth, 1)
        html += ("<ul>" if step > 0 else "</li></ul>" * -step) + f"<li>{item.replace(INDENT, '')}"
        depth += step
    return html + "</li></ul>" * depth


def _labelled(label: str | None, html: str) -> str:
    """A clause's own label, such as 2.1, goes in its text."""
    return f"<p>{escape(label)} {html.removeprefix('<p>')}" if label else html


def _table(table: anydoc.Table) -> str:
    """With no header: anydoc takes nearly any first row for one."""

    def cell(found: anydoc.Cell) -> str:
        return f'<td colspan="{found.col_span}" rowspan="{found.row_span}">{_blocks(found.blocks)}</td>'

    role = "presentation" if table.kind == "layout" else "table"
    rows = [[cell(slot.cell) for slot in row if slot.cell] for row in table.grid]
    parts = ("".join(f"<tr>{''.join(row)}</tr>" for row in rows[a:b]) for a, b in pairwise([*_starts(rows), len(rows)]))
    return "".join(f'<table role="{role}">{part}</table>' for part in parts)


def _starts(rows: list[list[str]]) -> Iterator[int]:
    """A sheet may hold one table under another: after a blank row, perhaps a title, then names above figures."""
    texts = [[re.sub("<[^>]*>", "", cell) for cell in row] for row in rows]
    yield 0
    for index, (above, row) in enumerate(pairwise(texts), 1):
        if any(row) and not any(above):
            part = [later for later in texts[index : index + 6] if sum(map(bool, later)) != 1]
            names, *below = list(takewhile(any, dropwhile(lambda later: not any(later), part))) or [[]]
            figures = (_FIGURE.match(cell) for later in below for name, cell in zip(names, later, strict=False) if name)
            if (
                not any(map(_FIGURE.match, names))
                and any(figures)
                and _is_among_figures(names, texts[max(index - 9, 0) : index])
            ):
                yield index


def _is_among_figures(names: list[str], rows: list[list[str]]) -> bool:
    """Whether a name would stand in a column of figures, were the rows before of the same table."""
    last = next((row for row in reversed(rows) if any(row)), [])
    return any(name and _FIGURE.match(cell) for name, cell in zip(names, last, strict=False))


def _inlines(inlines: Iterable[anydoc.Inline] | None) -> str:
    parts = [""]
    for inline in inlines or ():
        parts.append(_inline(inline, is_after_struck=parts[-1].endswith("</del>")))
    return "".join(parts).replace("</sup><sup>", "").replace(f"</del>{_STRUCK}", "")


def _inline(inline: anydoc.Inline, is_after_struck: bool) -> str:
    text = inline.text or ""
    match inline.kind:
        case "text" if inline.style:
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
