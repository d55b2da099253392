"""HTML, as blocks. Every format but PDF is read through here."""

import re
from collections.abc import Iterator
from dataclasses import replace

from selectolax.lexbor import LexborNode as Node

from sdgq.errors import InputError
from sdgq.producer.documents import groups
from sdgq.producer.documents.footnotes import place_notes
from sdgq.producer.documents.formulas import formula
from sdgq.producer.documents.grid import grid_of, is_layout, number
from sdgq.producer.documents.inline import Inline, all_text
from sdgq.producer.documents.markdown import plain_to_html
from sdgq.producer.documents.numbering import marker
from sdgq.producer.documents.page import BLOCK_TAGS, HEADING_TAGS, Page
from sdgq.producer.documents.prose import is_prose, one_line, paragraphs, without_citations
from sdgq.producer.documents.tables import table_of
from sdgq.producer.documents.variables import Gaps, as_written, has_unknown
from sdgq.text.blocks import Admonition, BlockNode, Code, Document, Group, Heading, Item, List, Paragraph, Qualified
from sdgq.text.language import is_appendix

MAX_LIST_DEPTH = 32
_DISPLAY = re.compile(r"\$\$((?:(?!\$\$).)+)\$\$")


def read_html(html: str) -> Document:
    page = Page(html)
    reader = _HtmlReader(page)
    return Document(reader.inside(page.tree.body) if page.tree.body else [], page.title)


