"""A document as a tree of blocks, and the one way in which they are written as text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True, kw_only=True)
class BlockNode:
    page: int | None = None

    def render(self) -> str:
        return write([self])[0]


@dataclass(frozen=True)
class Heading(BlockNode):
    text: str
    level: int


@dataclass(frozen=True)
class Paragraph(BlockNode):
    text: str
    is_repeat: bool = False
    """A caption that is said again over a later part of its table or list. It has had its spans."""

    def render(self) -> str:
        # Text that merely starts like a heading or a fence must not be read back as one.
        return re.sub(r"^(?:(#{1,6}) |(?:~{3,}|`{3,}(?!.*`)) ?)", r"\1", self.text)


@dataclass(frozen=True)
class Code(BlockNode):
    text: str
    language: str = ""

    def render(self) -> str:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", self.text))])
        return f"{fence}{self.language}\n{self.text}\n{fence}"


@dataclass(frozen=True)
class Table(BlockNode):
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    units: tuple[str, ...] = ()
    """One for each column, where a row under the header gives them."""

    def render(self) -> str:
        rule = ("---",) * len(self.header)
        return "\n".join(map(render_row, filter(None, [self.header, rule, self.units, *self.rows])))


@dataclass(frozen=True)
class Skipped(BlockNode):
    """Text that no model will see. It stands where it was found, so that a user can be shown the place."""

    text: str
    reason: str


Item = tuple[BlockNode, ...]


@dataclass(frozen=True)
class List(BlockNode):
    items: tuple[Item, ...]
    start: int | None = None
    """The first item's number, or None for bullets."""


@dataclass(frozen=True)
class Group(BlockNode):
    """Blocks that must not be read without their label."""

    label: str
    blocks: tuple[BlockNode, ...]

    @property
    def prefix(self) -> str:
        """What each of its spans begins with."""
        return self.label if self.label.endswith((":", "：", "?")) else f"{self.label}:"

    @property
    def opening(self) -> str:
        """What stands before its blocks in a chunk."""
        return self.prefix


@dataclass(frozen=True)
class Qualified(Group):
    """What holds only for a version, a platform or a tab: "Deprecated since 2.4", "Only on Windows", "Team plan"."""


@dataclass(frozen=True)
class Admonition(Group):
    """A note, a tip or a warning. Its label is the kind, and then any title: "Warning: Deleted files"."""


@dataclass(frozen=True)
class Definition(Group):
    """A setting, an option, a function or a field. Its label is its name or signature, and its blocks describe it."""

    type: str = ""
    default: str = ""
    required: bool = False

    @property
    def details(self) -> list[str]:
        named = (("type", self.type), ("default", self.default), ("required", "yes" * self.required))
        return [f"{name}: {value}" for name, value in named if value]

    @property
    def opening(self) -> str:
        return f"{self.label} ({'; '.join(self.details)}):" if self.details else self.prefix


@dataclass
class Document:
    blocks: list[BlockNode]
    title: str = ""
    """What the file's metadata calls it, if anything."""
    warning: str = ""


class Placed(NamedTuple):
    """Where a block stands in the text that was written."""

    block: BlockNode
    start: int
    end: int
    margin: str
    """The indent of its lines after the first."""
    parts: list[list["Placed"]]
    """The blocks of each of a list's items, or of a group."""


def write(blocks: Iterable[BlockNode]) -> tuple[str, list[Placed]]:
    """As Markdown. That is for a model to read, and is never parsed again."""
    writer = _Writer()
    placed = writer.blocks(blocks, "")
    return "".join(writer.pieces), placed


def render(blocks: Iterable[BlockNode]) -> str:
    return "\n\n".join(block.render() for block in blocks)


def render_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


class _Writer:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.at = 0

    def add(self, text: str) -> None:
        self.pieces.append(text)
        self.at += len(text)

    def blocks(self, blocks: Iterable[BlockNode], margin: str) -> list[Placed]:
        placed: list[Placed] = []
        for block in blocks:
            if placed:
                self.add(_gap_before(block, margin))
            placed.append(self.block(block, margin))
        return placed

    def block(self, block: BlockNode, margin: str) -> Placed:
        start, parts = self.at, list[list[Placed]]()
        if isinstance(block, List):
            for number, item in enumerate(block.items, block.start or 0):
                marker = "- " if block.start is None else f"{number}. "
                self.add(f"\n{margin}{marker}" if parts else marker)
                parts.append(self.blocks(item, margin + " " * len(marker)))
        elif isinstance(block, Group):
            # A bullet shows where a group ends, which a note of one paragraph does not need.
            is_line = isinstance(block, Admonition) and [type(one) for one in block.blocks] == [Paragraph]
            marker = "" if is_line else "- "
            start, inner = start + len(marker), margin + " " * len(marker)
            self.add(marker + block.opening)
            for first in block.blocks[:1]:
                self.add(" " if isinstance(first, Paragraph) else _gap_before(first, inner))
            parts.append(self.blocks(block.blocks, inner))
        else:
            self.add(re.sub(r"\n(?=[^\n])", f"\n{margin}", block.render()) if margin else block.render())
        return Placed(block, start, self.at, margin, parts)


def _gap_before(block: BlockNode, margin: str) -> str:
    """Inside an item, only a list that starts from the top may follow a line with no blank between."""
    return ("\n" if margin and isinstance(block, List) and block.start in (None, 1) else "\n\n") + margin
