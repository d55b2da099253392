"""A file of tool schemas, as OpenAI, Anthropic or MCP write them."""

import random
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, SchemaError

from sdgq.errors import InputError, Problem
from sdgq.files.tables import open_table
from sdgq.files.yaml import load_yaml
from sdgq.hashing import seed_from
from sdgq.producer.kinds import is_yaml
from sdgq.records import (
    Columns,
    VariationInput,
)

MOST_OFFERED = 8
"""A row offers its own tool and some others, so that a long file does not fill the student's context."""
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")


def read_tools(path: Path) -> list[Columns]:
    """Each has `name`, `description` and `parameters`."""
    if is_yaml(path):
        given = load_yaml(path, typed=True)
        given = given.get("tools", [given]) if isinstance(given, dict) else given
    else:
        given = list(open_table(str(path), lambda names: bool({"name", "function"} & set(names))).rows())
    tools: dict[str, Columns] = {}
    problems = []
    for number, entry in enumerate(given if isinstance(given, list) and given else [None], 1):
        try:
            tool = _tool(entry)
            if tools.setdefault(tool["name"], tool) is not tool:
                raise ValueError(f"is a second `{tool['name']}`. Rename one")
        except ValueError as error:
            problems.append(Problem(str(path), getattr(entry, "line", None), f"tool {number} {error}."))
    if problems:
        raise InputError(*problems)
    return list(tools.values())


def _tool(entry: Any) -> Columns:
    entry = entry.get("function") or entry if isinstance(entry, dict) else None
    if not (isinstance(entry, dict) and isinstance(entry.get("name"), str) and entry["name"]):
        raise ValueError('has no name. Write it as {"name": ..., "description": ..., "parameters": {...}}')
    schema = next(filter(None, map(entry.get, _SCHEMA_KEYS)), {"type": "object", "properties": {}})
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(
            f"({entry['name']}) has a faulty schema at {error.json_path}: {error.message}. Mend it"
        ) from None
    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise ValueError(
            f'({entry["name"]}) needs "type": "object" in its parameters, with the rest under "properties"'
        )
    return {"name": entry["name"], "description": str(entry.get("description") or ""), "parameters": schema}


def tool_units(leaf: str, tools: list[Columns], parts: int, seed: int) -> list[VariationInput]:
    units = []
    for number, tool in enumerate(tools):
        rng = random.Random(seed_from(seed, tool["name"]))
        others = [other for other in tools if other is not tool]
        offered = [tool, *rng.sample(others, min(len(others), MOST_OFFERED - 1))]
        rng.shuffle(offered)
        row = {"tool": tool["name"], "tools": offered}
        units.append(
            VariationInput(leaf=leaf, source=leaf, headings=(tool["name"],), parts=parts, first_row=number, rows=(row,))
        )
    return units
