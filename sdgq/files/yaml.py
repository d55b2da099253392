"""YAML that keeps its line numbers, and its scalars as they were typed.

`yaml.safe_load` reads `no`, `1.10` and `12:30` as a boolean and two numbers, which would change a seed.
"""

import re
import reprlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from sdgq.errors import InputError, Problem
from sdgq.files.text import MB, mend_surrogates, read_text

MAX_YAML_BYTES = 10 * MB
MAX_DEPTH = 64
MAX_VALUES = 200_000
MAX_CHARACTERS = 50 * MB

_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)")
_PASTED_SPACE = re.compile(r"^[ -]*(\w+:)?\xa0", re.MULTILINE)
_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_REMEDIES = {
    "'\\t'": "Indent with spaces, not tabs.",
    "mapping values are not allowed": "Put a value that contains ': ' in quotes, or check the indentation.",
    "'`'": "Remove a code fence around the YAML, or put a value that starts with ` in quotes.",
    "escape": "Use single quotes around a value with backslashes.",
    "another document": "Keep one document in a file: remove the `---` between them.",
    "undefined alias": "Put a value that starts with * in quotes.",
    "expected alphabetic or numeric": "Put a value that starts with * or & in quotes.",
    "could not find expected ':'": "End the key with a colon and a space, or indent the line if it goes on from above.",
}
_GENERAL_REMEDY = "Check the indentation and the quotes here and on the line before."


class YamlMapping(dict[str, Any]):
    """A mapping that knows where it and its keys are in the file."""

    def __init__(self, line: int = 1) -> None:
        super().__init__()
        self.line = line
        self.lines: dict[str, int] = {}

    def line_of(self, key: str) -> int:
        """The key's line, or the mapping's own if it has no such key."""
        return self.lines.get(key, self.line)


def load_yaml(path: Path, *, typed: bool = False) -> Any:
    """Mappings, lists, strings and None. With `typed`, also plain booleans and decimal numbers."""
    text = read_text(path, MAX_YAML_BYTES)
    _refuse_too_many(path, text)
    try:
        roots = [node for node in yaml.compose_all(text, yaml.SafeLoader) if node.tag != _NULL]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, text, error) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError.at(path, f"has the control character U+{error.character:04X}. Delete it.", line) from error
    except RecursionError:
        raise InputError.at(path, f"is nested more than {MAX_DEPTH} levels deep. Flatten it.") from None
    except (ValueError, OverflowError) as error:
        raise InputError.at(path, f"has an escape that is no character. {_REMEDIES['escape']}") from error
    if len(roots) > 1:
        raise InputError.at(path, f"has a second YAML document. {_REMEDIES['another document']}", _line(roots[1]))
    return _Builder(path, typed).build(roots[0], 0) if roots else None


def _refuse_too_many(path: Path, text: str) -> None:
    """libyaml counts a file's values in a twentieth of the time that it takes to read them with good messages."""
    if len(text) < MAX_VALUES:
        return
    values = 0.0
    weights = [1.0]  # Every second node of a mapping is a key.
    with suppress(yaml.YAMLError):
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            values += weights[-1] * isinstance(event, yaml.NodeEvent)
            if isinstance(event, yaml.CollectionStartEvent):
                weights.append(0.5 if isinstance(event, yaml.MappingStartEvent) else 1.0)
            elif isinstance(event, yaml.CollectionEndEvent):
                weights.pop()
            if values > MAX_VALUES:
                message = f"has more than {MAX_VALUES:,} values. Split the file."
                raise InputError.at(path, message, event.start_mark.line + 1 if event.start_mark else None)
            if len(weights) > 2 * MAX_DEPTH:
                return


