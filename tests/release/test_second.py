"""What the release 5ffc215 stored must open whole in every later one.

`second/` and `second.json` were made by that commit, with a scripted teacher behind an endpoint, and are never made
again. `redis.rdb` has a finished run of each type of row, and two whose worker was killed. The verdicts in `documents`
and `table` were given on its review page after they were written, and `mix` is what it made of `recipe.yaml`.
"""

import inspect
import json
import shutil
from pathlib import Path
from urllib.request import urlopen

import pytest

import sdgq as package
from sdgq.cli import main
from sdgq.pipeline.load import PipelineFile
from sdgq.pipeline.registry import BUILT_IN_BLOCKS
from tests.support.endpoint import prompt_of
from tests.support.processes import ROOT, rows_of, until

FILES = Path(__file__).with_name("second")
PINS = json.loads(Path(__file__).with_name("second.json").read_text())
RUNS = PINS["runs"]
UNFINISHED = ("depot", "notes")


@pytest.fixture
def user(sdgq):
    shutil.copytree(FILES, sdgq.folder, dirs_exist_ok=True)
    return sdgq


def assert_has(rows, pinned):
    """Later releases may add columns."""
    assert [{name: row[name] for name in old} for row, old in zip(rows, pinned, strict=True)] == pinned


@pytest.mark.parametrize("name", [name for name in RUNS if name not in UNFINISHED])
def test_a_finished_run_gives_all_its_rows(user, stored, name):
    user("collect", name, "-o", "out")
    assert_has(rows_of(user.folder / "out"), RUNS[name]["rows"])


@pytest.mark.parametrize("name", UNFINISHED)
def test_an_unfinished_run_gives_the_rows_that_it_has(user, stored, name):
    user("collect", name, "--partial", "-o", "out")
    assert_has(rows_of(user.folder / "out"), RUNS[name]["rows"])


def test_an_unfinished_run_whose_blocks_are_gone_says_how_to_make_the_rest(user, stored):
    said = [user(*words.split(), code=1).stderr for words in ("collect depot", "collect depot --wait", "retry depot")]
    said += [user("collect", "depot", "--partial").stderr, user("status", "depot").stdout]
    assert all("--partial` gives the rows" in one and "submit its input again" in one for one in said)
    assert [run["name"] for run in user.status()["runs"] if run["state"] == "outdated"] == ["depot"]


def test_an_unfinished_run_whose_blocks_remain_goes_on(user, stored, endpoint):
    endpoint.script = lambda body: f"Label {prompt_of(body).split()[-1]}"
    user.start("worker", *endpoint.flags)
    user("collect", "notes", "--wait", "-o", "out")
    assert [row["output"] for row in rows_of(user.folder / "out")] == [f"Label {n}" for n in range(40)]
    assert all(int(prompt_of(body).split()[-1]) >= len(RUNS["notes"]["rows"]) for body in endpoint.bodies)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("name", ["documents", "table"])
def test_a_folder_keeps_its_rows_and_obeys_its_verdicts(user, name, in_place):
    output = name if in_place else "out"
    user("collect", name, "-o", output)
    assert_has(rows_of(user.folder / output), PINS["reviewed"][name]["train"])
    assert (user.folder / name / "review.jsonl").read_bytes() == (FILES / name / "review.jsonl").read_bytes()


def test_the_verdicts_on_a_table_hold_for_its_run_collected_into_the_folder(user, stored):
    user("collect", "tickets", "-o", "table")
    assert_has(rows_of(user.folder / "table"), PINS["reviewed"]["table"]["train"])


@pytest.mark.parametrize(
    ("name", "verdicts"),
    [("documents", "corrected corrected drop keep keep"), ("table", "corrected drop drop keep")],
)
def test_the_review_page_shows_its_verdicts(user, name, verdicts):
    server = user.start("review", name)
    until(lambda: "\n" in server.log.read_text())
    with urlopen(server.log.read_text().split()[0] + "rows?show=judged") as response:
        assert sorted(row["verdict"] for row in json.load(response)["rows"]) == verdicts.split()


@pytest.mark.parametrize("source", ["--recipe recipe.yaml", "mix"])
def test_its_recipe_gives_the_same_mix(user, stored, source):
    user("collect", *source.split(), "-o", "out")
    assert_has(rows_of(user.folder / "out"), rows_of(FILES / "mix"))


def test_the_same_table_is_the_same_run(user, stored):
    assert user("submit", *RUNS["tickets"]["arguments"].split()).stdout.strip() == RUNS["tickets"]["id"]


def test_its_commands_flags_and_python_arguments_remain():
    for name, flags in PINS["commands"].items():
        assert set(flags.split()) <= {flag for parameter in main.commands[name].params for flag in parameter.opts}
    for name, arguments in PINS["functions"].items():
        assert set(arguments.split()) <= inspect.signature(getattr(package, name)).parameters.keys()


def test_each_of_its_blocks_remains_or_is_refused_with_a_way_to_upgrade():
    for name in sorted(set(PINS["blocks"].split()) - BUILT_IN_BLOCKS.keys()):
        with pytest.raises(package.InputError, match=f"no block type {name}.*CHANGELOG.md"):
            PipelineFile(Path("copy.yaml"), "knowledge", {"blocks": [{"name": "old", "type": name}]})
        assert f"`{name}`" in (ROOT / "CHANGELOG.md").read_text()
