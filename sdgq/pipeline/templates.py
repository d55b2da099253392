"""Jinja, set up so that a row's values reach the prompt as they are."""

import json
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from sdgq.files.image_cells import FAULT, ID, is_reference
from sdgq.records import Columns
from sdgq.teachers.images import mark


class _Null(str):
    """Blank as text. It knows its place in the row, for a message."""

    place = ""

    def __repr__(self) -> str:
        return "null"


def values_of(row: Columns) -> Columns:
    values = {name: _with_blanks(value, name) for name, value in row.items()}
    return {"row": values} | values


def _with_blanks(value: Any, place: str) -> Any:
    if value is None:
        null = _Null()
        null.place = place
        return null
    if is_reference(value):
        return mark(value[ID]) if ID in value else _sandbox.undefined(value[FAULT])
    if isinstance(value, dict):
        return {key: _with_blanks(member, f"{place}.{key}") for key, member in value.items()}
    return [_with_blanks(item, f"{place}[{n}]") for n, item in enumerate(value)] if isinstance(value, list) else value


def _with_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_nulls(member) for key, member in value.items()}
    return list(map(_with_nulls, value)) if isinstance(value, list) else None if isinstance(value, _Null) else value


def _to_json(value: Any, indent: int | None = None) -> str:
    """Jinja's own escapes for a web page."""
    return json.dumps(_with_nulls(value), ensure_ascii=False, sort_keys=True, indent=indent)


def _printed(value: Any) -> Any:
    if callable(value) and not isinstance(value, jinja2.Undefined):
        raise jinja2.UndefinedError(f"there is no field `{getattr(value, '__name__', '')}`")
    return "" if value is None else value


class _Sandbox(ImmutableSandboxedEnvironment):
    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, _Null) and not isinstance(argument, slice):
            return self.undefined(f"`{obj.place}` is null, so it has no `{argument}`")
        return super().getitem(obj, argument)


class _FieldsFirst(NodeTransformer):
    """`order.items` is the field, as `order["items"]` is. Only `order.items()` is the method."""

    def visit_Getattr(self, node: nodes.Getattr) -> nodes.Node:
        return nodes.Getitem(self.visit(node.node), nodes.Const(node.attr), node.ctx, lineno=node.lineno)

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        method = node.node if isinstance(node.node, nodes.Getattr) else None
        self.generic_visit(node)
        if method and isinstance(node.node, nodes.Getitem):
            node.node = nodes.Getattr(node.node.node, method.attr, method.ctx, lineno=method.lineno)
        return node


_sandbox = _Sandbox(undefined=jinja2.StrictUndefined, finalize=_printed)
_sandbox.filters["tojson"] = _to_json
_sandbox.tests["none"] = lambda value: value is None or isinstance(value, _Null)


@lru_cache(maxsize=512)
def compiled(source: str) -> jinja2.Template:
    tree = _FieldsFirst().visit(_sandbox.parse(source))
    return _sandbox.from_string(tree.set_environment(_sandbox))


@lru_cache(maxsize=512)
def variables(source: str) -> set[str]:
    tree = _sandbox.parse(source)
    keyed = {
        item.arg.value
        for item in tree.find_all(nodes.Getitem)
        if getattr(item.node, "name", "") == "row" and isinstance(item.arg, nodes.Const)
    }
    return meta.find_undeclared_variables(tree) - {"row"} | keyed
