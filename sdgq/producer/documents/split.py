"""Splits a block that is too long for a chunk into smaller blocks of its own kind."""

import re
from dataclasses import replace

from sdgq.producer.documents.cuts import partition
from sdgq.text.blocks import Block, Code, Group, List, Paragraph, Table, render_row

PROCEDURE_ALLOWANCE = 4
"""A numbered procedure may be this many times the chunk size, since half a procedure teaches a wrong one."""

_AFTER_SENTENCE = re.compile(r"(?<=[^\s.]{2}[.!?] )(?![a-z0-9])|(?<=[.!?][\"”)] )|(?<=[。！？।])(?![」』])")
_AFTER_CLAUSE = re.compile(r"(?<=[,;:] )|(?<=[、，；])")
_AFTER_WORD = re.compile("(?<= )")
_AFTER_LINE = re.compile("(?<=\n)")
_REFERS_BACK = re.compile(r"(It|Its|They|Their|He|His|She|Her|This|These|That|Those|Such|However|Er|Sie|Es)\b")


def size(text: str) -> int:
    return len(text.encode())


def split_block(block: Block, max_bytes: int) -> list[Block]:
    is_procedure = isinstance(block, List) and block.start is not None
    if size(block.render()) <= max_bytes * (PROCEDURE_ALLOWANCE if is_procedure else 1):
        return [block]
    if isinstance(block, Paragraph):
        texts = _split_text(block.text, max_bytes, [_AFTER_SENTENCE, _AFTER_CLAUSE, _AFTER_WORD])
        return [replace(block, text=text.strip()) for text in texts if text.strip()]
    if isinstance(block, Code):
        fences = size(block.render()) - size(block.text)
        texts = _split_text(block.text, max(max_bytes - fences, 16), [_AFTER_LINE, _AFTER_WORD])
        return [replace(block, text=text.strip("\n")) for text in texts if text.strip()]
    if isinstance(block, Table):
        return _split_table(block, max_bytes)
    if isinstance(block, Group):
        room = max(max_bytes - size(block.opening), max_bytes // 2)
        inner = [small for one in block.blocks for small in split_block(one, room)]
        parts = partition([one.render() for one in inner], room, 4)
        return [replace(block, blocks=tuple(inner[part])) for part in parts] or [block]
    assert isinstance(block, List)
    return _split_list(block, max_bytes)


def _split_text(text: str, max_bytes: int, boundaries: list[re.Pattern[str]]) -> list[str]:
    """At the first kind of boundary, and at the next kind only inside what is still too long."""
    if size(text) <= max_bytes:
        return [text]
    if not boundaries:
        step = max(1, max_bytes // size(max(text)))
        return [text[start : start + step] for start in range(0, len(text), step)]
    pieces = boundaries[0].split(text)
    parts = partition(pieces, max_bytes, 0, lambda index: bool(_REFERS_BACK.match(pieces[index])))
    return [small for part in parts for small in _split_text("".join(pieces[part]), max_bytes, boundaries[1:])]


def _split_table(table: Table, max_bytes: int) -> list[Block]:
    room = max(max_bytes - size(replace(table, rows=()).render()) - 1, max_bytes // 2)
    lines = [render_row(row) for row in table.rows]
    blocks: list[Block] = []
    for part in partition(lines, room, 1):
        rows = table.rows[part]
        if size(render_row(table.header) + lines[part.start]) <= max_bytes * PROCEDURE_ALLOWANCE:
            blocks.append(replace(table, rows=rows))
        else:
            # Cells this long are prose that was laid out in a table.
            cells = (f"{name}: {cell}" for row in rows for name, cell in zip(table.header, row, strict=True))
            blocks += (b for cell in cells for b in split_block(Paragraph(cell, page=table.page), max_bytes))
    return blocks


def _split_list(whole: List, max_bytes: int) -> list[Block]:
    # Numbers are left out of the texts that decide the cuts, so that a new step moves none.
    unnumbered = replace(whole, start=None)
    texts = [unnumbered.render_item(index) for index in range(len(whole.items))]
    blocks: list[Block] = []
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
