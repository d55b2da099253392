"""The recipe file: which rows go into a mix, and how many of each. InstructLab's recipes are a subset."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from sdgq.errors import InputError, Problem
from sdgq.files.yaml import Mapping, load_yaml

VERSION = 1
MAX_ROWS = 100_000_000
_NAMES, _AMOUNTS = ("run", "path", "leaf"), ("weight", "count", "sampling_size")
_KEYS = ("version", "seed", "rows", "datasets", "metadata")


@dataclass(frozen=True)
class Part:
    """With neither `run` nor `path`, its rows come from the runs on the command line."""

    run: str | None = None
    path: str | None = None
    leaf: str | None = None
    weight: float | None = None
    count: int | None = None
    sampling_size: float | None = None
    line: int | None = None

    @property
    def name(self) -> str:
        return self.leaf or self.path or self.run or "all runs"

    def takes(self, leaf: str) -> bool:
        """`leaf` in a recipe is a leaf's name, or a branch of the taxonomy."""
        return self.leaf is None or f"{leaf}/".startswith(self.leaf.strip("/") + "/")


@dataclass(frozen=True)
class Recipe:
    path: Path
    parts: tuple[Part, ...]
    seed: int = 0
    rows: int | None = None
    """The size of the training split, which the weighted parts fill."""


def read(path: Path) -> Recipe:
    top = load_yaml(path, typed=True)
    if not isinstance(top, Mapping) or not isinstance(top.get("datasets"), list) or not top["datasets"]:
        raise InputError.at(path, "has no `datasets`. List under it each `run`, `leaf` or `path` to mix.")
    if top.get("version") not in (None, VERSION, str(VERSION)):
        message = f"has version {top['version']}, and this sdgq reads {VERSION}. Upgrade sdgq."
        raise InputError.at(path, message, top.line_of("version"))
    faults = _faults(top, _KEYS)
    # Names are taken as typed: the run 123e4567 is no number.
    items = list(zip(top["datasets"], load_yaml(path)["datasets"], strict=True))
    for item, _ in items:
        faults += _part_faults(item, top.line_of("datasets"))
    if faults:
        raise InputError(*(Problem(str(path), line, message) for line, message in faults))
    parts = tuple(
        Part(**{key: (text if key in _NAMES else item)[key] for key in item}, line=item.line) for item, text in items
    )
    if top.get("rows") and not any(part.weight for part in parts):
        raise InputError.at(path, "has `rows` but no `weight`. Add weights, or remove it.", top.line_of("rows"))
    return Recipe(path, parts, top.get("seed") or 0, top.get("rows"))


def dump(recipe: Recipe) -> str:
    parts = [_stated(vars(part), (*_NAMES, *_AMOUNTS)) for part in recipe.parts]
    top = {"version": VERSION, **_stated(vars(recipe), ("seed", "rows")), "datasets": parts}
    return yaml.safe_dump(top, sort_keys=False, allow_unicode=True)


def _stated(values: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: values[key] for key in keys if values[key] is not None}


def _part_faults(item: object, line: int) -> list[tuple[int, str]]:
    if not isinstance(item, Mapping):
        return [(line, f"lists {item!r}. Write each part as `- run: ID`, `- leaf: NAME` or `- path: FILE`.")]
    faults = _faults(item, (*_NAMES, *_AMOUNTS))
    if sum(key in item for key in _AMOUNTS) > 1:
        faults.append((item.line, "has more than one of `weight`, `count` and `sampling_size`. Keep one."))
    return faults


def _faults(mapping: Mapping, known: tuple[str, ...]) -> list[tuple[int, str]]:
    faults = ((mapping.line_of(key), _fault(key, value, known)) for key, value in mapping.items())
    return [(line, message) for line, message in faults if message]


def _fault(key: str, value: Any, known: tuple[str, ...]) -> str | None:
    if key not in known:
        return f"has the unknown key `{key}`. Use one of: {', '.join(known)}."
    if key in _NAMES and (value in (None, "") or isinstance(value, list | dict)):
        return f"`{key}` needs one name. Give each its own item in `datasets`."
    if key == "seed" and type(value) is not int:
        return f"`seed` is {value!r}. Give a whole number."
    if key in ("count", "rows") and not (type(value) is int and 0 <= value <= MAX_ROWS):
        return f"`{key}` is {value!r}. Give a whole number from 0 to {MAX_ROWS}, with no quotes or commas."
    is_amount = type(value) in (int, float) and 0 <= value < math.inf
    if key in ("weight", "sampling_size") and not is_amount:
        return f"`{key}` is {value!r}. Give a number that is not negative, such as 0.5, with no quotes."
    return None
