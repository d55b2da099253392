"""Replies in JSON, and the schemas that they must fit."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from sdgq.files.text import mend_surrogates
from sdgq.pipeline.parsing import Unreadable

_MOST_VALUES = 20
_OPENING = re.compile(r"""\[\s*[\[{"]|\{\s*["'\w]""")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*"|[\[\]{}]', re.DOTALL)


def fields_of(schema: Any) -> list[str]:
    """The names of the properties of the object that a schema describes, also behind `$ref` and `allOf`."""
    return list(dict.fromkeys(name for part in _parts(schema, schema) for name in part.get("properties") or ()))


def labels_of(schema: Any) -> list[str | None]:
    """The fields whose value is one of a list. None stands for the whole reply."""

    def is_label(one: Any) -> bool:
        parts = _parts(one, schema, ("allOf", "anyOf", "oneOf")) if isinstance(one, dict) else []
        return any("enum" in part for part in parts) or sum("const" in part for part in parts) > 1

    fields = (item for part in _parts(schema, schema) for item in (part.get("properties") or {}).items())
    return [None] if is_label(schema) else [name for name, own in fields if is_label(own)]


def _parts(schema: Any, root: Any, keywords: tuple[str, ...] = ("allOf",)) -> list[Any]:
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(root))
    parts = [schema]
    for part in parts:
        inner = [one for keyword in keywords for one in part.get(keyword) or ()]
        with suppress(KeyError, Unresolvable):
            inner.append(resolver.lookup(str(part["$ref"])).contents)
        parts += [one for one in inner if isinstance(one, dict) and one not in parts]
    return parts


def as_json(text: str, schema: dict[str, Any]) -> Any:
    """The JSON in `text`, whatever fence or chatter is round it, if it fits the schema."""
    problems = []
    for value in _outermost(text):
        problems.append(_problem(value, schema))
        if not problems[-1]:
            return json.loads(mend_surrogates(json.dumps(value, ensure_ascii=False)))
        if len(problems) == _MOST_VALUES:
            break
    raise Unreadable(text, problems[0] if problems else "no JSON")


def _problem(value: Any, schema: dict[str, Any]) -> str:
    # An empty registry: a schema's `$ref` must never make a worker fetch a URL.
    if error := best_match(Draft202012Validator(schema, registry=Registry()).iter_errors(value)):
        return f"{error.message}, at {error.json_path}" if error.path else str(error.message)
    # Where no field is required, anything would fit.
    items = schema.get("items") if isinstance(value, list) else None
    names = fields_of(items if isinstance(items, dict) else schema)
    for one in value if items else [value]:
        if names and not (isinstance(one, dict) and one.keys() & names) and (isinstance(one, dict) or not items):
            return f"it has none of the fields {', '.join(names)}"
    return ""


def _outermost(text: str) -> Iterator[Any]:
    """What is inside a value, whole or broken, is never taken for one."""
    end = 0
    for start in dict.fromkeys([0, *(found.start() for found in re.finditer(r"[{\[]", text))]):
        if start < end:
            continue
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, start)
        except (ValueError, RecursionError):
            end = _close(text, start) if _OPENING.match(text, start) else end
        else:
            yield value


def _close(text: str, start: int) -> int:
    depth = 0
    for found in _STRING_OR_BRACKET.finditer(text, start):
        depth += (found[0] in "[{") - (found[0] in "]}")
        if not depth:
            return found.end()
    return len(text)
