"""A document as plain blocks, and the one way in which they are written as text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Block:
    page: int | None = None

    def render(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Heading(Block):
    text: str
    level: int


@dataclass(frozen=True)
class Paragraph(Block):
    text: str

    def render(self) -> str:
        # Text that merely starts like a heading or a fence must not be read back as one.
        return re.sub(r"^(?:(#{1,6}) |(?:~{3,}|`{3,}(?!.*`)) ?)", r"\1", self.text)


@dataclass(frozen=True)
class Code(Block):
    text: str
    language: str = ""

    def render(self) -> str:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", self.text))])
        return f"{fence}{self.language}\n{self.text}\n{fence}"


@dataclass(frozen=True)
class Table(Block):
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    units: tuple[str, ...] = ()
    """One for each column, where a row under the header gives them."""

    def render(self) -> str:
        rule = ("---",) * len(self.header)
        return "\n".join(map(render_row, filter(None, [self.header, rule, self.units, *self.rows])))


@dataclass(frozen=True)
class Skipped(Block):
    """Text that no model will see. It stands where it was found, so that a user can be shown the place."""

    text: str
    reason: str


Item = tuple[Block, ...]


@dataclass(frozen=True)
class List(Block):
    items: tuple[Item, ...]
    start: int | None = None
    """The first item's number, or None for bullets."""

    def render(self) -> str:
        return "\n".join(self.render_item(index) for index in range(len(self.items)))

    def render_item(self, index: int) -> str:
        marker = "- " if self.start is None else f"{self.start + index}. "
        first, *rest = self.items[index]
        text = first.render() + "".join(_gap_before(block) + block.render() for block in rest)
        return marker + re.sub(r"\n(?=[^\n])", "\n" + " " * len(marker), text)


@dataclass(frozen=True)
class Group(Block):
    """Blocks that must not be read without their label."""

    label: str
    blocks: tuple[Block, ...]

    @property
    def opening(self) -> str:
        return self.label if self.label.endswith((":", "：", "?")) else f"{self.label}:"

    def render(self) -> str:
        match self.blocks:
            case (Paragraph(text),):
                return List(((Paragraph(f"{self.opening} {text}"),),)).render()
        return List(((Paragraph(self.opening), *self.blocks),)).render()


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
        return f"{self.label} ({'; '.join(self.details)}):" if self.details else super().opening


@dataclass
class Document:
    blocks: list[Block]
    title: str = ""
    """What the file's metadata calls it, if anything."""
    warning: str = ""


def render(blocks: Iterable[Block]) -> str:
    return "\n\n".join(block.render() for block in blocks)


def render_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _gap_before(block: Block) -> str:
    """In Markdown, only a list that starts from the top may follow a line with no blank between."""
    return "\n" if isinstance(block, List) and block.start in (None, 1) else "\n\n"
