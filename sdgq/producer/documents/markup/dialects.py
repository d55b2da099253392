"""What MyST, MkDocs, MDX, Hugo and Jekyll add to Markdown, rewritten as plain Markdown and HTML.

One scan finds each construct in turn. Code is one of them, so that nothing in it is taken for another.
"""

import re

import pyromark

from sdgq.producer.documents.markup import containers, mdx, templates
from sdgq.producer.documents.markup.directives import Html, skipped
from sdgq.producer.documents.markup.includes import SourceFile
from sdgq.producer.documents.markup.scanning import (
    CODE_SPAN,
    FENCE,
    MARGIN,
    Found,
    Handler,
    Included,
    Scope,
    before,
    end_of_fence,
    icon,
    is_alone,
)
from sdgq.producer.documents.markup.sites import under, yaml_values

_START = re.compile(
    r"[`{<\\$%]|~~~|:::|///|!!!|\?\?\?|===|--8<|(?<=> )[A-Z]{3,}: |\*\["
    r"|\[(?:!|TOC|//|comment|[^][]+\]\[)|:[fmoprst]|^[(ie]",
    re.MULTILINE,
)
_MATH = r"\$\$[^$]+\$\$|\$[^\s${][^$\n]*(?<!\s)\$(?!\d)|\\\(.*?\\\)"
_ATTRIBUTES = r"""\{:? *(?:(?:(?:[#.]|data-)[a-zA-Z][\w.:-]*+(?!=)|[\w-]+=(?:"[^"\n]*"|'[^'\n]*'|[^\s{}]+)) *)++\}"""
_MYST = re.compile(r"[`:]{3}\{[a-z][\w:-]+\}|\{\w+\}`|^\([\w.-]+\)=$", re.MULTILINE)
_OWN_TAG = rb'<div class="(?:admonition|qualified)|<div><pre><code'
_MDX_BLOCK = re.compile(r"(?ms)^[ \t]*(`{3,})mdx-code-block\n(.*?)^[ \t]*\1$")


def _as_it_is(found: re.Match[str], scope: Scope) -> Found:
    return found[0], found.end()


def _comment(found: re.Match[str], scope: Scope) -> Found:
    is_term = re.compile(r"\s*\n: ").match(found.string, found.end())
    if is_alone(found) and _opens_paragraph(found) and not is_term:
        return [skipped(found[1], "comment")], found.end()
    return skipped(found[1], "comment", "span"), found.end()


def _percent_comment(found: re.Match[str], scope: Scope) -> Found:
    is_comment = scope.is_myst or (_opens_paragraph(found) and re.match(r" [A-Z]", found[1]) and not before(found))
    return _comment(found, scope) if is_comment else None


def _opens_paragraph(found: re.Match[str]) -> bool:
    start = found.start() - len(before(found))
    return not found.string[found.string.rfind("\n", 0, max(0, start - 1)) + 1 : start].strip()


def _attributes(found: re.Match[str], scope: Scope) -> Found:
    """They follow a link or the like, end a heading or have their own line. Other braces are text."""
    line = before(found)
    is_markup = line.endswith((")", "]", "`", "*", "_", ":")) or line.startswith("#") or is_alone(found)
    return ("", found.end()) if is_markup else None


def _icon(found: re.Match[str], scope: Scope) -> Found:
    return icon(found, found.end(), found[1])


def _reference(found: re.Match[str], scope: Scope) -> Found:
    """A link to an object of the code, whose address MkDocs finds only when the site is built."""
    return Included(found[1] or found[2], scope), found.end()


