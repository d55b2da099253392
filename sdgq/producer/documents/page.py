"""What the parts of an HTML page are for: which are skipped, which are raised, and which are footnotes or tabs."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, SelectolaxError
from selectolax.lexbor import LexborNode as Node

from sdgq.text.citations import is_citation

HEADING_TAGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "body", "center", "details", "dialog", "div", "fieldset", "figure"),
    *("footer", "form", "header", "hr", "legend", "main", "nav", "p", "pre", "section", "summary", "figcaption"),
    *HEADING_TAGS,
    *("dl", "dt", "dd", "menu", "ol", "ul", "li"),
    *("table", "caption", "tr", "td", "th"),
}
_BY_MARKUP = {
    "navigation": "nav, [role=navigation], [role=banner], [role=contentinfo], body > footer, [role=doc-toc], "
    ".toctree-wrapper, .viewcode-link",
    "struck text": "del, s, strike",
    "hidden text": "[hidden]:not([hidden=until-found]), [aria-hidden=true], noscript",
    "form": "select, textarea",
    "text in a figure": "svg",
    "page number": "[role=doc-pagebreak]",
}
_HIDDEN, _STRUCK = r"display\s*:\s*none|visibility\s*:\s*hidden", r"text-decoration[\w-]*\s*:[^;]*line-through"
_COMMENT_OR_CONDITION = re.compile(r"/\*.*?\*/|@[^{};]*(?:;|\{(?:[^{}]|\{[^{}]*\})*\})", re.DOTALL)
_CONTROLS = ("aria-controls", "data-target", "data-bs-target", "href")
_MARK = re.compile(r"[\[(]?(?:note )?(?:\d{1,4}|[a-z]{1,3}|[*†‡§]{1,3})[\])]?", re.IGNORECASE)
_NESTING = re.compile(r"<(/?)(?:(?:div|span|section|article|blockquote|table|[oud]l|em|strong)[\s>]|[biu]>)", re.I)
_MAX_DEPTH = 5000
_NOTE_CHARACTERS = 1000


class Page:
    """Nodes are known by their `mem_id`."""

    def __init__(self, html: str) -> None:
        # The parser's time grows with the square of the depth.
        if max(accumulate(-1 if slash else 1 for slash in _NESTING.findall(html)), default=0) > _MAX_DEPTH:
            raise RecursionError
        self.tree = tree = LexborHTMLParser(html)
        title = tree.css_first("head > title")
        self.title = " ".join(title.text().split()) if title else ""
        self._rules = [rule for style in tree.css("style") for rule in _rules(style.text())]
        self._with_style = tree.css("[style]")
        self._targets = {node.attrs.get("id") or node.attrs.get("name"): node for node in tree.css("[id], a[name]")}
        self.raised = {node.mem_id for node in self._styled(r"vertical-align\s*:\s*super")}
        self.wrappers = _wrappers(tree)
        """Inline elements that have blocks in them."""
        self.labels: dict[int, str] = {}
        """Of tabs' panels."""
        self.moved: set[int] = set()
        """What is read at another place: a tab's label with its panel, and a note with its mark."""
        self.notes: dict[int, Node | None] = {}
        """By mark. None for a note that stays where it is."""
        self.reasons = self._reasons(self._panels())
        self._find_notes()

    def _styled(self, declaration: str) -> Iterator[Node]:
        pattern = re.compile(declaration, re.IGNORECASE)
        yield from (node for node in self._with_style if pattern.search(node.attrs.sget("style")))
        for selector, body in self._rules:
            with suppress(SelectolaxError):  # Such as ::before, which selects no text of the page.
                yield from self.tree.css(selector) if pattern.search(body) else ()

    def _panels(self) -> set[int]:
        """A closed tab or accordion is hidden, but only until a click."""
        panels = set()
        for panel, control in self._controls():
            panels.add(panel.mem_id)
            if control and not _is_heading(control):
                self.labels[panel.mem_id] = " ".join(control.text().split())
                self.moved.add(control.mem_id)
        return panels

    def _controls(self) -> Iterator[tuple[Node, Node | None]]:
        """Each panel, with the tab that names it."""
        for panel in self.tree.css("[role=tabpanel]"):
            self.labels[panel.mem_id] = panel.attrs.sget("aria-label")
            yield panel, self._targets.get(panel.attrs.sget("aria-labelledby"))
        for control in self.tree.css("[aria-controls], [data-toggle], [data-bs-toggle]"):
            is_tab = "tab" in map(control.attrs.get, ("role", "data-toggle", "data-bs-toggle"))
            targets = (self._targets.get(control.attrs.sget(attribute).lstrip("#")) for attribute in _CONTROLS)
            yield from ((target, control if is_tab else None) for target in targets if target)
        # Site generators often tie tabs to panels by their order alone.
        for row in self.tree.css("[role=tablist], .tabbed-labels"):
            tabs, panels = row.css("[role=tab], label"), (row.parent or row).css("[role=tabpanel], .tabbed-block")
            yield from zip(panels, tabs, strict=True) if len(tabs) == len(panels) else ()
        radios = "input[type=radio] + label"
        yield from zip(self.tree.css(f"{radios} + div"), self.tree.css(f"{radios}:has(+ div)"), strict=False)
        yield from ((summary.parent or summary, summary) for summary in self.tree.css("details > summary"))

    def _reasons(self, panels: set[int]) -> dict[int, str]:
        found = {reason: self.tree.css(selector) for reason, selector in _BY_MARKUP.items()}
        found["struck text"] += self._styled(_STRUCK)
        # MathML is often hidden behind a picture of itself, and a whole page until its script has run.
        found["hidden text"] = [
            node
            for node in (*found["hidden text"], *self._styled(_HIDDEN))
            if node.mem_id not in panels and node.tag != "body" and not _is_formula(node)
        ]
        if len(mains := self.tree.css("main, [role=main]")) == 1:
            found["outside the main content"] = list(_around(mains[0]))
        reasons = {node.mem_id: reason for reason, nodes in reversed(found.items()) for node in nodes}
        return reasons | {node.mem_id: node.attrs.sget("data-skipped") for node in self.tree.css("[data-skipped]")}

    def _find_notes(self) -> None:
        for link in self.tree.css("a[href^='#']"):
            if not self._is_mark(link):
                continue
            target = self._targets.get(link.attrs.sget("href")[1:])
            note = block_around(target) if target else None
            self.notes[link.mem_id] = None
            if not (note and target) or note.tag not in ("li", "p", "div", "aside", "dd", "td"):
                continue
            text = note.text().strip()
            # A note's link back to its mark looks like a mark too, but it points into the middle of a paragraph.
            if (
                text.startswith(target.text().strip())
                and len(text) < _NOTE_CHARACTERS
                and note.mem_id != block_around(link).mem_id
            ):
                if is_citation(text, expected=True):
                    self.reasons[note.mem_id] = "references"
                else:
                    self.notes[link.mem_id] = note
                    self.moved |= {one.mem_id for one in (note, *note.css("aside > .label"))}

    def _is_mark(self, link: Node) -> bool:
        """Not the number in "see clause 3", which is a part of its sentence."""
        parent, text = link.parent or link, link.text().strip()
        if re.search(r"noteref|(foot|end)note-ref", f"{link.attributes.values()} {parent.attrs.get('class')}"):
            return True
        is_raised = parent.tag == "sup" or link.css_first("sup") or {link.mem_id, parent.mem_id} & self.raised
        return bool(_MARK.fullmatch(text) and (is_raised or text[0] in "[*†‡"))


