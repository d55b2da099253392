"""What is done to all of a document's text, whatever its format, before it is cut into chunks."""

from collections import Counter
from dataclasses import replace

from sdgq.files.inert import inert
from sdgq.sensitive.masking import Change, Masking, is_telling
from sdgq.text.blocks import BlockNode, Code, Definition, Document, Group, Heading, List, Paragraph, Skipped, Table


def cleaned(document: Document, masking: Masking) -> tuple[Document, Counter[str]]:
    """Escape codes go first, since one may stand inside a key."""
    return masking.apply(_in_document(document, lambda text, label: inert(text)), _in_document)


def _in_document(document: Document, change: Change) -> Document:
    return replace(document, title=change(document.title, ""), blocks=[_in_block(b, change) for b in document.blocks])


def _in_block(block: BlockNode, change: Change) -> BlockNode:
    match block:
        case Heading() | Paragraph() | Code() | Skipped():
            return block if (text := change(block.text, "")) == block.text else replace(block, text=text)
        case List():
            return replace(block, items=tuple(tuple(_in_block(one, change) for one in item) for item in block.items))
        case Group():
            block = replace(block, label=change(block.label, ""))
            if isinstance(block, Definition):
                block = replace(block, type=change(block.type, ""), default=change(block.default, block.label))
            return replace(block, blocks=tuple(_in_block(one, change) for one in block.blocks))
        case Table():
            header, units = _in_row(block.header, (), change), _in_row(block.units, (), change)
            rows = tuple(_in_row(row, block.header, change) for row in block.rows)
            return replace(block, header=header, units=units, rows=rows)
    return block


def _in_row(cells: tuple[str, ...], header: tuple[str, ...], change: Change) -> tuple[str, ...]:
    """What a cell is may be said above it, or at the start of its row."""

    def label(column: int) -> str:
        beside = cells[:1] if column and header else ()
        return next(filter(is_telling, (*header[column : column + 1], *beside)), "")

    return tuple(change(cell, label(column)) for column, cell in enumerate(cells))
