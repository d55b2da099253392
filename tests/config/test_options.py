"""One declaration is the flag, the Python argument, the key of the project file and the line of the reference."""

import inspect
import json
import os
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

import sdgq
from sdgq.cli import main
from tests.support.processes import ROOT

NEW_OPTION = """    shade: int = option("N", COUNT, "How dark it is.", 3)\n"""
PROBE = """
import json, pathlib, runpy, sdgq, sdgq.api.run
from sdgq.cli import main

def run(options, *_):
    raise LookupError(options.shade)

def shade_in(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except LookupError as seen:
        return seen.args[0]

sdgq.api.run.run = run
seen = [shade_in(sdgq.run), shade_in(main, ["run", "--shade", "4"]), shade_in(sdgq.run, shade=5)]
pathlib.Path("sdgq.yaml").write_text("shade: 6")
seen += [shade_in(main, ["run"]), shade_in(sdgq.run)]
print(json.dumps([seen, sdgq.run.__doc__]))
runpy.run_path("cli_reference.py")
"""


def test_a_new_option_is_one_edit(tmp_path):
    shutil.copytree(ROOT / "sdgq", tmp_path / "sdgq")
    (tmp_path / "pipelines").symlink_to(ROOT / "pipelines")
    shutil.copy(ROOT / "scripts/cli_reference.py", tmp_path)
    file = tmp_path / "sdgq/config/options.py"
    file.write_text(file.read_text().replace("    mcq: bool", NEW_OPTION + "    mcq: bool"))
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    first, page = subprocess.check_output([sys.executable, "-c", PROBE], cwd=tmp_path, env=env, text=True).split(
        "\n", 1
    )
    seen, python_help = json.loads(first)
    assert seen == [3, 4, 5, 6, 6]
    assert "shade: How dark it is. Default: 3." in python_help
    assert "| `--shade N` | How dark it is. Default: 3. |" in page


@pytest.mark.parametrize("name", ["run", "submit", "collect", "inspect", "preview", "eval"])
def test_every_flag_is_a_typed_and_documented_argument(name):
    function = getattr(sdgq, name)
    arguments = inspect.signature(function).parameters
    assert name in dir(sdgq) and all(f"\n    {one}: " in function.__doc__ for one in arguments)
    assert all(one.annotation is not one.empty and one.kind != one.VAR_KEYWORD for one in arguments.values())
    assert {flag.name for flag in main.commands[name].params} - arguments.keys() <= {"as_json", "in_full", "wait"}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"rows": 0}, "rows: 0 is not in the range"),
        ({"answers": "paste"}, "answers: .paste. is not one of"),
        ({"rows": 2.5}, "rows: '2.5' is not a valid integer"),
        ({"format": "alpacca"}, "format: 'alpacca' is not one of 'messages'"),
        ({"model": ["a", "b"]}, "model: it takes a plain value"),
        ({"timeout": float("nan")}, "timeout: nan is no number"),
        ({"budget": "45m"}, "budget: .45m. is no budget"),
        ({"price": "0,15"}, "price: .0,15. is no price"),
        ({"output": ""}, "output: it is empty"),
    ],
)
def test_python_checks_a_value_as_the_command_line_does(given, said):
    with pytest.raises(sdgq.InputError, match=said):
        sdgq.run("absent.md", **given)


def test_help_begins_with_the_few_flags_that_matter():
    first, *others = (
        CliRunner().invoke(main.commands["run"], "--help").output.partition("Main options:\n")[2].split("\n\n")
    )
    flags = [line.split()[0] for line in first.splitlines() if line.startswith("  -")]
    assert {"--model", "--rows", "-o,"} <= set(flags) and len(flags) <= 10
    assert [section.partition(":")[0] for section in others][:2] == [
        "Reading the input",
        "Rows from a table, or from no source",
    ]
