"""The values that a site's settings give to its pages. The settings are read as data, and never run."""

import ast
import functools
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

from sdgq.producer.documents.markup.includes import SourceFile

Values = dict[str, str]


class _Loader(yaml.BaseLoader):
    """Keeps scalars as they were typed. A tagged one, such as `!ENV PORT`, has a value only when the site is built."""


def _untagged(loader: yaml.BaseLoader, tag: str, node: yaml.Node) -> object:
    if isinstance(node, yaml.MappingNode):
        return loader.construct_mapping(node)
    return node.value if isinstance(node, yaml.ScalarNode) and tag.endswith(":str") else None


_Loader.add_multi_constructor("", _untagged)


@functools.lru_cache(16)
def yaml_values(text: str) -> Values:
    """By their dotted paths. JSON is YAML too."""
    try:
        return dict(_flat(yaml.load(text.expandtabs(2), _Loader), ""))
    except (yaml.YAMLError, RecursionError):
        return {}


@functools.lru_cache(16)
def python_values(source: str) -> Values:
    """Literals that are assigned once and for all."""
    values: Values = {}
    with suppress(SyntaxError, ValueError):
        tree = ast.parse(source)
        names = Counter(one.id for one in ast.walk(tree) if isinstance(one, ast.Name) and type(one.ctx) is ast.Store)
        for statement in tree.body:
            if isinstance(statement, ast.Assign):
                for target in statement.targets:
                    if isinstance(target, ast.Name) and names[target.id] == 1:
                        values |= _flat(_literal(statement.value), f"{target.id}.")
    return values


def _literal(node: ast.expr) -> object:
    if isinstance(node, ast.Dict):
        return {_literal(key): _literal(value) for key, value in zip(node.keys, node.values, strict=True) if key}
    return node.value if isinstance(node, ast.Constant) else None


def _flat(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(inner, f"{path}{key}.")
    elif value is not None:
        yield path[:-1], str(value)


def settings(file: SourceFile, name: str) -> Values:
    """Those in the nearest file of that name."""
    found = file.include(name, search=True)
    return (python_values if name.endswith(".py") else yaml_values)(found[1]) if found else {}


def under(path: str, values: Values, prefix: str = "") -> Values:
    return {prefix + name.removeprefix(path): value for name, value in values.items() if name.startswith(path)}


def markdown_values(file: SourceFile, front_matter: str) -> Values:
    """What `{{ name }}` may stand for in MkDocs, MyST, Jupyter Book, Jekyll and Mintlify. The page's own come last."""
    page, book = yaml_values(front_matter), settings(file, "_config.yml")
    mkdocs = settings(file, "mkdocs.yml") or settings(file, "mkdocs.yaml")
    return {
        **under("", mkdocs, "config."),
        **under("extra.", mkdocs),
        **under("extra.", mkdocs, "extra."),
        **under("myst_substitutions.", settings(file, "conf.py")),
        **under("parse.myst_substitutions.", book),
        **under("", book, "site."),
        **under("variables.", settings(file, "docs.json")),
        **page,
        **under("", page, "page."),
        **under("", page, "page.meta."),
        **under("substitutions.", page),
        **under("myst.substitutions.", page),
    }
