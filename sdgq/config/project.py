"""The project file, `sdgq.yaml`, and how a command's options come together: defaults, then the file, then the flags."""

import logging
import os
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import click
import yaml

from sdgq import paths
from sdgq.config.fields import Option, PathType, options_of
from sdgq.config.options import DEFAULT_MODEL, DatasetOptions, PlanOptions, RunOptions
from sdgq.errors import InputError, Problem
from sdgq.files import yaml as yaml_file

T = TypeVar("T")
log = logging.getLogger(__name__)

FILE, VERSION = "sdgq.yaml", 1

_SECRET = "key|token|secret|sig|code|pass|auth"
_URL_WITH_SECRET = re.compile(rf"://.*@|^[^/]*:[^/]*@|[?&][^=&]*({_SECRET})[^=&]*=", re.IGNORECASE)
_WHERE_SECRETS_GO = "This file is for sharing. Use SDGQ_ENDPOINT_KEY, SDGQ_REDIS_URL or the command line."
_TABLE_OPTIONS = {"dataset", "prompt", "vary"}
_EXAMPLES = {"model": DEFAULT_MODEL, "endpoint_url": "http://127.0.0.1:8000/v1", "pipeline": "assistant"}
_EXAMPLES |= {"brief": "brief.md", "rows": "500", "budget": "2M"}


def load(model: type[T], given: Mapping[str, Any]) -> T:
    """`given` has only what the user passed. None stands for the default."""
    declared = {option.name: option for option in options_of(model)}
    values = {name: _parsed(declared[name], value) for name, value in given.items()}
    if path := values.get("config") or ("config" in declared and Path(FILE).is_file() and FILE):
        log.info("Using %s.", path)
        stored = _for_same_kind_of_input(read(Path(path)), values)
        if values.get("output") not in (None, stored.get("output", DatasetOptions.output)):
            stored.pop("push_to_hub", None)  # A trial must not take the place of the project's dataset there.
        values = {name: value for name, value in stored.items() if name in declared} | values
    return model(**values)


def _parsed(option: Option, value: Any) -> Any:
    try:
        return option.default if value is None else option.parse(value)
    except click.BadParameter as error:
        raise InputError(f"{option.name}: {error.message}") from None


def _for_same_kind_of_input(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A table that is labelled in a project of documents takes from it only how the model is run."""
    if _TABLE_OPTIONS.isdisjoint(name for name, value in given.items() if value) or _TABLE_OPTIONS & stored.keys():
        return stored
    own = {option.name for option in (*options_of(PlanOptions), *options_of(DatasetOptions))} - {"model", "redact"}
    return {name: value for name, value in stored.items() if name not in own | {"exam"}}


def read(path: Path) -> dict[str, Any]:
    """Raises one `InputError` with every mistake in the file."""
    top = yaml_file.load_yaml(path) or yaml_file.YamlMapping()
    if not isinstance(top, yaml_file.YamlMapping):
        raise InputError.at(path, "has no keys. Write each option on a line of its own, as in `rows: 500`.", 1)
    if (version := top.get("version")) not in (None, str(VERSION)):
        message = f"has version {version}, and this sdgq reads {VERSION}. Correct it, or upgrade sdgq."
        raise InputError.at(path, message, top.line_of("version"))
    declared = {option.name: option for option in options_of(RunOptions) if option.name != "config"}
    values, problems = {}, []
    for key, value in top.items():
        try:
            if key != "version" and (option := _option_named(key, declared)) and value is not None:
                values[key] = _stored_value(option, value, path.parent)
        except click.BadParameter as error:
            problems.append(Problem(str(path), top.line_of(key), f"`{key}`: {error.message}"))
    if problems:
        raise InputError(*problems)
    return values


def _option_named(key: str, declared: dict[str, Option]) -> Option:
    if key in declared:
        return declared[key]
    plain = key.lower().strip("-").replace("-", "_")
    if re.search("(api|endpoint)_?key|^key$|(^|_)token$|password", plain):
        raise click.BadParameter(f"a secret has no place here. {_WHERE_SECRETS_GO}")
    [nearest] = get_close_matches(plain, [*declared, "version"], n=1, cutoff=0)
    raise click.BadParameter(f"there is no such key. The nearest is `{nearest}`.")


def _stored_value(option: Option, value: Any, folder: Path) -> Any:
    _refuse_secret(option, value)
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise click.BadParameter("it takes plain values. Put one that has `: ` or `{` in quotes.")
    if isinstance(option.type, PathType):
        items = [item and _from_folder(item, folder, option.type.may_be_name) for item in items]
    return option.parse(items if isinstance(value, list) else items[0])


def _refuse_secret(option: Option, value: Any) -> None:
    if option.name.endswith("_url") and _URL_WITH_SECRET.search(str(value)):
        raise click.BadParameter(f"it has a password or a key. {_WHERE_SECRETS_GO}")


def _from_folder(value: str, folder: Path, may_be_name: bool) -> str:
    path = folder / os.path.expanduser(value)  # noqa: PTH111 - `Path.expanduser` raises on a user that it does not know
    return value if may_be_name and not paths.is_local(str(path)) else str(path)


def write(given: Mapping[str, Any]) -> Path:
    """A new project file. It has what was `given`, and the other main options as comments."""
    path = Path(given.get("config") or FILE)
    if missing := [one for one in given["inputs"] if not Path(one).exists()]:
        raise InputError.at(missing[0], "does not exist. Give your documents, or a folder of them.")
    text = "\n".join(_lines({"output": path.parent / "dataset", **given}, path.parent))
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError.at(path, "exists already. Edit it, or name another file with --config.") from None
    except OSError as error:
        raise InputError.at(path, f"cannot be written: {error.strerror}. Name another file with --config.") from None
    return path


def _lines(given: dict[str, Any], folder: Path) -> Iterator[str]:
    yield "# Any flag of `sdgq run` is a key here, with _ for -. Paths start at this file. Flags override it."
    yield f"version: {VERSION}\n"
    for option in options_of(RunOptions):
        if option.name == "config" or not (option.is_main or option.is_argument):
            continue
        yield f"# {option.help}"
        if option.name in given:
            yield _line(option, given[option.name], folder)
        else:
            yield f"# {option.name}: {_EXAMPLES.get(option.name, option.metavar)}\n"


def _line(option: Option, value: Any, folder: Path) -> str:
    def written(one: Any) -> Any:
        is_path = isinstance(option.type, PathType) and (not option.type.may_be_name or paths.is_local(str(one)))
        return os.path.relpath(one, folder) if is_path else one

    try:
        _refuse_secret(option, value)
    except click.BadParameter as error:
        raise InputError(f"{option.flag}: {error.message}") from None
    value = [written(one) for one in value] if option.is_repeated else written(value)
    return yaml.safe_dump(
        {option.name: value}, allow_unicode=True, default_flow_style=None if option.is_repeated else False
    )
