"""Groups a document's blocks under their heading paths."""

import re
from collections import Counter
from dataclasses import dataclass, field

from sdgq.producer.documents.steps import join_steps
from sdgq.text.blocks import Block, Document, Heading, List

_BIBLIOGRAPHY = re.compile(
    r"[\d. ]*(references|bibliography|works cited|citations|sources|literatur|einzelnachweise|参考文献)", re.IGNORECASE
)
_YEAR_OR_LINK = re.compile(r"\b(1[5-9]|20)\d\d\b|https?://")


@dataclass
class Section:
    headings: tuple[str, ...]
    blocks: list[Block] = field(default_factory=list)


def sections_of(document: Document, fallback_title: str) -> list[Section]:
    """The sections that have content. Bibliographies are left out, and counted in `document.skipped`."""
    blocks = join_steps(document.blocks)
    headings = [block for block in blocks if isinstance(block, Heading)]
    title = _title(blocks, headings) or document.title or fallback_title
    paths = iter(_paths(_levels(headings)))
    sections = [Section((title,))]
    for block in blocks:
        if isinstance(block, Heading):
            sections.append(Section(tuple(dict.fromkeys([title, *(headings[i].text for i in next(paths))]))))
        elif _BIBLIOGRAPHY.fullmatch(sections[-1].headings[-1]) and _is_citations(block):
            document.skipped["references"] += len(block.items) if isinstance(block, List) else 1
        else:
            sections[-1].blocks.append(block)
    return [section for section in sections if section.blocks]


def _title(blocks: list[Block], headings: list[Heading]) -> str:
    """The first heading, if it is near the top and outranks all others."""
    if not headings or headings[0] not in blocks[:3]:
        return ""
    first, *others = headings
    return first.text if all(first.level < other.level for other in others) else ""


def _levels(headings: list[Heading]) -> list[float]:
    """A heading that recurs among its siblings says nothing alone, so it moves under the one before it."""
    paths = _paths([heading.level for heading in headings])
    keys = [(path[:-1], h.level, h.text.casefold()) for path, h in zip(paths, headings, strict=True)]
    counts = Counter(keys)
    return [heading.level + 0.5 * (counts[key] > 1) for heading, key in zip(headings, keys, strict=True)]


def _paths(levels: list[float]) -> list[tuple[int, ...]]:
    """For each heading, the indexes of its ancestors and itself."""
    paths: list[tuple[int, ...]] = []
    for index, level in enumerate(levels):
        paths.append((*(above for above in (paths[-1] if paths else ()) if levels[above] < level), index))
    return paths


def _is_citations(block: Block) -> bool:
    """A programming manual's "References" are content, but they have no years or links."""
    entries = map(block.render_item, range(len(block.items))) if isinstance(block, List) else [block.render()]
    dated = [bool(_YEAR_OR_LINK.search(entry)) for entry in entries]
    return sum(dated) * 2 >= len(dated)
