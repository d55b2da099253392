"""The text of a run of HTML's inline nodes."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode as Node

from sdgq.producer.documents.footnotes import footnote
from sdgq.producer.documents.formulas import formula
from sdgq.producer.documents.page import BLOCK_TAGS, Page
from sdgq.producer.documents.prose import BREAK, one_line, subscript, superscript
from sdgq.producer.documents.variables import as_written
from sdgq.text.blocks import Skipped

_NO_TEXT = ("script", "style", "template", "iframe", "head", "title", "rp", "rt")
_ROLE = re.compile(r"\{([\w:+-]+)\}$")
_WORD_ROLES = re.compile(r"doc|ref|term|numref|download|abbr|dfn|guilabel|menuselection|emphasis|strong|title.*|index")
_OBJECT_ROLES = re.compile(r"\b(?:class|meth|func|attr|data|exc|obj|mod|const)$")
_NUMBERED = {"pep": "PEP ", "rfc": "RFC ", "issue": "#", "pr": "#", "pull": "#", "ticket": "#"}
_DECORATION = re.compile(r"[¶#§↩↑^\ufe0e\s]+|\[\d{1,3}\]")


class Inline:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.skipped: list[Skipped] = []
        """Since the caller last emptied it."""
        self._in_note = False

    def text(self, nodes: Iterable[Node], before: str = "") -> str:
        """With a `BREAK` at each line break or block."""
        parts = [before]
        for node in nodes:
            if node.is_text_node and node.mem_id not in self.page.reasons:
                part = node.text_content or ""
            elif self.leaves_out(node):
                continue
            elif node.tag == "code" and (role := _ROLE.search(parts[-1][-40:])):
                parts[-1], part = (
                    parts[-1].removesuffix(role[0]),
                    _role(role[1], node.text(), parts[-1].removesuffix(role[0])),
                )
            else:
                part = self._element(node, parts[-1])
            if part:
                parts.append(part)
        return "".join(parts[1:])

    def inside(self, node: Node, before: str = "") -> str:
        return self.text(node.iter(include_text=True), before)

    def leaves_out(self, node: Node) -> bool:
        if node.mem_id in self.page.moved:
            return True
        if node.is_comment_node:
            text = node.comment_content or ""
            self.skip("" if text.startswith("[") else text, "comment")  # Those in brackets are for old browsers.
            return True
        if reason := self.page.reasons.get(node.mem_id):
            self.skip(all_text(node), reason)
        return bool(reason)

    def skip(self, text: str, reason: str) -> None:
        if any(map(str.isalnum, text)):
            self.skipped.append(Skipped(one_line(as_written(text)), reason))

    def cite(self, mark: str) -> None:
        self.skip(mark, "citation marks")

    def _element(self, node: Node, before: str) -> str:
        tag = node.tag
        if tag in ("math", "span", "script") and (tex := formula(node)):
            return tex
        if tag in _NO_TEXT:
            return ""
        if tag == "img":
            self.skip(node.attrs.sget("alt"), "image")
        if tag == "a" and (link := self._link(node)) is not None:
            return link
        if tag == "sup" or node.mem_id in self.page.raised:
            return self._raised(node, before)
        text = self.inside(node, before)
        if tag == "code":
            return _role(role, text, before) if (role := node.attrs.sget("role")) else _code(as_written(text))
        if tag == "span" and node.attrs.get("class") == "classifier":  # Only a style sheet parts it from its term.
            return f" ({text})"
        if tag == "li" and text.strip()[-1:].isalnum():  # In a table's cell, items would run together.
            text = f"{text.rstrip()};"
        if tag == "sub":
            return subscript(text, before)
        return f"{BREAK}{text}{BREAK}" if tag == "br" or tag in BLOCK_TAGS else text

    def _link(self, link: Node) -> str | None:
        """None for a link whose words are simply read."""
        if link.mem_id not in self.page.notes:
            if is_mark := _DECORATION.fullmatch(link.text()):
                self.cite(link.text())
            return "" if is_mark else None
        note = self.page.notes[link.mem_id]
        if not note or self._in_note:
            return ""
        self._in_note = True  # Notes may point at each other.
        text = one_line(self.inside(note))
        self._in_note = False
        label = re.escape(link.text().strip("[]() \n"))
        return footnote(re.sub(rf"^\^?[\[(]?{label}(?:[\]).:]|\b)\s+", "", text))

    def _raised(self, node: Node, before: str) -> str:
        if "footnote-definition-label" in node.attrs.sget("class"):
            return ""
        links = node.css("a")
        if any(link.mem_id in self.page.notes for link in links):
            return "".join(self._link(link) or "" for link in links)
        # A short raised link is the mark of a note on another page.
        if not (raised := "" if links and len(node.text()) < 8 else superscript(self.inside(node), before)):
            self.cite(node.text())
        return raised


def _code(text: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`" if text.strip() else text


def _role(name: str, text: str, before: str) -> str:
    """Sphinx's {doc}`words <target>` is a link. The signs before a name say how to show it."""
    if script := {"sup": superscript, "sub": subscript}.get(name.removesuffix("erscript").removesuffix("script")):
        return script(text, before)
    if name in ("math", "code", "literal", "samp", "file", "kbd"):
        return f"${text}$" if name == "math" else _code(text)
    words = re.sub(r"(?<=\S)\s*<[^<>]*>$", "", text)
    if name in _NUMBERED and text[:1].isdigit() and words == text:
        return _NUMBERED[name] + text
    if _WORD_ROLES.fullmatch(name.rpartition(":")[2]):
        return words.replace("-->", ">")
    return _code(re.sub(r"^[~!]*" + r"\.?" * bool(_OBJECT_ROLES.search(name)), "", words))


def all_text(node: Node) -> str:
    if node.is_text_node:
        return node.text_content or ""
    nodes = node.traverse(include_text=True)
    return " ".join(n.text_content or "" for n in nodes if n.is_text_node and n.parent and n.parent.tag not in _NO_TEXT)