def problems_in(path: Path, content: Any, error: ValidationError, about: str = "") -> list[Problem]:
    """What pydantic found wrong in a file's content, each at its line."""
    problems = {}
    for fault in error.errors():
        line, value = getattr(content, "line", None), content
        for step in fault["loc"]:
            with suppress(LookupError, TypeError):
                value, line = value[step], value.line_of(str(step)) if isinstance(value, YamlMapping) else line
                line = getattr(value, "line", line)
        keys = [step for step in fault["loc"] if isinstance(step, str) and re.fullmatch(r"[\w ]+", step)]
        key, message = f"`{keys[-1]}`" if keys else "it", fault["msg"].removeprefix("Value error, ")
        if fault["type"] in ("int_type", "float_type") and isinstance(fault["input"], str):
            message += ", with no quotes"
        text = {
            "missing": f"{key} is missing. Add it.",
            "extra_forbidden": f"has the unknown key {key}. Remove or respell it.",
            "value_error": f"{message}.",
        }.get(fault["type"], f"{key} is {reprlib.repr(fault['input'])}. {message}.")
        problems[line, key] = Problem(str(path), line, about + text)
    return list(problems.values())


def _syntax_error(path: Path, text: str, error: yaml.MarkedYAMLError) -> InputError:
    if pasted := _PASTED_SPACE.search(text):
        message = "has a no-break space where YAML needs a plain one. Type the spaces on this line again."
        return InputError.at(path, message, text.count("\n", 0, pasted.end()) + 1)
    problem = error.problem or "it cannot be parsed"
    remedy = next((remedy for sign, remedy in _REMEDIES.items() if sign in problem), _GENERAL_REMEDY)
    # An unclosed quote is noticed at the end of the file, but it is mended where it opens.
    unfinished = "end of stream" in problem or "could not find expected" in problem
    mark = (unfinished and error.context_mark) or error.problem_mark
    return InputError.at(path, f"is not valid YAML: {problem}. {remedy}", mark.line + 1 if mark else None)


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


class _Builder:
    """Turns nodes into values. An alias is built anew each time, so the counts measure its expansion."""

    def __init__(self, path: Path, typed: bool) -> None:
        self.path = path
        self.typed = typed
        self.values = 0
        self.characters = 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self.values += 1
        if depth > MAX_DEPTH:
            raise self._error(node, f"is nested more than {MAX_DEPTH} levels deep. Flatten it.")
        if self.values > MAX_VALUES or self.characters > MAX_CHARACTERS:
            limits = f"{MAX_VALUES:,} values or {MAX_CHARACTERS // MB} MB"
            raise self._error(node, f"expands to more than {limits}. Use fewer aliases, or split the file.")
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        assert isinstance(node, yaml.ScalarNode)
        return self._scalar(node)

    def _mapping(self, node: yaml.MappingNode, depth: int) -> YamlMapping:
        mapping = YamlMapping(_line(node))
        for key_node, value_node in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise self._error(key_node, "has a key that is not text. Put a value that starts with { in quotes.")
            key, value = mend_surrogates(key_node.value), self.build(value_node, depth + 1)
            if key_node.tag == _MERGE:
                self._merge(mapping, value, key_node)
            elif key in mapping.lines:
                remedy = "Remove one, or start a new list item with `- `."
                raise self._error(key_node, f"repeats the key `{key}` of line {mapping.lines[key]}. {remedy}")
            else:
                mapping[key], mapping.lines[key] = value, _line(key_node)
        return mapping

    def _merge(self, mapping: YamlMapping, defaults: Any, node: yaml.Node) -> None:
        for source in defaults if isinstance(defaults, list) else [defaults]:
            if not isinstance(source, YamlMapping):
                raise self._error(node, "merges something that is not a mapping. Point `<<` at a mapping.")
            for key, value in source.items():
                mapping.setdefault(key, value)

    def _scalar(self, node: yaml.ScalarNode) -> str | bool | int | float | None:
        text = mend_surrogates(node.value)
        self.characters += len(text)
        if node.tag == _NULL:
            return None
        if not self.typed or node.style is not None:
            return text
        if text.lower() in ("true", "false"):
            return text.lower() == "true"
        if _INTEGER.fullmatch(text):
            return int(text)
        return float(text) if _FLOAT.fullmatch(text) else text

    def _error(self, node: yaml.Node, message: str) -> InputError:
        return InputError.at(self.path, message, _line(node))
