"""Groups a document's blocks under their heading paths."""

from collections import Counter
from dataclasses import dataclass, field

from sdgq.producer.documents.outline import outline_of
from sdgq.producer.documents.steps import join_steps
from sdgq.text.blocks import BlockNode, Document, Heading, Skipped
from sdgq.text.citations import is_bibliography


@dataclass
class Section:
    headings: tuple[str, ...]
    blocks: list[BlockNode] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def sections_of(document: Document, fallback_title: str) -> list[Section]:
    outline = outline_of(document.blocks)
    blocks = join_steps([block for block in outline if not isinstance(block, Skipped)])
    headings = [block for block in blocks if isinstance(block, Heading)]
    title = _title(blocks, headings, document.title) or fallback_title
    paths = _paths(_levels(headings))
    opened = {
        id(heading): Section(tuple(dict.fromkeys([title, *(headings[index].text for index in path)])))
        for heading, path in zip(headings, paths, strict=True)
    }
    section = first = Section((title,))
    for block in blocks:
        if isinstance(block, Heading):
            section = opened[id(block)]
        elif is_bibliography(section.headings[-1], block):
            section.skipped.append(Skipped(block.render(), "references", page=block.page))
        else:
            section.blocks.append(block)
    section = first
    for block in outline:
        section = opened.get(id(block), section)
        if isinstance(block, Skipped):
            section.skipped.append(block)
    _note_empty_sections(list(opened.values()), paths)
    return [section for section in (first, *opened.values()) if section.blocks or section.skipped]


def _note_empty_sections(sections: list[Section], paths: list[tuple[int, ...]]) -> None:
    """A heading with nothing under it is in no chunk's path, and may be a sentence set in large type."""
    parents = {index for path in paths for index in path[:-1]}
    for index, section in enumerate(sections):
        if not (section.blocks or section.skipped or index in parents):
            section.skipped.append(Skipped(section.headings[-1], "heading with no text"))


def _title(blocks: list[BlockNode], headings: list[Heading], given: str) -> str:
    """The first heading, if it is near the top and outranks all others. Under a given title, "## Fields" is none."""
    if not headings or headings[0] not in blocks[:3]:
        return given
    first, *others = headings
    is_section = given and first.level > 1 and first.page is None
    return first.text if all(first.level < other.level for other in others) and not is_section else given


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
