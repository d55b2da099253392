"""What the release 97d19f4 stored and offered must hold in every later one.

`files/` and `pins.json` were made by that commit, with `teacher.py` behind an endpoint. They are never made again:
a failure here is a broken promise. `redis.rdb` has two finished runs, two whose worker was killed, and one that waits
for its second model.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sdgq.cli import main
from sdgq.gateway.app import Gateway
from sdgq.paths import BUILT_IN
from tests.release import teacher
from tests.support.endpoint import prompt_of
from tests.support.processes import RELEASE, rejections_of, rows_of
from tests.support.teachers import able

PINS = json.loads(Path(__file__).with_name("pins.json").read_text())
RUNS = PINS["runs"]


@pytest.fixture
def user(sdgq, endpoint):
    """Commands in a folder that has the release's files."""
    shutil.copytree(RELEASE, sdgq.folder, dirs_exist_ok=True)
    endpoint.script = teacher.reply
    return sdgq


def as_pinned(folder):
    return [row["id"] if "question" in row else row for row in rows_of(folder)]


def test_its_runs_open_and_finish_with_no_stored_reply_asked_for_again(user, stored, endpoint):
    assert [run["state"] for run in user.status()["runs"]].count("done") == 2
    user("worker", *endpoint.flags, "--burst")
    user("worker", "--endpoint-url", endpoint.url, "--model", "marker", "--burst")
    assert endpoint.bodies and not set(map(teacher.mark, endpoint.bodies)) & set(PINS["answered"])
    assert {key.decode() for key in stored.keys("sdgq:reply:*")} <= set(PINS["reply keys"])
    for name in ("kiln", "labels", "titles"):
        user("collect", name, "-o", name)
        assert as_pinned(user.folder / name) == RUNS[name]["rows"]


@pytest.mark.parametrize("name", ["depot", "depot-12"])
def test_its_unfinished_runs_of_grounded_give_the_rows_that_they_have(user, stored, name):
    [run] = (run for run in user.status()["runs"] if run["name"] == name)
    user("collect", name, "--partial", "-o", name)
    kept = as_pinned(user.folder / name)
    assert len(kept) == run["rows"] > 0 and set(kept) <= set(RUNS[name]["rows"])


def test_the_same_inputs_are_the_same_runs_and_a_new_one_gets_no_reply_of_an_unknown_server(user, stored, endpoint):
    user("rm", "labels")
    user("submit", *RUNS["labels"]["arguments"].split(), "--name", "labels")
    user("rm", "titles")
    user("worker", *endpoint.flags, "--burst")
    user("collect", "--recipe", "recipe.yaml", "--test-size", 0.3, "-o", "again")
    assert len(endpoint.bodies) == len(RUNS["labels"]["rows"])
    assert_has_all_of(user.folder / "again", RELEASE / "output")
    for pinned in (pinned for pinned in RUNS.values() if "grounded" not in pinned["arguments"]):
        assert user("submit", *pinned["arguments"].split()).stdout.strip() == pinned["id"]


def assert_has_all_of(folder, released):
    for row, old in zip(rows_of(folder), rows_of(released), strict=True):
        assert list(row.items())[: len(old)] == list(old.items())
    assert rejections_of(folder) == rejections_of(released)
    new, old = (json.loads((one / "manifest.json").read_text()) for one in (folder, released))
    # Its multiple-choice tasks asked trained questions.
    assert new.keys() >= old.keys() and set(new["files"]) >= {name for name in old["files"] if "mcq/" not in name}
    assert {name: new["counts"][name] for name in old["counts"]} == old["counts"]
    assert (folder / "recipe.yaml").read_text() == (released / "recipe.yaml").read_text()


def test_its_output_folder_is_remixed_whole_and_an_edit_to_it_is_noticed(user):
    assert "there are no tasks" in user("collect", "output", "--test-size", 0.3, "-o", "remix").stderr
    assert_has_all_of(user.folder / "remix", RELEASE / "output")
    shutil.copy(*sorted((user.folder / "output/data").iterdir()))
    assert "was changed" in user("collect", "output", "-o", "output", code=2).stderr


def test_a_program_written_for_it_works_once_its_copy_of_grounded_is_made_again(user, endpoint):
    shutil.copytree(BUILT_IN / "grounded", user.folder / "pipelines/grounded", dirs_exist_ok=True)
    endpoint.script = lambda body: able()(prompt_of(body))
    env = user.install("program", blocks=("ShoutBlock", "ShoutBlock")) | {"HF_DATASETS_CACHE": str(user.folder / "hf")}
    printed = subprocess.check_output([sys.executable, "program.py", endpoint.url], cwd=user.folder, env=env, text=True)
    rows, *rest = printed.splitlines()
    assert int(rows) > 0 and rest == PINS["program"][1:]  # How many rows `grounded` makes was never promised.


def test_its_commands_flags_and_routes_remain():
    for name, flags in PINS["commands"].items():
        assert set(flags) <= {flag for parameter in main.commands[name].params for flag in parameter.opts}
    routes = Gateway(None).app().routes
    assert set(PINS["routes"]) <= {f"{method} {route.path}" for route in routes for method in route.methods}


def test_its_copy_of_grounded_is_refused_with_the_way_to_upgrade(user):
    said = user("submit", *RUNS["depot"]["arguments"].split(), code=2).stderr
    assert "no block type TrialBlock" in said and "CHANGELOG.md" in said