class _HtmlReader:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.inline = Inline(page)
        self.depth = 0
        """Of lists."""
        self.last: BlockNode | None = None
        """The latest paragraph or heading, which may say what a list or a quote is."""
        self.gaps = Gaps(self.inline.skip)

    def inside(self, node: Node) -> list[BlockNode]:
        blocks: list[BlockNode] = []
        run: list[Node] = []
        for child in node.iter(include_text=True):
            if child.tag in BLOCK_TAGS or child.mem_id in self.page.wrappers:
                blocks += self._paragraphs(run)
                blocks += [] if self.inline.leaves_out(child) or self._lacks_lead_in(child) else self._block(child)
                groups.tie_version_note(blocks, in_definition=node.tag == "dd")
                blocks += self._skipped()
                run = []
            elif run or not child.is_empty_text_node:
                run.append(child)
        return blocks + self._paragraphs(run) + self._skipped()

    def _skipped(self) -> list[BlockNode]:
        """What was skipped inside a list waits for its end."""
        if self.depth or not self.inline.skipped:
            return []
        skipped, self.inline.skipped = self.inline.skipped, []
        return [*skipped]

    def _lacks_lead_in(self, node: Node) -> bool:
        """It cannot stand without one that was skipped, which may have forbidden what it says."""
        if lacks := self.gaps.lost.endswith((":", "：")) and node.tag not in ("p", *HEADING_TAGS):
            self.gaps.skip(all_text(node))
        return lacks

    def _block(self, node: Node) -> list[BlockNode]:
        if label := self.page.labels.get(node.mem_id):
            return self._group(Qualified, label, node)
        match node.tag:
            case "div" | "aside" if marked := groups.marked_group(node):
                kind, word, title = marked
                label = self._line(title).rstrip(":.") if title else ""
                self.page.moved |= {title.mem_id} if title else set()
                return self._group(kind, groups.admonition_label(word, label) if kind is Admonition else label, node)
            case str(tag) if tag in HEADING_TAGS and not self.depth:
                self.last, self.gaps.lost = Heading(text := self.gaps.blanked(self._line(node)), int(tag[1])), ""
                return [self.last] if text else []
            case "ul" | "ol" | "menu":
                return self._list(node)
            case "dl":
                return self._definitions(node)
            case "table" if not is_layout(node):
                return self._table(node)
            case "div" if tex := formula(node):
                return [Code(tex.strip("$"), "math")]
            case "pre":
                return _preformatted(node)
            case "blockquote" if self._leads_in():
                # As a list, each of its paragraphs keeps the lead-in, which may forbid what it says.
                quoted = self._item(node)
                is_text = quoted and all(isinstance(block, Paragraph) for block in quoted)
                return [List(tuple((block,) for block in quoted))] if is_text else list(quoted)
        return self.inside(node)

    def _group(self, kind: type[Group], label: str, node: Node) -> list[BlockNode]:
        if has_unknown(label):
            self.gaps.skip(f"{label} {all_text(node)}")
            return []
        if kind is Qualified and not self.depth and node.css_first(", ".join(HEADING_TAGS[:3])):
            return [Qualified(label, tuple(self.inside(node)))]  # Whole sections stay sections.
        blocks = self._item(node)
        if not blocks and not groups.is_version_note(label):
            self.inline.skip(label, "label with no text")
            return []
        return [kind(label, blocks)] if label else list(blocks)

    def _line(self, node: Node) -> str:
        return place_notes(without_citations(one_line(self.inline.inside(node)), self.inline.cite))

    def _paragraphs(self, run: list[Node]) -> list[BlockNode]:
        texts = paragraphs(self.inline.text(run)) if run else []
        texts = [place_notes(without_citations(text, self.inline.cite)) for text in texts]
        if not any(texts := [self.gaps.known(text) for text in texts if text]):
            return []
        if not (self.depth or texts[-1].endswith((".", "!", "?")) or self._leads_in()) and _is_only_links(run):
            self.inline.skip(" ".join(texts), "navigation")
            return []
        blocks = [Code(tex[1], "math") if (tex := _DISPLAY.fullmatch(t)) else Paragraph(t) for t in texts if t]
        self.last = blocks[-1]
        return [*blocks]

    def _leads_in(self) -> bool:
        return isinstance(self.last, Paragraph) and self.last.text.endswith((":", "："))

    def _item(self, node: Node) -> Item:
        if self.depth >= MAX_LIST_DEPTH:
            raise InputError(f"has lists nested more than {MAX_LIST_DEPTH} deep. Flatten them.")
        self.depth, self.gaps.lost = self.depth + 1, ""
        blocks = self.inside(node) if node.tag not in ("ul", "ol") else self._list(node)
        self.depth -= 1
        return tuple(blocks)

    def _items(self, node: Node) -> Iterator[tuple[Node, Item]]:
        for child in node.iter(include_text=True):
            if not (child.is_empty_text_node or self.inline.leaves_out(child)):
                yield child, tuple(self._paragraphs([child])) if child.is_text_node else self._item(child)

    def _list(self, node: Node) -> list[BlockNode]:
        if not self.depth and self._is_navigation(node):
            self.inline.skip(node.text(separator=" "), "navigation")
            return []
        style = node.attrs.sget("type", "1") if node.tag == "ol" else ""
        step, first = (-1, sum(child.tag == "li" for child in node.iter())) if "reversed" in node.attrs else (1, 1)
        count = (start := number(node, "start", first)) - step
        items: list[Item] = []
        counts: list[int] = []
        for child, item in self._items(node):
            if child.tag != "li" and items:  # A sublist that stands beside its item.
                items[-1] += item
            elif item or has_unknown(child.text()):  # A step that is skipped keeps its number.
                count = number(child, "value", count + step) if child.tag == "li" else count + step
                counts += [count] * bool(item)
                items += [item] * bool(item)
        if not style or (style == "1" and counts == list(range(start, start + len(items)))):
            return [List(tuple(items), start if style else None)] if items else []
        # Other clauses refer to these by their letters or numbers.
        marked = tuple(_prefixed(marker(style, n), item) for n, item in zip(counts, items, strict=True))
        return [List(marked)] if marked else []

    def _is_navigation(self, node: Node) -> bool:
        """Links are content where a sentence or a heading introduces them, unless they only lead down the page."""
        if not node.css_first("a") or not _is_only_links([node]) or self._leads_in():
            return False
        is_unexplained = self.last is None or (isinstance(self.last, Heading) and is_appendix(self.last.text))
        return is_unexplained or all(link.attrs.sget("href").startswith("#") for link in node.css("a"))

    def _definitions(self, node: Node) -> list[BlockNode]:
        for group in [child for child in node.iter() if child.tag == "div"]:
            group.unwrap()
        found = []
        for terms, parts in groups.entries(child for child in node.iter() if not self.inline.leaves_out(child)):
            name = ", ".join(filter(None, map(self._term, terms)))
            if has_unknown(name):
                self.gaps.skip(" ".join([name, *map(all_text, parts)]))
            elif (blocks := [block for part in parts for block in self._item(part)]) or not parts or "`" in name:
                found.append(groups.definition(name, blocks))
            else:
                self.inline.skip(name, "label with no text")
        return groups.tidied(found)

    def _term(self, term: Node) -> str:
        text = self._line(term).rstrip(":")
        return f"`{text.replace('`', '')}`" if "sig" in term.attrs.sget("class").split() else text

    def _table(self, node: Node) -> list[BlockNode]:
        captions = [self.gaps.blanked(self._line(child)) for child in node.iter() if child.tag == "caption"]
        rows, headed = grid_of(node, self._line, self.inline.leaves_out)
        return [
            *map(Paragraph, filter(None, captions)),
            *table_of(self.gaps.known_rows(rows, int(headed or 0)), headed=headed),
        ]


def _prefixed(prefix: str, item: Item) -> Item:
    if isinstance(first := item[0], Paragraph):
        return (replace(first, text=f"{prefix} {first.text}"), *item[1:])
    return (Paragraph(prefix), *item)


def _preformatted(node: Node) -> list[BlockNode]:
    for line_break in node.css("br"):
        line_break.replace_with("\n")
    for line_number in node.css(".linenos, .lineno"):
        line_number.replace_with("")
    text, code = as_written(node.text()).strip("\n"), node.css_first("code")
    if not code and is_prose(text):
        return read_html(plain_to_html(text)).blocks
    language = re.search(r"language-([\w+#-]*)|sourceCode (\w+)", (code or node).attrs.sget("class"))
    return [Code(text, language[1] or language[2] or "" if language else "")] if text.strip() else []


def _is_only_links(nodes: list[Node]) -> bool:
    has_link = False
    while nodes:
        if any(node.is_text_node and any(map(str.isalnum, node.text_content or "")) for node in nodes):
            return False
        has_link = has_link or any(node.tag == "a" and "href" in node.attrs for node in nodes)
        unlinked = (node for node in nodes if node.is_element_node and not (node.tag == "a" and "href" in node.attrs))
        nodes = [child for node in unlinked for child in node.iter(include_text=True)]
    return has_link
