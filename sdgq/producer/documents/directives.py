"""Unwraps what site generators add to Markdown: front matter, admonitions, tabs and template tags."""

import html
import re
from dataclasses import dataclass, field

_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+)[ \t]*\n(\s*[\w\"#-]+[ \t]*[:= ].*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)
_TITLE = re.compile(r"^title[ \t]*[:=][ \t]*[\"']?(\w.*?)[\"']?$", re.MULTILINE)

_FENCE = re.compile(r"(?:[-*+] +|\d+[.)] +)?(`{3,}(?!.*`)|~{3,})(?:\{([\w:-]+)\})?(.*)")
_COLONS = re.compile(r":{3,} *(?:\{[^}]*\}|[\w-]+)?(?:\{[^}]*\})? *\[?(.*?)\]?:*")
_COLON_CODE = re.compile(r"(:{3,})\{(?:code|code-block|code-cell)\}(.*)")
_INDENTING = re.compile(r'(?:!!!|\?\?\?\+?) +[\w -]+?(?: +"(.*)")?|===\+? +"(.*)"')
_WARNING = re.compile(r"""(?i)(?:[:!?{<+ ]*|<\w+ type=["'])(warning|caution|danger|attention|important)\b""")
_OPTION = re.compile(r":[\w-]+:(?: .*)?")
_HIGHLIGHT = re.compile(r"\{[{%][<%]? *(?:/|end)?highlight\b *(\w*)[^{}]*\}\}?")
_TAG_LINE = re.compile(
    r"\{%[^{}]*%\}|\{\{[<%][^{}]*[>%]\}\}|</?[A-Z][a-z]\w*(?: [^<>]*)?/?>|\([\w.-]+\)=|\[TOC\]"
    r"|import .+ from ['\"].+['\"];?"
)
_TAB = re.compile(
    r"""(?:[:`]{3,} *\{(?:tab|tab-item|group-tab)\}|:{3,} *tab|===\+?) +"?(.+?)"?$"""
    r"""|(?:<Tab(?:Item)?|\{[{%][<%]? *tab)\b(?:.*?\b(?:label|title|name|header)=|[^"']*)["'](.*?)["'].*[>}]$"""
)
_END_OF_TAB = re.compile(r"</Tab(?:Item)?>|\{[{%][<%]? *(?:/|end)tab\b.*")
_MAY_BE_DIRECTIVE = re.compile(r"\n[ \t]*(?:[`~:!?=<{(\[]|import )")
_CODE_DIRECTIVE = re.compile(
    r"code|code-block|code-cell|sourcecode|literalinclude|math|mermaid|raw|eval-rst|toctree|bash|julia|python|r|sh|sql"
)


def split_front_matter(text: str) -> tuple[str, str, str]:
    """The title that the front matter gives, if any, all of it, and the text after it."""
    found = _FRONT_MATTER.match(text)
    if not found or not re.search(r"^[\w-]+ ?[:=]", found[2], re.MULTILINE) or "\n\n\n" in found[2]:
        return "", "", text
    title = _TITLE.search(found[2])
    return title[1] if title else "", found[2], text[found.end() :]


def unwrap_directives(text: str) -> str:
    """A tab becomes HTML's, so that its label stays with what is in it."""
    if not ("```" in text or _MAY_BE_DIRECTIVE.search(f"\n{text}")):
        return text
    return "\n".join(map(_Unwrapper().line, text.split("\n")))


def _titled(opening: str, title: str) -> str:
    """A warning keeps its label, by which it is later tied to what it warns of."""
    kind, title = _WARNING.match(opening), title.strip()
    if not kind or title.lower().startswith(kind[1].lower()):
        return title
    return f"{kind[1].capitalize()}: {title}".removesuffix(": ")


@dataclass
class _Unwrapper:
    code_fence: str = ""
    """What will close the code block that we are in."""
    wrappers: list[str] = field(default_factory=list)
    """The fences of the open ```{note} blocks."""
    indents: list[int] = field(default_factory=list)
    """Where the open `!!! note` blocks start. Each indents its content by four."""
    expects_options: bool = False
    tabs: list[tuple[str, int, str]] = field(default_factory=list)
    """Of each open tab: the fence that closes it, its indent, and its margin once unwrapped."""

    def line(self, line: str) -> str:
        content, in_code = line.strip(), self.code_fence
        unwrapped = self._unwrapped(line, content)
        if in_code or not content:
            return unwrapped
        indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        closing = self._close_tabs(content, indent) if self.tabs else ""
        if not (tab := _TAB.match(content)):
            return closing + unwrapped
        margin = " " * max(0, indent - 4 * sum(start < indent for start in self.indents))
        self.tabs.append((content[: len(content) - len(content.lstrip(":`="))], indent, margin))
        return f'{closing}\n{margin}<div role="tabpanel" aria-label="{html.escape(tab[1] or tab[2] or "")}">\n'

    def _close_tabs(self, content: str, indent: int) -> str:
        fence, start, margin = self.tabs[-1]
        by_indent = fence.startswith("=")
        if not (indent <= start if by_indent else content == fence if fence else _END_OF_TAB.fullmatch(content)):
            return ""
        self.tabs.pop()
        return f"\n{margin}</div>\n\n" + (self._close_tabs(content, indent) if by_indent and self.tabs else "")

    def _unwrapped(self, line: str, content: str) -> str:
        if not content:
            self.expects_options = False
            return ""
        if self.expects_options and _OPTION.fullmatch(content):
            return ""
        self.expects_options = False
        margin = line[: len(line) - len(line.lstrip())]
        indent = len(margin.expandtabs(4))
        while self.indents and indent < self.indents[-1] + 4 and not self.code_fence:
            self.indents.pop()
        if self.indents:
            margin = " " * max(0, indent - 4 * len(self.indents))
        if self.code_fence:
            return margin + self._code(content)
        replaced = self._fence(content)
        if replaced is not None:
            return margin + replaced
        title = self._wrapper_title(content, indent)
        return margin + line.lstrip() if title is None else f"\n{margin}{title}\n"

    def _code(self, content: str) -> str:
        if self.code_fence == "highlight":
            closes = bool(_HIGHLIGHT.fullmatch(content))
        else:
            closes = content.startswith(self.code_fence) and not content.strip(self.code_fence[0])
        if not closes:
            return content
        self.code_fence = ""
        return content if content[0] in "`~" else "```"

    def _fence(self, content: str) -> str | None:
        """What a line becomes if it opens code, or opens or closes a fenced directive."""
        if found := _HIGHLIGHT.fullmatch(content):
            self.code_fence = "highlight"
            return f"```{found[1]}"
        if found := _COLON_CODE.fullmatch(content):
            self.code_fence, self.expects_options = found[1], True
            return f"```{found[2].strip()}"
        if not (found := _FENCE.fullmatch(content)):
            return None
        fence, directive, argument = found.groups()
        if self.wrappers and content == self.wrappers[-1]:
            self.wrappers.pop()
            return ""
        self.expects_options = bool(directive)
        if directive and not _CODE_DIRECTIVE.fullmatch(directive):
            self.wrappers.append(fence)
            return (
                content[: found.start(1)]
                + _titled(directive, "" if directive in ("image", "figure") else argument)
                + "\n"
            )
        self.code_fence = fence
        return content[: found.end(1)] + argument.strip()

    def _wrapper_title(self, content: str, indent: int) -> str | None:
        """The words in a line that only opens or closes a wrapper. None for any other line."""
        if found := _COLONS.fullmatch(content):
            self.expects_options = True
            return _titled(content, found[1])
        if found := _INDENTING.fullmatch(content):
            self.indents.append(indent)
            return _titled(content, found[1] or found[2] or "")
        return _titled(content, "") if _TAG_LINE.fullmatch(content) else None
