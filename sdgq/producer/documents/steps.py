"""Puts a numbered procedure back together where commands, notes or headings broke it into several lists."""

import re
from dataclasses import replace

from sdgq.text.blocks import Admonition, BlockNode, Code, Heading, Item, List, Paragraph

_STEP = re.compile(r"(?:Step|Schritt|Étape|Paso|Passo) ([0-9]{1,3})(?:[.:)]| [-–—]|$) *(.*)", re.IGNORECASE)
_MAX_BLOCKS_BETWEEN = 8


def join_steps(blocks: list[BlockNode]) -> list[BlockNode]:
    blocks = _steps_as_lists(blocks)
    joined: list[BlockNode] = []
    index = 0
    while index < len(blocks):
        block = blocks[index]
        index += 1
        if isinstance(block, List) and block.start is not None:
            block, index = _procedure(block, blocks, index)
        joined.append(block)
    return joined


def _procedure(first: List, blocks: list[BlockNode], index: int) -> tuple[List, int]:
    """`first` with the steps that follow from `index` on, and where they end."""
    items = list(first.items)
    latest = first
    while found := _next_steps(blocks, index, (first.start or 0) + len(items), latest):
        position, latest = found
        items[-1] += tuple(blocks[index:position])
        items += latest.items
        index = position + 1
    while index < len(blocks) and isinstance(blocks[index], Code | Admonition):
        items[-1] += (blocks[index],)
        index += 1
    return replace(first, items=tuple(items)), index


def _next_steps(blocks: list[BlockNode], index: int, number: int, latest: List) -> tuple[int, List] | None:
    for position, block in enumerate(blocks[index : index + _MAX_BLOCKS_BETWEEN + 1], index):
        if isinstance(block, Heading):
            break
        if isinstance(block, List) and block.start is not None:
            # Many authors number every step 1 and leave the counting to the renderer.
            all_ones = block.start == latest.start == 1 == len(latest.items)
            return (position, block) if block.start == number or all_ones else None
    return None


def _steps_as_lists(blocks: list[BlockNode]) -> list[BlockNode]:
    """A paragraph or a heading that reads "Step 2: ..." becomes item 2, with the heading's section."""
    result: list[BlockNode] = []
    index = 0
    while index < len(blocks):
        block = blocks[index]
        index += 1
        step = _STEP.fullmatch(block.text) if isinstance(block, Heading | Paragraph) else None
        body = _short_section(block, blocks, index) if step and isinstance(block, Heading) else ()
        if step and body is not None and (step[2] or body):
            item = (Paragraph(step[2]), *body) if step[2] else body
            block, index = List((item,), int(step[1]), page=block.page), index + len(body)
        result.append(block)
    return result


def _short_section(heading: Heading, blocks: list[BlockNode], index: int) -> Item | None:
    """None if the section is long or has subsections, since it is then better kept as a section."""
    following = blocks[index : index + _MAX_BLOCKS_BETWEEN + 1]
    for length, block in enumerate(following):
        if isinstance(block, Heading):
            return tuple(following[:length]) if block.level <= heading.level else None
    return tuple(following) if len(following) <= _MAX_BLOCKS_BETWEEN else None