def block_around(node: Node) -> Node:
    while node.tag not in BLOCK_TAGS and node.parent:
        node = node.parent
    return node


def _is_heading(node: Node) -> bool:
    return block_around(node).tag in HEADING_TAGS or node.css_first(", ".join(HEADING_TAGS)) is not None


def _rules(css: str) -> list[tuple[str, str]]:
    """Those that always hold, as selector and declarations."""
    rules = (rule.partition("{") for rule in _COMMENT_OR_CONDITION.sub("", css).split("}"))
    return [(selector.strip(), body) for selector, _, body in rules if body and selector.strip()]


def _wrappers(tree: LexborHTMLParser) -> set[int]:
    found = set()
    for node in tree.css("p, div, ul, ol, dl, table, pre, section, h1, h2, h3, h4, h5, h6"):
        parent = node.parent
        while parent and parent.tag not in BLOCK_TAGS and parent.mem_id not in found:
            found.add(parent.mem_id)
            parent = parent.parent
    return found


def _is_formula(node: Node) -> bool:
    math = node.css_first("math")
    return math is not None and math.text().strip() == node.text().strip()


def _around(node: Node) -> Iterator[Node]:
    """All of the body but `node` and what it is inside."""
    while node.parent and node.tag != "body":
        yield from (sibling for sibling in node.parent.iter(include_text=True) if sibling.mem_id != node.mem_id)
        node = node.parent
