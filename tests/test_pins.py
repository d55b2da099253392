"""The pinned packages, as they are installed."""

from importlib.metadata import distributions

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.support.processes import ROOT


def test_no_pin_needs_a_later_python_than_the_oldest_that_we_support():
    pinned = {
        canonicalize_name(line.partition("==")[0]) for line in (ROOT / "constraints.txt").read_text().splitlines()
    }
    needs = {one.name: one.metadata.get("Requires-Python", "") for one in distributions()}
    needs = {name: python for name, python in needs.items() if canonicalize_name(name) in pinned}
    assert len(needs) > 50 and [name for name, python in needs.items() if "3.11.0" not in SpecifierSet(python)] == []
