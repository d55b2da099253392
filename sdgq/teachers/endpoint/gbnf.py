"""A regex as a GBNF grammar, which is the only pattern that llama-server enforces."""

import re
import warnings
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_CLASSES = {
    "CATEGORY_DIGIT": "0-9",
    "CATEGORY_SPACE": r" \t\n\r",
    # More than the letters of other scripts, but a grammar that allows too much loses no right reply.
    "CATEGORY_WORD": "0-9A-Za-z_\u00aa-\U0010ffff",
}


class _Untranslatable(Exception):
    pass


def from_regex(pattern: str) -> str | None:
    """None for a pattern with what a grammar cannot say, such as flags or a look-ahead."""
    rules: list[str] = []
    try:
        with warnings.catch_warnings(action="error"):  # Of `[[:alpha:]]`, Python warns that it reads it otherwise.
            parsed = _parser.parse(pattern)
        if parsed.state.flags != re.UNICODE:
            return None
        root = _sequence(parsed, rules)
    except (re.error, FutureWarning, _Untranslatable):
        return None
    return f"root ::= {root}\n" + "".join(f"r{number} ::= {rule}\n" for number, rule in enumerate(rules))


def _sequence(items: Any, rules: list[str]) -> str:
    # Neighbouring literals become one string. A quote inside one is always escaped.
    return " ".join(_item(str(kind), value, rules) for kind, value in items).replace('" "', "") or '""'


def _item(kind: str, value: Any, rules: list[str]) -> str:
    match kind:
        case "LITERAL":
            return f'"{_character(value)}"'
        case "NOT_LITERAL" | "ANY":
            return f"[^{_character(0x0A if value is None else value)}]"
        case "IN":
            return _set([(str(kind), member) for kind, member in value])
        case "BRANCH":
            return f"({' | '.join(_sequence(branch, rules) for branch in value[1])})"
        case "SUBPATTERN" if not (value[1] or value[2]):
            return f"({_sequence(value[3], rules)})"
        case "MAX_REPEAT" | "MIN_REPEAT":
            # As a rule of its own: llama.cpp limits the product of repeats that are nested in one rule.
            rules.append(_sequence(value[2], rules))
            return f"r{len(rules) - 1}{{{value[0]},{'' if value[1] == _parser.MAXREPEAT else value[1]}}}"
        case "AT" if str(value).startswith(("AT_BEGINNING", "AT_END")):
            return '""'
    raise _Untranslatable


def _set(members: list[tuple[str, Any]]) -> str:
    if len(members) == 1 and "_NOT_" in (name := str(members[0][1])):
        return f"[^{_member('CATEGORY', name.replace('_NOT', ''))}]"
    return f"[{''.join(_member(*member) for member in members)}]"


def _member(kind: str, value: Any) -> str:
    if kind == "CATEGORY":
        if str(value) not in _CLASSES:
            raise _Untranslatable
        return _CLASSES[str(value)]
    return "^" if kind == "NEGATE" else "-".join(map(_character, value if kind == "RANGE" else [value]))


def _character(code: int) -> str:
    """Only ASCII can be syntax, and readers of GBNF differ on the longer escapes."""
    return chr(code) if chr(code).isalnum() or code >= 0x80 else f"\\x{code:02x}"
