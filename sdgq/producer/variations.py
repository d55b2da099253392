"""The file behind `--vary`: each variable of a prompt, with its values and their shares."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sdgq.errors import InputError, Problem
from sdgq.files.yaml import YamlMapping, load_yaml
from sdgq.sensitive.masking import Change, in_json

Variables = dict[str, list[tuple[Any, float]]]

_EXAMPLE = "Write a list, as [English, German], or weights, as {billing: 0.5, bug: 0.5}."


def read_variables(path: Path) -> Variables:
    """For each variable, its values with their weights."""
    given = load_yaml(path, typed=True)
    if not isinstance(given, YamlMapping) or not given:
        raise InputError.at(path, f"names no variable. Give each a line of its own. {_EXAMPLE}")
    variables, problems = {}, []
    for name, values in given.items():
        try:
            variables[name] = _weighted(values)
        except ValueError as error:
            problems.append(Problem(str(path), given.line_of(name), f"`{name}` {error}. {_EXAMPLE}"))
    if problems:
        raise InputError(*problems)
    return variables


def in_values(variables: Variables, change: Change) -> Variables:
    """A variable's name is no label: `password: [forgotten, stolen]` has no secret."""
    return {
        name: _summed((in_json(value, change), weight) for value, weight in values)
        for name, values in variables.items()
    }


def _weighted(values: Any) -> list[tuple[Any, float]]:
    if isinstance(values, dict):
        pairs = [(value, _weight(value, weight)) for value, weight in values.items()]
    else:
        pairs = [(value, 1.0) for value in (values if isinstance(values, list) else [values])]
    if any(isinstance(value, dict | list | None) for value, _ in pairs) or not any(weight for _, weight in pairs):
        raise ValueError("needs values that are texts or numbers")
    if isinstance(values, str) and "," in values:
        raise ValueError("may be one value or several")
    # A column has one type.
    is_mixed = len({type(value) if not isinstance(value, float) else int for value, _ in pairs}) > 1
    return _summed((str(value) if is_mixed else value, weight) for value, weight in pairs)


def _summed(pairs: Iterable[tuple[Any, float]]) -> list[tuple[Any, float]]:
    """A value that is there twice has both shares."""
    weights: dict[Any, float] = {}
    for value, weight in pairs:
        weights[value] = weights.get(value, 0) + weight
    return list(weights.items())


def _weight(value: str, given: Any) -> float:
    found = re.fullmatch(r"(\d*[.,]?\d+(?:e-?\d+)?) ?(%?)", str(given))
    if not found or not math.isfinite(weight := float(found[1].replace(",", "."))):
        raise ValueError(f"gives `{value}` the weight {given!r}, which is no number from 0 up")
    return weight / 100 if found[2] else weight
