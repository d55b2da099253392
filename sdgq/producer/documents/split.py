"""Splits a block that is too long for a chunk into smaller blocks of its own kind."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from sdgq.producer.documents.cuts import partition
from sdgq.text.blocks import BlockNode, Code, Definition, Group, List, Paragraph, Table, render_row
from sdgq.text.language import detect
from sdgq.text.sentences import sentence_ranges
from sdgq.text.tables import going_on

PROCEDURE_ALLOWANCE = 4
"""A numbered procedure may be this many times the chunk size, since half a procedure teaches a wrong one."""

_AFTER_CLAUSE = re.compile(r"(?<=[,;:] )|(?<=[、，；])")
_AFTER_WORD = re.compile("(?<= )")
_AFTER_LINE = re.compile("(?<=\n)")
_REFERS_BACK = re.compile(r"(It|Its|They|Their|He|His|She|Her|This|These|That|Those|Such|However|Er|Sie|Es)\b")


def size(text: str) -> int:
    return len(text.encode())


def split_block(block: BlockNode, max_bytes: int) -> list[BlockNode]:
    is_procedure = isinstance(block, List) and block.start is not None
    if size(block.render()) <= max_bytes * (PROCEDURE_ALLOWANCE if is_procedure else 1):
        return [block]
    if isinstance(block, Paragraph):
        return [*split_paragraph(block, max_bytes)]
    if isinstance(block, Code):
        fences = size(block.render()) - size(block.text)
        texts = _split_text(block.text, max(max_bytes - fences, 16), [_AFTER_LINE.split, _AFTER_WORD.split])
        return [replace(block, text=text.strip("\n")) for text in texts if text.strip()]
    if isinstance(block, Table):
        return _split_table(block, max_bytes)
    if isinstance(block, Group):
        return _split_group(block, max_bytes)
    assert isinstance(block, List)
    return _split_list(block, max_bytes)


def split_paragraph(whole: Paragraph, max_bytes: int) -> list[Paragraph]:
    texts = _split_text(whole.text, max_bytes, [_sentences, _AFTER_CLAUSE.split, _AFTER_WORD.split])
    return [whole] if len(texts) == 1 else [replace(whole, text=text.strip()) for text in texts if text.strip()]


def _sentences(text: str) -> list[str]:
    """Each with the space after it."""
    starts = [start for start, _ in sentence_ranges(text, detect(text))]
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)])]


def _split_text(text: str, max_bytes: int, boundaries: list[Callable[[str], list[str]]]) -> list[str]:
    """At the first kind of boundary, and at the next kind only inside what is still too long."""
    if size(text) <= max_bytes:
        return [text]
    if not boundaries:
        step = max(1, max_bytes // size(max(text)))
        return [text[start : start + step] for start in range(0, len(text), step)]
    pieces = boundaries[0](text)
    parts = partition(pieces, max_bytes, 0, lambda index: bool(_REFERS_BACK.match(pieces[index])))
    return [small for part in parts for small in _split_text("".join(pieces[part]), max_bytes, boundaries[1:])]


def _split_table(table: Table, max_bytes: int) -> list[BlockNode]:
    room = max(max_bytes - size(replace(table, rows=()).render()) - 1, max_bytes // 2)
    lines = [render_row(row) for row in table.rows]
    blocks: list[BlockNode] = []
    for part in partition(lines, room, 1):
        rows = table.rows[part]
        if size(render_row(table.header) + lines[part.start]) <= max_bytes * PROCEDURE_ALLOWANCE:
            blocks.append(
                going_on(blocks[-1], rows) if blocks and isinstance(blocks[-1], Table) else replace(table, rows=rows)
            )
        else:
            # Cells this long are prose that was laid out in a table.
            cells = (pair for row in rows for pair in zip(table.header, row, strict=True))
            texts = (f"{name}: {cell}" if name else cell for name, cell in cells)
            blocks += (small for text in texts for small in split_block(Paragraph(text, page=table.page), max_bytes))
    return blocks


def _split_group(group: Group, max_bytes: int) -> list[BlockNode]:
    """Each part has the label. A definition's type and default are said once."""
    inner = [small for one in group.blocks for small in split_block(one, max_bytes)]
    texts = [one.render() for one in inner]
    parts = partition(texts, max_bytes, 4, lambda index: not isinstance(inner[index], Paragraph))
    later = Definition(group.label, (), page=group.page) if isinstance(group, Definition) else group
    return [replace(later if part.start else group, blocks=tuple(inner[part])) for part in parts] or [group]


def _split_list(whole: List, max_bytes: int) -> list[BlockNode]:
    # Numbers are left out of the texts that decide the cuts, so that a new step moves none.
    texts = [List((item,)).render() for item in whole.items]
    blocks: list[BlockNode] = []
    for part in partition(texts, max_bytes, 1 if whole.start is None else 4):
        start = None if whole.start is None else whole.start + part.start
        shorter = replace(whole, items=whole.items[part], start=start)
        if len(shorter.items) > 1 or size(shorter.render()) <= max_bytes:
            blocks.append(shorter)
            continue
        room = max(max_bytes - 8, 16)
        first, *rest = (small for inner in shorter.items[0] for small in split_block(inner, room))
        blocks += [replace(shorter, items=((first,),)), *(replace(small, page=whole.page) for small in rest)]
    return blocks
