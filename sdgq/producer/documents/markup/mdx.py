"""MDX's components, expressions, imports and exports. No JavaScript is run."""

import re
from dataclasses import replace

from sdgq.producer.documents.markup import jsx
from sdgq.producer.documents.markup.directives import Directive, as_text, escaped, pieces_of, skipped, wrapped
from sdgq.producer.documents.markup.scanning import (
    MARGIN,
    Found,
    Handler,
    Included,
    Scope,
    before,
    body_of,
    closer,
    icon,
    included,
    is_alone,
)
from sdgq.producer.documents.markup.sites import under
from sdgq.producer.documents.page import BLOCK_TAGS
from sdgq.producer.documents.variables import unknown

STATEMENT = r"""import (?:[\w\s,*{}]+ from )?['"].+['"];?[ \t]*$|export (?:const|let|function|default|\{)"""
_BLOCK_TAGS = {*BLOCK_TAGS, "thead", "tbody", "tfoot"}
_BLOCK_COMPONENT = re.compile(
    r"Tab\w*|Steps?|\w*Field|Accordion|Card|Update|Note|Tip|Info|Warning|Danger|Callout|Check"
)


def _statement(found: re.Match[str], scope: Scope) -> Found:
    if not scope.is_mdx or before(found):
        return None
    statement = found.string[found.start() : jsx.end_of_statement(found.string, found.start())]
    scope.declare(statement)
    return [skipped(statement, "import or export")], found.start() + len(statement)


def _expression(found: re.Match[str], scope: Scope) -> Found:
    if not (scope.is_mdx and (end := jsx.end_of_braces(found.string, found.start()))):
        return None
    braces = found.string[found.start() : end]
    value = jsx.value_of(braces, scope.names)
    return (Included(value, scope) if re.match(r"\{\s*<", braces) else escaped(value)), end


def _element(opening: re.Match[str], scope: Scope) -> Found:
    text, name = opening.string, opening[1]
    if not (tag := jsx.read_tag(text, opening.end(), scope.names)):
        return None
    is_component = bool(re.match("[A-Z]" if scope.is_mdx else "[A-Z][a-z]", name))
    if not (is_component or scope.is_mdx or "markdown" in tag.attributes):
        return None
    body, end = "", tag.end
    if not tag.is_empty and (closing := _closing(opening, tag.end, scope)):
        first, _, rest = text[tag.end : closing.start()].partition("\n")
        body, end = f"{first.strip()}\n{body_of(opening, rest)}".strip(), closing.end()
    elif is_component and not tag.is_empty:
        return None  # A placeholder, such as <Your Name>.
    if is_component:
        return _component(opening, tag, body, end, scope)
    attributes = "".join(f' {key.lower()}="{escaped(value)}"' for key, value in tag.attributes.items() if key)
    if name in _BLOCK_TAGS and "|" not in before(opening) and (body or tag.is_empty):
        return wrapped(name + attributes, body), end
    return f"<{name}{attributes}>" + f"</{name}>" * (tag.is_empty and name != "br"), tag.end


def _closing(opening: re.Match[str], start: int, scope: Scope) -> re.Match[str] | None:
    """One that opens in a sentence must close in its paragraph, or it is a placeholder."""
    text, name = opening.string, re.escape(opening[1])
    opens, closes = rf"<{name}(?=[\s>])(?!(?:[^<>]|=>)*/>)", rf"</{name}\s*>"
    first = re.compile(closes if _opens_line(opening) else rf"{closes}|\n\n").search(text, start)
    return closer(text, start, opens, closes, scope) if first and first[0].strip() else None


def _opens_line(opening: re.Match[str]) -> bool:
    return bool(MARGIN.fullmatch(line := before(opening))) or line.rstrip().endswith(">")


def _component(opening: re.Match[str], tag: jsx.Tag, body: str, end: int, scope: Scope) -> Found:
    name, attributes, source = opening[1], tag.attributes, opening.string[opening.start() : end]
    if target := scope.snippets.get(name) or (name == "Snippet" and f"/snippets/{attributes.get('file')}"):
        names = attributes | under("", attributes, "props.") | {"props.children": body}
        own = replace(scope, names=names, snippets={})
        found = scope.file.include(target)
        return (included(found, target, own) if found or is_alone(opening, end) else unknown(source)), end
    has_title = is_alone(opening, end) and attributes.keys() & {"title", "label", "type"}
    opens_block = _BLOCK_COMPONENT.fullmatch(name) or is_alone(opening, tag.end) or has_title
    if opens_block and _opens_line(opening):
        titles = {key: as_text(attributes[key]) for key in attributes.keys() & {"title", "label", "caption"}}
        return pieces_of(Directive(name.lower(), "", body, attributes | titles), scope.file), end
    if "Icon" in name:
        return icon(opening, end, attributes.get("icon", name))
    tip = skipped(attributes["tip"], "tooltip", "span") if "tip" in attributes else ""
    # With nothing in it, it makes words of its own.
    return (Included(body + tip, scope) if body else unknown(source)), end


BLOCKS: dict[str, Handler] = {STATEMENT: _statement}
INLINE: dict[str, Handler] = {r"<([a-zA-Z][\w.-]*)(?=[\s/>])": _element, r"\{": _expression}
