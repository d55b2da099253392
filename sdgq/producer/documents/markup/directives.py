"""What a directive or a component means, whichever language it is written in."""

import csv
import re
import string
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePosixPath

from sdgq.producer.documents.groups import ADMONITIONS
from sdgq.producer.documents.markup.includes import SourceFile

_ENTITIES = {ord(sign): f"&#{ord(sign)};" for sign in f"{string.punctuation}\t\n"}
_OPTION = re.compile(r"[ \t]*:([\w-]+):(?: +(.*(?:\n[ \t]+[^\s:].*)*))?(?:\n|\Z)")
_YAML_OPTIONS = re.compile(r"---\n(.*?)\n---(?:\n|\Z)", re.DOTALL)
_VERSIONS = {
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "versionremoved": "Removed in version",
    "versiondeprecated": "Deprecated since version",
    "deprecated": "Deprecated since version",
}
_PLATFORMS = {name.lower(): name for name in ("Windows", "Linux", "macOS", "Unix", "Android", "iOS")}
_DEFINITION = re.compile(
    r"(?:py|c|cpp|js|rst|std|http):[\w:]+|(?:class|static)?method|function|class|attribute|property|data|exception"
    r"|decorator|(?:cmd)?option|envvar|confval|describe|object|\w*field|param"
)
_CODE = re.compile(
    r"code|code-(?:block|cell|tab)|sourcecode|parsed-literal|doctest|testcode|testoutput|ipython|console|math"
    r"|productionlist|mermaid|graphviz|digraph|uml|plot|bash|julia|python|r|sh|sql"
)
_SKIPPED = {
    "navigation": re.compile(r"toctree|contents|index|tableofcontents|button-\w+"),
    "comment": re.compile(r"todo|comment|testsetup|testcleanup"),
    "made from code": re.compile(r"auto(?:module|summary|program|doc[\w-]*)|click|argparse"),
    "markup": re.compile(r"(?:\w+:)?(?:current)?module|highlight|rst-class|cssclass|meta|program|tabularcolumns|raw"),
}
_LAYOUT = re.compile(r"container|div|grid|tab-set|tabs|expandable|glossary|columns|html")
_OPENS_AS_CODE = re.compile(
    r"\s*(?:(?:\$|>>>) "  # a prompt
    r"|@[\w.]+[(\n]|(?:def|class) \w+[(:]|(?:from [\w.]+ )?import [\w., ]+\n"  # Python
    r"|[a-z_][\w.]*(?:\(.*\);?(?:\n|$)| = ))"  # a call or an assignment
)
_TITLES = ("title", "label", "header", "summary", "caption")


class Html(str):
    """A piece that is ready. Any other piece is still in the document's own language."""


Pieces = list[str]


