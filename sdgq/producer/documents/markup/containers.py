"""Markdown's blocks that hold others: MyST's and Docusaurus's fences, MkDocs's indents and GitHub's alerts."""

import re
from dataclasses import replace
from inspect import cleandoc
from itertools import chain

from sdgq.producer.documents.groups import ADMONITIONS
from sdgq.producer.documents.markup.directives import (
    Directive,
    Html,
    Pieces,
    as_text,
    code,
    pieces_of,
    skipped,
    split_options,
    wrapped,
)
from sdgq.producer.documents.markup.scanning import (
    FENCE,
    Found,
    Handler,
    Included,
    Scope,
    before,
    body_of,
    closer,
    end_of_fence,
    included,
)

_SNIPPET = r"""-+8<-+ +["'](.+)["'][ \t]*$|\{!>? *(\S+?) *!\}$|\{\* *(\S+).*\*\}$"""
_FIELD = r":((?:param|type|raises?) [^:\n]+|returns?|rtype): +"
_CODE_TITLE = re.compile(r"""\b(?:title|filename)=["'](.+?)["']|^\w+ +\[(.+)\]""")
_CODE_OPTIONS = re.compile(
    r"""[\w-]+=(?:"[^"]*"|'[^']*'|\{[^}]*\}|\S+)|\{[^}]*\}"""
    r"|\b(?:lines|wrap|expandable|showLineNumbers|twoslash|tab|live|noInline|npm2yarn|copy)\b"
)
_CONTAINER = re.compile(
    r"\{(?P<myst>[\w:-]+)\}|\{[^.}]*\.(?:callout-)?(?P<pandoc>[\w-]+)[^}]*\}|(?P<plain>[\w.:-]+)|\{[^}]*\}"
)


def _fence(opening: re.Match[str], scope: Scope) -> Found:
    closing, info = end_of_fence(opening, opening[1], scope), opening[2].strip()
    body, end = opening.string[opening.end() : closing.start()], closing.end()
    if found := re.match(r"\{([\w:-]+)\}(.*)", info):
        return _myst(found[1], found[2], body_of(opening, body), scope), end
    titled = _CODE_TITLE.search(info)
    if not closing[0] and before(opening):  # It ends with its item or its quote.
        return opening[0], opening.end()
    if closing[0] and not (titled or scope.is_mdx or re.search(_SNIPPET, body, re.MULTILINE)):
        return opening.string[opening.start() : end], end
    language, _, rest = ("" if re.match(r"\w+=", info) else info).lstrip("{ .").partition(" ")
    title = titled[1] or titled[2] if titled else _CODE_OPTIONS.sub("", rest).strip() if scope.is_mdx else ""
    missing: Pieces = []

    def snippet(found: re.Match[str]) -> str:
        text = _snippet_text(found, scope)
        missing.extend([] if text else [skipped(found[0], "included file")])
        return text.text.strip("\n").replace("\n", "\n" + before(found)) if text else ""

    body = re.sub(f"(?<![^ \n])(?:{_SNIPPET})", snippet, body_of(opening, body), flags=re.MULTILINE)
    return [*code(body, language, as_text(title)), *missing], end


def _myst(name: str, argument: str, body: str, scope: Scope) -> Included | Pieces:
    if name == "eval-rst":
        from sdgq.producer.documents.markup.rst import rst_to_html  # Docutils is slow to load.

        return wrapped("div", Html(f"<div>{rst_to_html(body, scope.file).replace(chr(10), '&#10;')}</div>"))
    options, body = split_options(body)
    argument = argument.strip()
    if name == "include" and not options.keys() & {"literal", "code"}:
        return included(scope.file.include_part(argument, options), argument, scope)
    if name in ADMONITIONS and re.match("[a-z]", body):  # A sentence that starts on the directive's line.
        argument, body = "", f"{argument}\n{body}"
    return pieces_of(Directive("literalinclude" if name == "include" else name, argument, body, options), scope.file)


def _colons(opening: re.Match[str], scope: Scope) -> Found:
    """`:::note[Title]`, `:::{note}`, `::: {.note}` and `/// note | Title`."""
    text, sign, kind = opening.string, opening[1][0], _CONTAINER.match(opening[2])
    if not kind:
        return None
    opens, closes = rf"^[ \t>]*{sign}{{3,}}(?= *(?:\{{|[\w-]++(?!\.)))", rf"{sign}{{3,}}[ \t]*$"
    may_close = "." not in (kind["plain"] or "") and re.compile(rf"{sign * 3}[ \t]*$", re.M).search(
        text, opening.start(2)
    )
    closing = closer(text, opening.start(2), opens, closes, scope) if may_close else None
    if not closing and sign == "/":
        return None
    if not closing and opening[0][3] == " ":  # So mkdocstrings names what it is to document.
        end = _end_of_indent(opening)
        return [skipped(text[opening.start(2) : end], "made from code")], end
    closing = closing or re.compile(r"^(?=#|:::)|\Z", re.MULTILINE).search(text, opening.end())
    assert closing
    argument, _, body = text[opening.start(2) + kind.end() : closing.start()].partition("\n")
    if kind["myst"]:
        return _myst(kind["myst"], argument, body_of(opening, body), scope), closing.end()
    options = dict(re.findall(r'([\w-]+)="([^"]*)"', opening[2]))
    if sign == "/" and (found := re.match(r"(?: +[\w-]+:.*\n)+", body := body_of(opening, body))):
        options, body = dict(re.findall(r"([\w-]+): *(.*)", found[0])), body[found.end() :]
    title = re.sub(r'^\| *|^\[(.*)\]$|^"(.*)"$', r"\1\2", re.sub(r"\{[.#\w][^{}]*\}$", "", argument.strip()))
    name = (kind["plain"] or kind["pandoc"] or "div").lower()
    return pieces_of(Directive(name, title, body_of(opening, body), options), scope.file), closing.end()


