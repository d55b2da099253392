"""A manual's admonitions, version notes and definitions, as Sphinx, MkDocs, Docusaurus and Asciidoctor build them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from selectolax.lexbor import LexborNode as Node

from sdgq.text.blocks import Admonition, BlockNode, Definition, Paragraph, Qualified, render

ADMONITIONS = {
    **{name: name.capitalize() for name in ("danger", "warning", "caution", "attention", "important", "error")},
    **{name: name.capitalize() for name in ("note", "tip", "hint", "info", "check", "success", "example")},
    "warn": "Warning",
    "seealso": "See also",
}
"""With their labels, the gravest first."""
_MARKED = re.compile(r"(?:^| )(?:admonition(?:block)?|theme-admonition|markdown-alert|callout)(?: |$)")
_QUALIFIED = re.compile(r"(?:^| )(?:qualified|version(?:added|changed|removed)|deprecated)(?: |$)")
_TITLE = re.compile(r"admonition-title|admonitionHeading|markdown-alert-title|callout-header|versionmodified|^title$")
_DETAIL = re.compile(r"(Type|Default|Default value|Required): +(`[^`]+`(?: or `[^`]+`)*|\S+?)\.?", re.IGNORECASE)
_FIELD = re.compile(r"(?:param|arg|keyword) (?:(.+) )?(\S+)")
_VERSION_NOTE = re.compile(r"(?:Added|New|Changed|Removed|Deprecated)(?: (?:in|since) version .+)?$")
_FIELD_NAMES = {"return": "Returns", "returns": "Returns", "rtype": "Return type"}


def marked_group(node: Node) -> tuple[type[Admonition | Qualified], str, Node | None] | None:
    """What a block is by its classes: the kind of group, the word for it, and the element that holds its title."""
    classes = node.attrs.sget("class")
    is_qualified = _QUALIFIED.search(classes)
    if not (is_qualified or _MARKED.search(classes) or classes in ADMONITIONS):
        return None
    first = node
    for _ in range(4):  # Asciidoctor's title is the first thing in a table, and Sphinx's in a paragraph.
        first = next((child for child in first.iter() if child.is_element_node), first)
        first = first.css_first("td") or first if first.tag == "table" else first
        if _TITLE.search(first.attrs.sget("class")):
            break
    title = first if _TITLE.search(first.attrs.sget("class")) else None
    if is_qualified:
        return (Qualified, "", title) if title else None
    if classes in ADMONITIONS and (not title or classes == "example"):  # Pandoc's have a title.
        return None
    words = re.split(r"[ -]", classes.lower())
    return Admonition, next((label for name, label in ADMONITIONS.items() if name in words), ""), title


def admonition_label(kind: str, title: str) -> str:
    """A warning keeps its kind, by which it is later tied to what it warns of."""
    if not title or title.lower() == kind.lower():
        return kind or "Note"
    return title if title.lower().startswith(kind.lower()) else f"{kind}: {title}"


def definition(name: str, blocks: Sequence[BlockNode]) -> Definition:
    """Its type and default may stand among its blocks, as fields or as lines."""
    details: dict[str, str] = {}
    rest = []
    for block in blocks:
        if (detail := _detail(block)) and detail[0] not in details:
            details[detail[0]] = detail[1]
        else:
            rest.append(block)
    required = details.get("required", "").lower() in ("yes", "true")
    return Definition(name, tuple(rest), details.get("type", ""), details.get("default", ""), required)


def _detail(block: BlockNode) -> tuple[str, str] | None:
    match block:
        case Paragraph(text) if found := _DETAIL.fullmatch(text):
            name, value = found.groups()
        case Definition(label, (Paragraph(value),)) if _DETAIL.fullmatch(f"{label.rstrip(':')}: value"):
            name = label.rstrip(":")
        case _:
            return None
    name = name.lower().split()[0]
    return (name, value) if name != "required" or value.lower() in ("yes", "true") else None


def entries(children: Iterable[Node]) -> list[tuple[list[Node], list[Node]]]:
    """Of a definition list: each run of terms, with what describes them."""
    found: list[tuple[list[Node], list[Node]]] = []
    for child in children:
        if not found or (child.tag == "dt" and found[-1][1]):
            found.append(([], []))
        found[-1][child.tag != "dt"].append(child)
    return found


def tidied(fields: list[Definition]) -> list[BlockNode]:
    """Sphinx's `:param int n:`, and `:type n:` beside `:param n:`, as the definitions that they stand for."""
    parameters = {found[2] for field in fields if (found := _FIELD.fullmatch(field.label))}
    types = {one.label[5:]: one for one in fields if one.label.startswith("type ") and one.label[5:] in parameters}
    blocks: list[BlockNode] = []
    for field in fields:
        if found := _FIELD.fullmatch(field.label):
            kind = found[1] or (render(types[found[2]].blocks) if found[2] in types else "")
            blocks.append(replace(field, label=f"`{found[2]}`", type=kind))
        elif not field.label:
            blocks += field.blocks
        elif field not in types.values():
            blocks.append(replace(field, label=_FIELD_NAMES.get(field.label, field.label)))
    return blocks


def is_version_note(label: str) -> bool:
    return bool(_VERSION_NOTE.match(label))


def tie_version_note(blocks: list[BlockNode], in_definition: bool) -> None:
    """A note with no words of its own is about its definition, the paragraph before it, or its section."""
    note = blocks[-1] if blocks else None
    if not isinstance(note, Qualified) or note.blocks:
        return
    if not in_definition and len(blocks) > 1 and isinstance(blocks[-2], Paragraph):
        blocks[-2:] = [replace(note, blocks=(blocks[-2],))]
    else:
        blocks[-1] = Paragraph(f"{note.label}.")
