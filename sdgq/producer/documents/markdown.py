"""Markdown and plain text, as blocks."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.token import Token

from sdgq.errors import InputError
from sdgq.producer.documents.directives import split_front_matter, unwrap_directives
from sdgq.producer.documents.html import fragment_to_markdown
from sdgq.producer.documents.inline import is_only_links, literal_star, plain_text
from sdgq.producer.documents.tables import table_of
from sdgq.text.blocks import Block, Code, Document, Heading, Item, List, Paragraph

MAX_NESTING = 64
_UNWRAPPED_LINE = 200


def _parser(*disabled: str) -> MarkdownIt:
    parser = MarkdownIt("js-default", {"html": True}).disable(["strikethrough", *disabled])
    parser.inline.ruler.before("emphasis", "literal_star", literal_star)
    # Inline text is parsed a block at a time, since a whole book's tokens would slow the garbage collector.
    parser.core.ruler.disable(["inline", "text_join"])
    return parser


_MARKDOWN = _parser()
_CONVERTED = _parser("html_block", "code")
_TEXT = _parser("html_block", "code", "escape", "reference")


def read_markdown(text: str) -> Document:
    title, body = split_front_matter(text)
    skipped: Counter[str] = Counter()
    return Document(_Reader(unwrap_directives(body), _MARKDOWN, skipped).blocks(), title, skipped)


def read_converted(markdown: str, title: str = "") -> Document:
    """Markdown that was made from HTML, and so has no directives and no HTML blocks."""
    skipped: Counter[str] = Counter()
    return Document(_Reader(markdown, _CONVERTED, skipped).blocks(), title, skipped)


def read_plain(text: str) -> Document:
    """Text borrows Markdown's lists and headings, but its indents and backslashes mean nothing."""
    # A line too long to have been wrapped is a paragraph, with or without a blank line after it.
    lines = (f"{line}\n" if len(line) > _UNWRAPPED_LINE and "|" not in line else line for line in text.splitlines())
    skipped: Counter[str] = Counter()
    return Document(_Reader("\n".join(lines), _TEXT, skipped).blocks(), "", skipped)


class _Reader:
    """Walks markdown-it's flat token stream. Each method consumes the tokens of what it returns."""

    def __init__(self, text: str, parser: MarkdownIt, skipped: Counter[str]) -> None:
        self.parser = parser
        self.skipped = skipped
        self.lines = re.split(r"\r\n?|\n", text)
        self.references: dict[str, Any] = {}
        self.tokens = iter(parser.parse(text, self.references))
        self.prose = 0
        """How many blocks so far were more than links."""

    def blocks(self) -> list[Block]:
        return [block for token in self.tokens for block in self._block(token, in_list=False)]

    def _inline(self, text: str) -> list[Token]:
        return self.parser.inline.parse(text, self.parser, self.references, [])

    def _inside(self, opening: Token) -> Iterator[Token]:
        return takewhile(lambda token: token.level > opening.level, self.tokens)

    def _block(self, token: Token, in_list: bool) -> list[Block]:
        if token.level > MAX_NESTING:
            raise InputError(f"has lists or quotes nested more than {MAX_NESTING // 2} deep. Flatten them.")
        self.prose += token.type in ("fence", "code_block", "table_open", "html_block")
        match token.type:
            case "heading_open" if not in_list:
                text = plain_text(self._inline(next(self.tokens).content))
                return [Heading(text, int(token.tag[1]))] if text else []
            case "inline":
                return self._paragraph(self._inline(token.content), in_list)
            case "fence" | "code_block" if token.content.strip():
                language = re.match(r"[\w+#-]*", token.info.strip())
                return [Code(token.content.strip("\n"), language[0] if language else "")]
            case "bullet_list_open" | "ordered_list_open":
                return self._list(token, in_list)
            case "table_open":
                return table_of([self._row(row) for row in self._inside(token) if row.type == "tr_open"])
            case "html_block":
                blocks = _Reader(fragment_to_markdown(token.content), _CONVERTED, self.skipped).blocks()
                return [Paragraph(b.text) if in_list and isinstance(b, Heading) else b for b in blocks]
        return []

    def _paragraph(self, inline: list[Token], in_list: bool) -> list[Block]:
        text = plain_text(inline)
        if not is_only_links(inline):
            self.prose += bool(text)
        elif not in_list:
            self.skipped["navigation"] += 1
            return []
        return [Paragraph(text)] if text else []

    def _list(self, opening: Token, in_list: bool) -> list[Block]:
        prose_before = self.prose
        items = tuple(filter(None, [self._item(token) for token in self._inside(opening)]))
        # Links under an item of prose are its content, so only a whole list can be navigation.
        if items and self.prose == prose_before and not in_list:
            self.skipped["navigation"] += 1
            return []
        start = int(opening.attrs.get("start", 1)) if opening.type == "ordered_list_open" else None
        return [List(items, start)] if items else []

    def _item(self, opening: Token) -> Item:
        return tuple(block for token in self._inside(opening) for block in self._block(token, in_list=True))

    def _row(self, opening: Token) -> list[str]:
        cells = [token.content for token in self._inside(opening) if token.type == "inline"]
        # The parser drops the cells beyond the header's width, as under a one-cell title row.
        line = self.lines[opening.map[0]] if opening.map else ""
        written = escapedSplit(line.strip(" \t>").removeprefix("|").removesuffix("|"))
        return [plain_text(self._inline(cell)) for cell in cells + written[len(cells) :]]
