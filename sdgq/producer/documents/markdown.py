"""Markdown and plain text, as HTML. What the parser would change or drop is hidden from it first."""

import re
import textwrap

import pyromark
from pyromark import Options

_PLAIN = Options.ENABLE_TABLES
_MARKDOWN = (
    _PLAIN
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_MATH
    | Options.ENABLE_DEFINITION_LIST
)
# A noncharacter stands in for each. It comes back in code as in prose, so there is no need to tell them apart.
_SIGNS = {"*": "\ufde0", "_": "\ufde1", "\\": "\ufde2", "<": "\ufde3", "[": "\ufde4", "&": "\ufde5"}
_HIDE = str.maketrans(_SIGNS)

_TIMES = re.compile(r"\*(?<=[\w)]\*)(?:(?<=[\d)]\*)\*?(?=[\d(])|(?=\w+\*\w))|\*(?<=[a-zA-Z]\*)(?=\d)")
_IN_PATH = re.compile(r"\*(?<=/\*)\*?(?=/|\.\w)|__(?<!\w__)[a-z]\w*?__(?=\.\w|\()")
_TEX = re.compile(r"\\\([^\n]{0,300}?\\\)|\\\[(?=[^\]\n]*[\\^=][^\]])[^\n]{1,500}?\\\]|(?m:^\\\[$[^`]{1,900}?^\\\]$)")
_TAG = re.compile(r"<(?<!\]\(<)(?<!\]: <)(?<!\\<)(?!(?:input|source) \w+=)([a-zA-Z][\w-]*)(?=[\s/>])")
_CLOSING_TAG = re.compile(r"</([\w-]+)")
_NEED_NO_CLOSING = {"br", "hr", "img", "wbr", "col", "p", "li", "tr", "td", "th", "a", "div"}
_TABLE = re.compile(r"^(.*\|.*)\n([ \t>]*\|?(?: *:?-+:? *\|)+(?: *:?-+:?)?) *\n((?:.*\|.*(?:\n|$))+)", re.MULTILINE)
_BORDER = re.compile(r"(?<!\\)\|")
_FENCED = re.compile(r"(^ *```.*?^ *```)", re.MULTILINE | re.DOTALL)
_UNWRAPPED_LINE = 200


def markdown_to_html(text: str) -> str:
    # An unclosed tag is a placeholder such as <name>, and a part of its sentence.
    real = {name.lower() for name in _CLOSING_TAG.findall(text)} | _NEED_NO_CLOSING
    text = _TAG.sub(lambda tag: tag[0] if tag[1].lower() in real else _hidden(tag), text)
    return _html(_TEX.sub(_formula, text) if "\\" in text else text, _MARKDOWN)


def plain_to_html(text: str) -> str:
    """Text borrows Markdown's lists, headings and tables, but its indents and backslashes mean nothing."""
    parts = _FENCED.split(re.sub(r"[\\<\[&]", _hidden, text))
    parts[::2] = ("\n\n".join(map(_plain_block, re.split(r"\n\s*\n", part))) + "\n" for part in parts[::2])
    return _html("".join(parts), _PLAIN)


def _plain_block(block: str) -> str:
    """Lines end in a hard break, which the reader weighs. One too long to have been wrapped is a paragraph."""
    lines = textwrap.dedent(block).lstrip(" \t").split("\n")
    return "".join(line + ("\n\n" if len(line) > _UNWRAPPED_LINE and "|" not in line else "  \n") for line in lines)


def _html(text: str, options: Options) -> str:
    if "\xa0" in text:  # After a heading's or an item's marker, it would make that a part of the text.
        text = re.sub(r"(?m)^([ \t]*(?:#+|[-*+>]|\d+[.)]))\xa0", r"\1 ", text)
    text = _TIMES.sub(_hidden, text)  # In 2*3*4 they are signs, and emphasis would make it 234.
    text = _IN_PATH.sub(_hidden, text)  # So they are in logs/*/*.txt and in __init__.py.
    if "-|" in text or "- |" in text or ":|" in text or ": |" in text:
        text = _TABLE.sub(_widened, text)
    html = pyromark.html(text, options=options)
    for sign, stand_in in _SIGNS.items():
        html = html.replace(stand_in, {"<": "&lt;", "&": "&amp;"}.get(sign, sign))
    return html


def _hidden(found: re.Match[str]) -> str:
    return found[0].translate(_HIDE)


def _formula(found: re.Match[str]) -> str:
    """Brackets are often escaped for no reason, so they count as TeX only with mathematics in them."""
    return _hidden(found) if re.search(r"\\(?![][])|[\^_=*]", found[0][2:-2]) else found[0]


def _widened(table: re.Match[str]) -> str:
    """The parser drops the cells beyond the header's width, as under a one-cell title row."""

    def cells(line: str) -> list[str]:
        return _BORDER.split(line.strip(" \t>").removeprefix("|").removesuffix("|"))

    header, rule, rows = table.groups()
    width = max(len(cells(line)) for line in [header, *rows.splitlines()])
    if width == len(cells(header)) == len(cells(rule)) or len(cells(header)) != len(cells(rule)):
        return table[0]
    margin = header[: len(header) - len(header.lstrip(" \t>"))]
    padded = cells(header) + [" "] * (width - len(cells(header)))
    return f"{margin}|{'|'.join(padded)}|\n{margin}|{'-|' * width}\n{rows}"
