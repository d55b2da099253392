"""The declared and the pinned packages, as they are installed."""

import ast
import sys
import tomllib
from importlib.metadata import distributions, packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from sdgq.errors import SdgqError
from sdgq.extras import EXTRAS
from tests.support.processes import EXAMPLES, ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def imported_modules():
    for path in (ROOT / "sdgq").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                yield from (name.partition(".")[0] for name in names)


def test_every_package_that_is_imported_is_declared():
    extras = (one for name, own in PROJECT["optional-dependencies"].items() if name != "dev" for one in own)
    declared = {canonicalize_name(Requirement(one).name) for one in (*PROJECT["dependencies"], *extras)}
    owners, modules = packages_distributions(), set(imported_modules()) - {"sdgq", *sys.stdlib_module_names}
    undeclared = [one for one in modules if declared.isdisjoint(map(canonicalize_name, owners.get(one, [one])))]
    assert len(modules) > 30 and undeclared == []


def test_a_missing_extra_is_named_before_anything_is_submitted(bench, monkeypatch):
    assert EXTRAS.keys() <= PROJECT["optional-dependencies"].keys()
    monkeypatch.setitem(sys.modules, "math_verify", None)
    with pytest.raises(SdgqError, match=r"pip install 'sdgq\[reasoning]'"):
        bench.submit(dataset=str(EXAMPLES / "problems.csv"), pipeline="reasoning")
    assert bench.session.runs.all() == []


def test_no_pin_needs_a_later_python_than_the_oldest_that_we_support():
    pinned = {
        canonicalize_name(line.partition("==")[0]) for line in (ROOT / "constraints.txt").read_text().splitlines()
    }
    needs = {one.name: one.metadata.get("Requires-Python", "") for one in distributions()}
    needs = {name: python for name, python in needs.items() if canonicalize_name(name) in pinned}
    assert len(needs) > 50 and [name for name, python in needs.items() if "3.11.0" not in SpecifierSet(python)] == []
