"""As much of JavaScript as it takes to read MDX: where an expression ends, and the values that are literals."""

import html
import re
from collections.abc import Mapping
from typing import NamedTuple

from sdgq.producer.documents.variables import unknown

_STRING = r""""(?:[^"\\\n]|\\.)*"|(?<!\w)'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`"""
_TOKEN = re.compile(rf"{_STRING}|/\*[\s\S]*?\*/|[\[\](){{}}]|\n[ \t]*\n")
_ATTRIBUTE = re.compile(r"""\s*(?:(/?>)|([\w:@.-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>{]*)))?|(?=\{))""")
_LITERAL = rf"{_STRING}|-?\d+(?:\.\d+)?|true|false|null"
_CONSTANT = re.compile(rf"^export const (\w+)(?:: *\w+)? *=\s*(?:({_LITERAL})|\{{([^{{}}]*)\}}) *;? *(?://.*)?$", re.M)
_PROPERTY = re.compile(rf"(?:^|,)\s*(\w+)\s*:\s*({_LITERAL})\s*(?=,|$)")
_IMPORT = re.compile(r"""^import\s+(\w+)?[\s,]*(?:\{([^{}]*)\})?\s*from\s+['"](.+?)['"]""", re.MULTILINE)


class Tag(NamedTuple):
    attributes: dict[str, str]
    is_empty: bool
    end: int


def end_of_braces(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] == "{") - (token[0] == "}")
        if not depth:
            return token.end()
    return None


def end_of_statement(text: str, start: int) -> int:
    """An import or an export goes on to the first blank line outside its brackets."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in ("{", "[", "(")) - (token[0] in ("}", "]", ")"))
        if depth <= 0 and token[0].isspace():
            return token.start()
    # With a bracket astray, the first blank line is a better guess than the end of the page.
    return len(text) if depth <= 0 else (text + "\n\n").find("\n\n", start)


def read_tag(text: str, start: int, values: Mapping[str, str]) -> Tag | None:
    """`start` is just after the tag's name. None if it is no tag after all."""
    attributes: dict[str, str] = {}
    while found := _ATTRIBUTE.match(text, start):
        if found[1]:
            return Tag(attributes, found[1] == "/>", found.end())
        start, value = found.end(), html.unescape(found[3] or found[4] or found[5] or "")
        if text.startswith("{", start):
            if not (end := end_of_braces(text, start)):
                return None
            start, value = end, value_of(text[start:end], values)
        attributes[found[2] or ""] = value
    return None


def value_of(braces: str, values: Mapping[str, str]) -> str:
    expression = braces[1:-1].strip()
    if (literal := _literal(expression)) is not None:
        return literal
    if expression in values:
        return values[expression]
    if expression.startswith("<"):
        return expression.removeprefix("<>").removesuffix("</>")
    is_data = expression.startswith(("[", "{")) and not re.sub(rf"{_LITERAL}|\w+:|[\s,:\[\]{{}}]", "", expression)
    return expression if is_data else unknown(braces)


def _literal(expression: str) -> str | None:
    if not re.fullmatch(_LITERAL, expression) or re.match(r"`[^`]*\$\{", expression):
        return None
    return re.sub(r"""\\(["'`\\])""", r"\1", expression[1:-1]) if expression[0] in "\"'`" else expression


def exported(text: str) -> dict[str, str]:
    """The constants that are literals, and the literals in a plain object."""
    pairs = []
    for name, literal, properties in _CONSTANT.findall(text):
        pairs += [(name, literal), *((f"{name}.{key}", value) for key, value in _PROPERTY.findall(properties))]
    return {name: value for name, source in pairs if (value := _literal(source)) is not None}


def imported(text: str) -> list[tuple[str, str, str]]:
    """Of each name: what it is called here, what it is called there, and the file. A default has no name there."""
    found = []
    for default, named, path in _IMPORT.findall(text):
        path = re.sub(r"^@(?:site)?/", "/", path)
        found += [(default, "", path)] * bool(default)
        found += [(alias or name, name, path) for name, alias in re.findall(r"(\w+)(?:\s+as\s+(\w+))?", named)]
    return found