_BLOCKS: dict[str, Handler] = {
    **containers.BLOCKS,
    **mdx.BLOCKS,
    r"%(.*(?:\n[ \t]*%.*)*)": _percent_comment,
    r"\[(?://|comment)\]: (?:#|<>) (.*)": _comment,
}
_INLINE: dict[str, Handler] = {
    rf"{CODE_SPAN}|`+|{_MATH}|\\.|<(?P<tag>pre|script|style)\b(?s:.*?)</(?P=tag)>": _as_it_is,
    r"(?s)<!--(.*?)-->": _comment,
    r"(?s)\{\s*/\*(.*?)\*/\s*\}": _comment,
    r"(?s)\{#-?\s(.*?)#\}": _comment,
    _ATTRIBUTES: _attributes,
    r":(?:material|octicons|fontawesome|simple)-([\w-]+):(?:\{[^{}]*\})?": _icon,
    r"(?<![\w\]!])\[(?:([^][]+)\]\[\w+\.[\w.-]+|(`[^][]+`)\]\[[\w .-]*)\]": _reference,
    **templates.INLINE,
    **mdx.INLINE,
}
_ANYWHERE = [(re.compile(pattern, re.MULTILINE), rule) for pattern, rule in _INLINE.items()]
_AT_MARGIN = [(re.compile(pattern, re.MULTILINE), rule) for pattern, rule in _BLOCKS.items()] + _ANYWHERE


def to_plain_markdown(text: str, file: SourceFile, front_matter: str = "") -> str:
    is_mdx = file.name.lower().endswith(".mdx") or _has_statement(text)
    scope = Scope(file, front_matter, is_mdx, bool(_MYST.search(text)))
    if not is_mdx:
        plain = _expanded(text, scope)
        # MkDocs allows deeper indents than CommonMark, which would show our own tags as code.
        return _unindented(plain, _OWN_TAG) if "    <d" in plain and plain != text else plain
    if "frontMatter." in text:
        scope.names.update(under("", yaml_values(front_matter), "frontMatter."))
    # Such a fence hides markup from other tools, and may open what a later one closes.
    plain = _expanded(_MDX_BLOCK.sub(r"\2", text), scope)
    return _unindented(plain.expandtabs(4), b"")  # MDX has no indented code.


def _unindented(text: str, holding: bytes) -> str:
    """Makes text again of the indented code that matches a pattern."""
    while "    " in text:
        data = text.encode()
        events = pyromark.events_with_range(text, options=pyromark.Options.ENABLE_DEFINITION_LIST)
        for place in reversed([place for event, place in events if event == {"Start": {"CodeBlock": "Indented"}}]):
            start, end = data.rfind(b"\n", 0, place["start"]) + 1, place["end"]
            if re.search(holding, data[start:end]):
                data = data[:start] + re.sub(rb"(?m)^    ", b"", data[start:end]) + data[end:]
        if data.decode() == text:
            break
        text = data.decode()
    return text


def _has_statement(text: str) -> bool:
    """Docusaurus reads .md as MDX too."""
    marks, start = re.compile(rf"^[ \t>]*{FENCE}|^(?:{mdx.STATEMENT})", re.MULTILINE), 0
    while any(word in text for word in ("import ", "export ", "mdx-code")) and (found := marks.search(text, start)):
        if not found[1] or found[2] == "mdx-code-block":
            return True
        start = end_of_fence(found, found[1], Scope(SourceFile())).end()
    return False


def _expanded(text: str, scope: Scope) -> str:
    parts, done, start = list[str](), 0, 0
    while mark := _START.search(text, start):
        start, line = mark.start() + 1, before(mark)
        for pattern, rule in _AT_MARGIN if MARGIN.fullmatch(line) else _ANYWHERE:
            if (found := pattern.match(text, mark.start())) and (result := rule(found, scope)):
                margin = re.sub(r"[^\t>]", " ", opening[0]) if (opening := MARGIN.match(line)) else ""
                parts += [text[done : mark.start()], _written(result[0], margin, scope)]
                done = start = result[1]
                break
    return "".join(parts) + text[done:]


def _written(result: str | Included | list[str], margin: str, scope: Scope) -> str:
    if isinstance(result, str):
        return result
    if isinstance(result, Included):
        return _expanded(result.text, result.scope).replace("\n", f"\n{margin}")
    pieces = (piece if isinstance(piece, Html) else _expanded(piece, scope) for piece in result if piece.strip())
    return "".join(f"{piece}\n\n" for piece in pieces).replace("\n", f"\n{margin}")