@dataclass(frozen=True)
class Directive:
    name: str
    argument: str = ""
    body: str = ""
    options: Mapping[str, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.argument or next(filter(None, map(self.options.get, _TITLES)), "")


def split_options(body: str) -> tuple[dict[str, str], str]:
    """The `:name: value` lines that open a directive's body, and the rest."""
    if found := _YAML_OPTIONS.match(body):
        return dict(re.findall(r"(?m)^([\w-]+): *(.*)", found[1])), body[found.end() :]
    options, start = {}, 0
    while found := _OPTION.match(body, start):
        options[found[1]], start = " ".join((found[2] or "").split()), found.end()
    return options, body[start:]


def escaped(text: str) -> str:
    """So that neither HTML nor Markdown finds a sign of its own in it."""
    return text.translate(_ENTITIES)


def as_text(title: str) -> str:
    """One that is an attribute's value has no emphasis: `__tests__/a.js` is a path."""
    return re.sub(r"`.*?`|[*_\\]", lambda found: found[0] if found[0][0] == "`" else escaped(found[0]), title)


def skipped(text: str, reason: str, tag: str = "div") -> Html:
    return Html(f'<{tag} data-skipped="{reason}">{escaped(text)}</{tag}>')


def wrapped(tag: str, *pieces: str) -> Pieces:
    return [Html(f"<{tag}>"), *pieces, Html(f"</{tag.split()[0]}>")]


def qualified(label: str, *pieces: str) -> Pieces:
    return _group("qualified", label, *pieces) if label.strip() else wrapped("div", *pieces)


def _group(kind: str, title: str, *pieces: str) -> Pieces:
    return wrapped(f'div class="{kind}"', *wrapped('div class="admonition-title"', title), *pieces)


def code(text: str, language: str = "", title: str = "") -> Pieces:
    block = Html(f'<div><pre><code class="language-{escaped(language)}">{escaped(text)}</code></pre></div>')
    return qualified(title, block) if title else [block]


def definition(names: list[str], body: str, details: Mapping[str, str]) -> Pieces:
    """As Sphinx builds one, with its type and default as fields."""
    terms = (Html(f"<dt><code>{escaped(name)}</code></dt>") for name in names)
    fields = [Html(f"<dl><dt>{name}</dt><dd>{escaped(value)}</dd></dl>") for name, value in details.items() if value]
    return wrapped("dl", *terms, *wrapped("dd", *fields, body))


def pieces_of(directive: Directive, file: SourceFile) -> Pieces:
    name, argument, body, options = directive.name, directive.argument, directive.body, directive.options
    if reason := next((reason for reason, names in _SKIPPED.items() if names.fullmatch(name)), None):
        if "module" not in name:
            return [skipped(f"{argument} {body}", reason)]
        platform = f"{only_for(options['platform'])}." if "platform" in options else ""
        return [skipped(argument, reason), options.get("synopsis", ""), platform, body]
    if name in ADMONITIONS or name in ("admonition", "callout", "aside"):
        kind = f"admonition {escaped(options.get('class') or options.get('type', ''))} {name}"
        return _group(kind, directive.title, body) if body.strip() else _group(kind, "", directive.title)
    if label := _VERSIONS.get(name.replace("-", "")):
        version, text = [*argument.split(maxsplit=1), "", ""][:2]
        return qualified(f"{label} {version}" if version else label.split()[0], _joined(text, body))
    if name.startswith("auto") and argument:
        return [skipped(argument, "made from code"), *(_definition(directive) if body.strip() else [])]
    if _DEFINITION.fullmatch(name) or (argument and "default" in options):
        return _definition(directive)
    if _CODE.fullmatch(name):
        language = argument if "code" in name else name
        return code(f"{argument}\n{body}" if name == "math" else body, language, options.get("caption", ""))
    return _other(directive, file)


def _other(directive: Directive, file: SourceFile) -> Pieces:
    argument, body, options, title = directive.argument, directive.body, directive.options, directive.title
    match directive.name:
        case "literalinclude":
            return _included_code(directive, file)
        case "only" | "ifconfig":
            return qualified(only_for(argument), body)
        case "image" | "figure" | "figure-md":
            return [skipped(options.get("alt", ""), "image"), body]
        case "list-table" | "csv-table":
            return _table(directive, file)
        case "rubric" | "centered" | "table" | "frame":
            return [title, body]
        case "steps":
            return wrapped("ol", body)
        case "step" if title:
            return wrapped("li", title, body)
        case "update":
            return qualified(", ".join(filter(None, [title, options.get("description")])), body)
    return wrapped("div", body) if _LAYOUT.fullmatch(directive.name) else _unknown(directive)


def _unknown(directive: Directive) -> Pieces:
    """A tab, a card, or a site's own. Whatever it is called by goes with its text."""
    options, body = directive.options, directive.body
    label = directive.title or next(filter(None, map(options.get, ("value", "name", "for"))), "")
    if not (body.strip() or options.get("description")):
        return [skipped(f"{directive.name} {label}", "markup")]
    return qualified(label, options.get("description", ""), *(code(body) if _OPENS_AS_CODE.match(body) else [body]))


def _included_code(directive: Directive, file: SourceFile) -> Pieces:
    options = directive.options
    if not (found := file.include_part(directive.argument, options)):
        return [skipped(directive.argument, "included file")]
    language = options.get("language", PurePosixPath(directive.argument).suffix[1:])
    return code(textwrap.dedent(found[1]), language, options.get("caption", ""))


def only_for(condition: str) -> str:
    """A page is read as the web would show it, so that needs no label."""
    if condition in ("html", "builder_html", "not latex"):
        return ""
    words = [_PLATFORMS.get(word.lower(), word) for word in condition.split()]
    if len(words) == 2 and words[0] == "not":
        return f"Not {'on' if words[1] in _PLATFORMS.values() else 'for'} {words[1]}"
    return f"Only {'on' if any(word.strip(',') in _PLATFORMS.values() for word in words) else 'for'} {' '.join(words)}"


def _joined(opening: str, body: str) -> str:
    """A text that starts on the directive's own line."""
    return f"{opening}\n{body}" if opening else body


def _definition(directive: Directive) -> Pieces:
    options = directive.options
    name = next(filter(None, [directive.argument, *map(options.get, ("name", "path", "query", "body", "header"))]), "")
    method = directive.name.removeprefix("http:").upper() + " " if directive.name.startswith("http:") else ""
    details = {
        "Type": options.get("type", ""),
        "Default": options["default"] or '""' if "default" in options else "",
        "Value": options.get("value", ""),
        **{flag.title(): "yes" for flag in ("required", "deprecated") if options.get(flag, "false") != "false"},
    }
    return definition((method + name).replace("\\\n", "").split("\n"), directive.body, details)


def _table(directive: Directive, file: SourceFile) -> Pieces:
    options, body = directive.options, directive.body
    if directive.name == "list-table":
        rows = list(map(_bullets, _bullets(body)))
    else:
        if "file" in options or "url" in options:
            if not (found := file.include(options.get("file", ""))):
                return [skipped(options.get("file") or options["url"], "included file")]
            body = found[1]
        delimiter = {"tab": "\t", "space": " "}.get(sign := options.get("delim") or ",", sign[0])
        rows = list(csv.reader([options["header"]], skipinitialspace=True)) if "header" in options else []
        rows += csv.reader(body.strip().splitlines(keepends=True), delimiter=delimiter, skipinitialspace=True)
    if not any(rows):
        return [skipped(body, "markup")]
    has_header = "header" in options or options.get("header-rows", "0") != "0"
    tags = ["th" if has_header else "td"] + ["td"] * (len(rows) - 1)
    cells = (chain(*(wrapped(tag, cell) for cell in row)) for tag, row in zip(tags, rows, strict=True))
    return [directive.argument, *wrapped("table", *chain(*(wrapped("tr", *row) for row in cells)))]


def _bullets(text: str) -> list[str]:
    text = textwrap.dedent(text)
    return [textwrap.dedent(f" {item}").strip() for item in re.split(r"(?m)^[-*+](?=\s|$)", text)[1:]]
