"""Brings a reader's tree into the shape that is cut: headings and skipped text at the top, and no label alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from sdgq.producer.documents.steps import join_steps
from sdgq.text.blocks import Admonition, BlockNode, Definition, Group, Heading, List, Paragraph, Skipped
from sdgq.text.language import is_admonition
from sdgq.text.statements import NO_STATEMENT


def outline_of(blocks: Sequence[BlockNode]) -> list[BlockNode]:
    outline: list[BlockNode] = []
    for block in blocks:
        if isinstance(block, Group) and block.blocks:
            outline += _opened_group(block)
        elif isinstance(block, List) and any(len(item) != 1 or type(item[0]) is not Paragraph for item in block.items):
            outline += _opened_list(block)
        else:
            outline.append(block)
    return _with_admonitions(outline) if any(map(_as_label, outline)) else outline


def _opened_group(group: Group) -> Iterator[BlockNode]:
    """Under a heading, it goes on with the same label."""
    inner = outline_of(group.blocks)
    if all(isinstance(one, Heading | Skipped) for one in inner):
        reason = next((one.reason for one in inner if isinstance(one, Skipped)), NO_STATEMENT)
        has_details = isinstance(group, Definition) and group.details
        yield replace(group, blocks=()) if has_details else Skipped(group.label, reason, page=group.page)
    for is_heading, same in groupby(inner, lambda one: isinstance(one, Heading)):
        run = list(same)
        if not is_heading and (own := [one for one in run if not isinstance(one, Skipped)]):
            yield replace(group, blocks=tuple(join_steps(own)))
        yield from (one for one in run if isinstance(one, Heading | Skipped))


def _opened_list(whole: List) -> Iterator[BlockNode]:
    items = [outline_of([Paragraph(b.text) if isinstance(b, Heading) else b for b in item]) for item in whole.items]
    kept = (tuple(one for one in item if not isinstance(one, Heading | Skipped)) for item in items)
    if own := tuple(filter(None, kept)):
        yield replace(whole, items=own)
    yield from (one for item in items for one in item if isinstance(one, Heading | Skipped))


def _as_label(block: BlockNode) -> str:
    """On a page, a bold "Note" looks like a heading. In markup, a heading is meant as one."""
    if isinstance(block, Paragraph) or (isinstance(block, Heading) and block.page is not None):
        return block.text.rstrip("!:： ") if is_admonition(block.text) else ""
    return ""


def _with_admonitions(blocks: list[BlockNode]) -> list[BlockNode]:
    """A label on a line of its own takes the next block, and what that leads in to."""
    waiting, joined = blocks[::-1], list[BlockNode]()
    while waiting:
        block = waiting.pop()
        if (label := _as_label(block)) and waiting and not isinstance(waiting[-1], Heading | Skipped):
            own = [waiting.pop()]
            if own[0].render().endswith((":", "：")) and waiting and not isinstance(waiting[-1], Heading | Skipped):
                own.append(waiting.pop())
            block = Admonition(label, tuple(own), page=block.page)
        joined.append(block)
    return joined
