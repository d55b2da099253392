"""What the rules for Markdown's dialects share: a page's state, and finding where a construct ends."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from sdgq.producer.documents.markup import jsx
from sdgq.producer.documents.markup.directives import Pieces, escaped, skipped
from sdgq.producer.documents.markup.includes import SourceFile
from sdgq.producer.documents.markup.sites import Values, markdown_values, under

FENCE = r"(`{3,}+(?!.*`)|~{3,}+)(.*)\n?"
CODE_SPAN = r"(?P<ticks>`++)(?:(?!\n[ \t]*(?:\n|```))[\s\S])+?(?<!`)(?P=ticks)(?!`)"
MARGIN = re.compile(r"(?:[ \t>]|[-*+:] |\d+[.)] )*")
"""All that may stand before a block on its line."""
_SIGNS = {"check": "✓", "close": "✗", "xmark": "✗", "x": "✗"}
_ICON_SHAPES = ("solid", "regular", "circle", "square")
_FAR = 400
_FRONT_MATTER = re.compile(
    r"\A\s*(---|\+\+\+)[ \t]*\n(\s*[\w\"#-]+[ \t]*[:= ].*?\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL
)


@dataclass(frozen=True)
class Scope:
    """How a text is to be read."""

    file: SourceFile
    front_matter: str = ""
    is_mdx: bool = False
    is_myst: bool = False
    names: Values = field(default_factory=dict)
    """What MDX's expressions may stand for."""
    snippets: Values = field(default_factory=dict)
    """The files that MDX imports as components."""
    filling: tuple[str, ...] = ()
    """The variables whose values are being read. One may name another, but not itself."""

    @cached_property
    def values(self) -> Values:
        return markdown_values(self.file, self.front_matter)

    def declare(self, statement: str) -> None:
        """Takes in the names that an import or an export gives."""
        self.names.update(jsx.exported(statement))
        for name, there, path in jsx.imported(statement):
            if not there and path.endswith((".md", ".mdx")):
                self.snippets[name] = path
            elif there and (found := self.file.include(path) or self.file.include(f"{path}.js")):
                exported = jsx.exported(found[1])
                self.names.update(under(f"{there}.", exported, f"{name}."))
                self.names.update({name: exported[there]} if there in exported else {})


@dataclass(frozen=True)
class Included:
    """Text that is read in a scope of its own."""

    text: str
    scope: Scope


Found = tuple[str | Included | Pieces, int] | None
"""What takes a construct's place, and where that ends. Pieces are blocks, and a string is ready as it is."""
Handler = Callable[[re.Match[str], Scope], Found]


def split_front_matter(text: str) -> tuple[str, str]:
    found = _FRONT_MATTER.match(text)
    if not found or not re.search(r"^[\w-]+ ?[:=]", found[2], re.MULTILINE) or "\n\n\n" in found[2]:
        return "", text
    return found[2], text[found.end() :]


def included(found: tuple[SourceFile, str] | None, target: str, scope: Scope) -> Included | Pieces:
    if not found:
        return [skipped(target, "included file")]
    return Included(split_front_matter(found[1])[1], replace(scope, file=found[0]))


def before(found: re.Match[str]) -> str:
    """The start of its line, within reason."""
    return found.string[max(0, found.start() - _FAR) : found.start()].rpartition("\n")[2]


def is_alone(found: re.Match[str], end: int | None = None) -> bool:
    """Whether it has its lines to itself."""
    rest = re.compile(r"[ \t]*(?:\n|\Z)").match(found.string, end or found.end())
    return bool(rest and MARGIN.fullmatch(before(found)))


def icon(found: re.Match[str], end: int, name: str) -> Found:
    """Alone in a table's cell it is a value, and a tick or a cross says yes or no wherever it is."""
    if before(found).rstrip().endswith("|") and re.compile(r" *\|").match(found.string, end):
        return escaped(name), end
    # The first word says what it shows: `spell-check` is no tick.
    sign = _SIGNS.get(next((word for word in name.split("-") if word not in _ICON_SHAPES), ""))
    return sign or skipped(name, "image", "span"), end


def body_of(opening: re.Match[str], text: str) -> str:
    """Without the indent, nor the marks of a quote that it stands in."""
    if MARGIN.fullmatch(margin := before(opening)) and (depth := margin.count(">")):
        text = re.sub(rf"(?m)^(?:[ \t]*> ?){{1,{depth}}}", "", text)
    return textwrap.dedent(text)


def end_of_fence(opening: re.Match[str], fence: str, scope: Scope) -> re.Match[str]:
    """A fence that is indented further is a line of the code, except in MDX."""
    indent = "" if scope.is_mdx else len(before(opening)) + opening[0].index(fence) + 3
    closing = re.compile(rf"^[ \t>]{{0,{indent}}}{fence}+[ \t]*$|\Z", re.MULTILINE)
    found = closing.search(opening.string, opening.end())
    assert found
    return found


def closer(text: str, start: int, opens: str, closes: str, scope: Scope, parts: str = "(?!)") -> re.Match[str] | None:
    """What ends the construct that is open at `start`, or a part of it, past code and others of its kind."""
    marks = rf"^[ \t>]*{FENCE}|\\.|{CODE_SPAN}|(?P<opens>{opens})|(?P<closes>{closes})|(?P<parts>{parts})"
    pattern, depth = re.compile(marks, re.MULTILINE), 0
    while found := pattern.search(text, start):
        if not depth and (found["closes"] or found["parts"]):
            return found
        depth += bool(found["opens"]) - bool(found["closes"])
        start = end_of_fence(found, found[1], scope).end() if found[1] else found.end()
    return None
