"""Finding a type by its name. Only installed code is found: a pipeline, which may come from Redis, names no module."""

from collections.abc import Mapping
from importlib.metadata import entry_points
from typing import TypeVar, cast

T = TypeVar("T")


def look_up(what: str, name: str, built_in: Mapping[str, T], group: str) -> T:
    if name in built_in:
        return built_in[name]
    plugins = entry_points(group=group)
    if name not in plugins.names:
        known = ", ".join(sorted({*built_in, *plugins.names}))
        remedy = f"If sdgq once had it, see CHANGELOG.md. Else install the package that has it, or use one of: {known}"
        raise ValueError(f"there is no {what} {name}. {remedy}")
    try:
        return cast(T, plugins[name].load())
    except Exception as error:  # Importing someone's package can raise anything.
        raise ValueError(f"the {what} {name} cannot be loaded ({error}). Install its package again") from error
