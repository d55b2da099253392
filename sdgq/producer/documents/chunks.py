"""Cuts a document into the chunks that jobs work on. No chunk crosses a heading or a page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from sdgq.files.inert import inert
from sdgq.producer.documents.cuts import partition
from sdgq.producer.documents.sections import sections_of
from sdgq.producer.documents.split import size, split_block, split_paragraph
from sdgq.records import (
    ChunkInput,
)
from sdgq.text.blocks import Admonition, BlockNode, Document, Paragraph, Skipped, Table, render, write
from sdgq.text.language import detect, is_admonition, language
from sdgq.text.spans import find_spans
from sdgq.text.warnings import find_cautions

_BYTES_PER_TOKEN = 4
"""As in `estimate_tokens`. Sizes are summed in bytes, since rounded token counts do not add up."""
_CAPTION_BYTES = 200


class Chunk(NamedTuple):
    unit: ChunkInput
    """With no text, where all of a section or a page was skipped."""
    skipped: tuple[Skipped, ...] = ()
    """What the reader left out on this chunk's page of its section. The first chunk there has it all."""
    unasked: tuple[Skipped, ...] = ()
    """What is in the chunk, but in none of its spans."""


class ChunkBlocks(NamedTuple):
    """The blocks of one chunk."""

    headings: tuple[str, ...]
    page: int | None
    blocks: list[BlockNode]
    skipped: tuple[Skipped, ...]


def chunk_document(document: Document, *, leaf: str, source: str, chunk_tokens: int) -> list[Chunk]:
    return [chunk_of(part, leaf, source) for part in parts_of(document, source, chunk_tokens)]


def parts_of(document: Document, source: str, chunk_tokens: int) -> Iterator[ChunkBlocks]:
    for section in sections_of(document, inert(PurePosixPath(source).stem)):
        skipped = defaultdict(list)
        for passage in section.skipped:
            skipped[passage.page].append(passage)
        for page, blocks in groupby(section.blocks, lambda block: block.page):
            for own in _parted(list(blocks), chunk_tokens * _BYTES_PER_TOKEN):
                yield ChunkBlocks(section.headings, page, own, tuple(skipped.pop(page, ())))
        yield from (ChunkBlocks(section.headings, page, [], tuple(passages)) for page, passages in skipped.items())


def chunk_of(part: ChunkBlocks, leaf: str, source: str) -> Chunk:
    text, placed = write(part.blocks)
    words = detect(text) if text else language("")
    spans, unasked = find_spans(text, placed, words, part.headings[-1])
    cautions = tuple(find_cautions(text, placed, words)) if spans else ()
    unit = ChunkInput(
        leaf=leaf,
        source=source,
        headings=part.headings,
        page=part.page,
        text=text,
        parts=len(spans),
        spans=spans,
        cautions=cautions,
        language=words.name,
    )
    return Chunk(unit, part.skipped, unasked)


def _parted(blocks: list[BlockNode], max_bytes: int) -> list[list[BlockNode]]:
    passages = [(text, passage) for passage in _passages(blocks, max_bytes) if (text := render(passage))]
    texts = [text for text, _ in passages]

    def is_poor_cut(index: int) -> bool:
        """It would strand a line, or part a note or a warning from what it is about."""
        is_aside = isinstance(passages[index][1][0], Admonition) or is_admonition(texts[index][:20].partition(":")[0])
        return is_aside or min(size(texts[index - 1]), size(texts[index])) < max_bytes // 16

    parts = partition(texts, max_bytes, 2, is_poor_cut)
    return [[block for _, passage in passages[part] for block in passage] for part in parts]


def _passages(blocks: list[BlockNode], max_bytes: int) -> Iterator[Sequence[BlockNode]]:
    """The smallest runs of blocks that make sense alone: a list, table or code block has its lead-in."""
    waiting: list[Paragraph] = []
    for block in blocks:
        if isinstance(block, Paragraph):
            waiting += split_paragraph(block, max_bytes)
            continue
        lead_in = _take_lead_in(waiting, block)
        yield from ([paragraph] for paragraph in waiting)
        waiting = []
        yield from _with_lead_in(lead_in, block, max_bytes)
    yield from ([paragraph] for paragraph in waiting)


def _take_lead_in(paragraphs: list[Paragraph], block: BlockNode) -> list[Paragraph]:
    """Pops the lead-in off `paragraphs`. A table may have two: a caption and a line of units."""
    lead_in: list[Paragraph] = []
    while paragraphs and len(lead_in) < (2 if isinstance(block, Table) else 1):
        introduces = not lead_in and paragraphs[-1].render().endswith((":", "："))
        if not (introduces or _is_short(paragraphs[-1])):
            break
        lead_in.insert(0, paragraphs.pop())
    return lead_in


def _with_lead_in(lead_in: list[Paragraph], block: BlockNode, max_bytes: int) -> Iterator[list[BlockNode]]:
    """Each part of a split block repeats the short lines that say what it is."""
    caption = [replace(paragraph, is_repeat=True) for paragraph in lead_in if _is_short(paragraph)]
    parts = split_block(block, max_bytes)
    if caption and len(parts) > 1:
        parts = split_block(block, max(max_bytes - size(render(caption)) - 2, max_bytes // 2))
    yield [*lead_in, *parts[:1]]
    for part in parts[1:]:
        yield [part] if isinstance(part, Paragraph) else [*caption, part]


def _is_short(block: BlockNode) -> bool:
    return size(block.render()) <= _CAPTION_BYTES
