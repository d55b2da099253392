"""A Markdown paragraph's inline tokens, as one line of plain text."""

import re
from collections.abc import Iterator
from itertools import takewhile

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from sdgq.producer.documents.prose import one_line, subscript, superscript, without_citations

# Any other tag is more likely a placeholder such as <name>, which is part of the sentence.
_HTML_TAG = re.compile(
    r"</?(a|abbr|b|big|br|center|cite|code|del|details|div|em|font|i|img|ins|kbd|li|mark|ol|p|q|s|samp|small"
    r"|span|strong|sub|summary|sup|td|th|tr|tt|u|ul|var|wbr)(?=[\s/>])|<[!?]",
    re.IGNORECASE,
)
_TEXT_TOKENS = ("text", "text_special", "code_inline")
_BREAKING_TAGS = ("br", "div", "li", "p", "td", "th")
_SCRIPTS = {"sup": superscript, "sub": subscript}
_TEMPLATE_TAG = re.compile(r"\{\{[<%][^{}]*[>%]\}\}|\{%[^{}]*%\}|\{[#:] ?[\w.#-][^{}]*\}$|^\[\^[^\]]+\]:|^\[![A-Z]+\]")
_STARS_IN_NUMBER = re.compile(r"(?<=\d)\*{1,2}(?=\d)")
_ROLE = re.compile(r"\{[\w:-]+\}$")
_LINKED_CITATION = re.compile(r"\[\w{1,3}\]|[¶#§↩↑^]")


def literal_star(state: StateInline, silent: bool) -> bool:
    """A parser rule. In `2*3*4` the stars are signs, and reading them as emphasis would make 234."""
    if not (stars := _STARS_IN_NUMBER.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += stars[0]
    state.pos = stars.end()
    return True


def plain_text(inline: list[Token]) -> str:
    return without_citations(one_line(_text(iter(inline))))


def is_only_links(inline: list[Token]) -> bool:
    depth = links = 0
    for token in inline:
        depth += (token.type == "link_open") - (token.type == "link_close")
        links += token.type == "link_open"
        if not depth and token.type in _TEXT_TOKENS and any(map(str.isalnum, token.content)):
            return False
    return links > 0


def _text(tokens: Iterator[Token]) -> str:
    parts = [""]
    for token in tokens:
        if token.type == "code_inline":
            parts[-1] = _ROLE.sub("", parts[-1])
        if part := _part(token, tokens, before=parts[-1]):
            parts.append(part)
    return "".join(parts)


def _part(token: Token, rest: Iterator[Token], before: str) -> str:
    match token.type:
        case "text" | "text_special":
            return _TEMPLATE_TAG.sub("", token.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            pad = " " if "`" in token.content else ""
            return f"{token.markup}{pad}{token.content}{pad}{token.markup}"
        case "link_open":
            label = _text(takewhile(lambda inner: inner.type != "link_close", rest))
            is_footnote = label.isdigit() and str(token.attrs["href"]).startswith("#")
            return "" if is_footnote or _LINKED_CITATION.fullmatch(label) else label
        case "html_inline":
            return _html(token.content, rest, before)
    return ""


def _html(tag: str, rest: Iterator[Token], before: str) -> str:
    known = _HTML_TAG.match(tag)
    if not known:
        return tag
    name = (known[1] or "").lower()
    if name in _SCRIPTS and not tag.startswith("</"):
        return _SCRIPTS[name](_raised_text(rest, name), before)
    if name == "code":
        return "`"
    return " " if name in _BREAKING_TAGS else ""


def _raised_text(tokens: Iterator[Token], name: str) -> str:
    """What stands before the closing tag. A raised link is a footnote mark, so it gives nothing."""
    inside = list(takewhile(lambda token: token.content.lower() != f"</{name}>", tokens))
    text = "".join(token.content for token in inside if token.type in _TEXT_TOKENS)
    linked = any(token.type == "link_open" or token.content.startswith("<a ") for token in inside)
    return "" if linked and len(text) < 8 else text