def _end_of_indent(opening: re.Match[str]) -> int:
    margin = re.sub(r"[^\t>]", " ", before(opening))
    lines = re.compile(rf"(?:(?:\n[ \t>]*(?=\n))*\n{margin}[ \t]+\S.*)*").match(opening.string, opening.end())
    return lines.end() if lines else opening.end()


def _indented(opening: re.Match[str], scope: Scope) -> Found:
    """`!!! note "Title"` and `=== "Tab"`."""
    end, kind = _end_of_indent(opening), (opening["kind"] or "").lower()
    title = re.sub(r'^(?:(?:inline|end)\b *)+|^[\w -]*"(.*)"$', r"\1", opening["title"].strip()).strip('"')
    name = kind if kind in ADMONITIONS else "admonition" if kind else "tab"
    body = body_of(opening, opening.string[opening.end() : end])
    return pieces_of(Directive(name, title or kind.capitalize() * (name == "admonition"), body), scope.file), end


def _alert(opening: re.Match[str], scope: Scope) -> Found:
    if ">" not in (margin := before(opening)):
        return None
    lines = re.compile(rf"(?:\n(?:[ \t]*>){{{margin.count('>')}}}.*|\n\w.*)*").match(opening.string, opening.end())
    assert lines
    options = {"class": opening[1].lower()}
    return pieces_of(Directive("admonition", opening[2], body_of(opening, lines[0]), options), scope.file), lines.end()


def _fields(opening: re.Match[str], scope: Scope) -> Found:
    """`:param name: text`, as under a function's signature."""
    _, *parts = re.split(f"(?m)^[ \t]*{_FIELD}", opening[0])
    fields = (
        wrapped("dt", name) + wrapped("dd", cleandoc(text)) for name, text in zip(parts[::2], parts[1::2], strict=True)
    )
    return wrapped("dl", *chain(*fields)), opening.end()


def _snippet_text(found: re.Match[str], scope: Scope) -> Included | None:
    """A path may end in `:section`, or in `:first:last` lines."""
    target, *part = (found[1] or found[2] or found[3]).split(":")
    options = {"lines": "-".join([*part, ""][:2])} if part else {}
    if part and part[0][:1].isalpha():
        options = {"start-after": f"[start:{part[0]}]", "end-before": f"[end:{part[0]}]"}
    file = scope.file.include_part(target, options, search=True)
    return Included(file[1], replace(scope, file=file[0])) if file else None


def _snippet(found: re.Match[str], scope: Scope) -> Found:
    if not (text := _snippet_text(found, scope)):
        return [skipped(found[0], "included file")], found.end()
    if text.scope.file.name.endswith((".md", ".markdown", ".txt", ".html")):
        return included((text.scope.file, text.text), "", scope), found.end()
    return code(text.text, text.scope.file.name.rpartition(".")[2]), found.end()


def _snippets(found: re.Match[str], scope: Scope) -> Found:
    return [f'--8<-- "{line.strip()}"' for line in found[1].splitlines() if line.strip()], found.end()


def _abbreviation(found: re.Match[str], scope: Scope) -> Found:
    return wrapped("dl", *wrapped("dt", found[1]), *wrapped("dd", found[2])), found.end()


def _formula(found: re.Match[str], scope: Scope) -> Found:
    return code(found[0], "math"), found.end()


def _markup(found: re.Match[str], scope: Scope) -> Found:
    return [skipped(found[0], "markup")], found.end()


BLOCKS: dict[str, Handler] = {
    FENCE: _fence,
    r"(:{3,}|/{3,}) *(\S.*)": _colons,
    r'(?:(?:!!!|\?\?\?\+?) *(?P<kind>[\w-]+)|===[+!]* +(?="))(?P<title>.*)': _indented,
    r"\[!(\w+)\][+-]? *(.*)": _alert,
    r"([A-Z]{3,}): \*\*(.+)\*\*$": _alert,  # MkDocs's callouts.
    rf"{_FIELD}.*(?:\n(?:[ \t]+\S.*|{_FIELD}.*))*": _fields,
    r"\\begin\{(\w+\*?)\}(?:.|\n(?!\n))*?\\end\{\1\}": _formula,
    r"\*\[(.+?)\]: +(.+)": _abbreviation,
    _SNIPPET: _snippet,
    r"--8<--\n((?:.*\n)+?)[ \t]*--8<--$": _snippets,
    r"(?:\([\w.:/ -]+\)=|\[TOC\]|:{3,}|--8<-- \[.*\])[ \t]*$": _markup,
}
