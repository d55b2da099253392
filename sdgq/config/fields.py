"""How an option is declared, and the types of its values. `--help` loads this, so it imports nothing heavy."""

import dataclasses
import inspect
import itertools
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

_numbers = itertools.count()


class PathType(click.Path):
    def __init__(self, may_be_name: bool = False, path_type: type[Path] | None = None) -> None:
        """A model, a pipeline or a dataset `may_be_name`, and is a path only if one of that name exists."""
        super().__init__(path_type=path_type)
        self.may_be_name = may_be_name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        # A shell variable that is not set would stand for the working folder, with all that is in it.
        if value == "":
            self.fail("it is empty.", param, ctx)
        return super().convert(value, param, ctx)


class Integer(click.IntRange):
    name = "integer"  # Or a word is said to be "not a valid integer range".


class _Finite(click.FloatRange):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not math.isfinite(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is no number.", param, ctx)
        return number


FILE, PATH, NAME_OR_FILE = PathType(), PathType(path_type=Path), PathType(may_be_name=True)
TEXT = click.STRING
COUNT = Integer(min=1)
POSITIVE = _Finite(min=0, min_open=True)


@dataclasses.dataclass(frozen=True)
class Option:
    type: Any
    """A click type. It checks a value from Python or from a file as it does one from the command line."""
    metavar: str
    help: str
    default: Any
    number: int
    is_main: bool = False
    """It comes first in `--help`, and `sdgq init` writes it."""
    is_argument: bool = False
    """It is given by position."""
    flags: str = ""
    """Where they are more than its name."""
    name: str = ""
    annotation: Any = None
    section: str = ""

    @property
    def is_repeated(self) -> bool:
        return isinstance(self.default, tuple)

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def description(self) -> str:
        return f"{self.help} Default: {self.default}." if self.default else self.help

    def parse(self, value: Any) -> Any:
        """Raises `click.BadParameter`."""
        is_many = isinstance(value, Iterable) and not isinstance(value, str)
        if isinstance(value, dict) or (is_many and not self.is_repeated):
            raise click.BadParameter("it takes a plain value, with no keys or list.")
        texts = (
            os.fspath(one) if isinstance(one, os.PathLike) else str(one) for one in (value if is_many else [value])
        )
        parsed = tuple(self.type.convert(text, None, None) for text in texts)
        return parsed if self.is_repeated else parsed[0]


def option(metavar: str, type: Any, help: str, default: Any = None, **more: Any) -> Any:
    """A dataclass's field. With `()` as its default, it takes several values."""
    declared = Option(type, metavar, help, default, next(_numbers), **more)
    return dataclasses.field(default=default, kw_only=not declared.is_argument, metadata={"option": declared})


def choice(values: tuple[str, ...], help: str, default: str | None = None) -> Any:
    return option("|".join(values), click.Choice(values), help, default)


def flag(help: str, default: bool | None = False) -> Any:
    return option("", click.BOOL, help, default)


def options_of(model: type) -> list[Option]:
    """In the order of their declarations. An option's section is the docstring of the class that declares it."""
    found = []
    for field in dataclasses.fields(model):
        owner = next(one for one in model.__mro__ if field.name in inspect.get_annotations(one))
        section = (owner.__doc__ or "").rstrip(".")
        found.append(
            dataclasses.replace(field.metadata["option"], name=field.name, annotation=field.type, section=section)
        )
    return sorted(found, key=lambda one: one.number)
