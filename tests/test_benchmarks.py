"""The benchmarks are too slow to run here, but a rename must not leave one broken."""

import importlib

import pytest

from tests.support.processes import ROOT

OPTIONAL = {"torch", "transformers", "trl", "peft", "instructlab"}


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "benchmarks").glob("*.py")))
def test_a_benchmark_finds_what_it_imports(name):
    try:
        module = importlib.import_module(f"benchmarks.{name}")
    except ModuleNotFoundError as error:
        if error.name not in OPTIONAL:
            raise
        pytest.skip(f"it needs {error.name}")
    assert module.__doc__
