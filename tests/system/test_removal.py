"""A slip of the hand, or a shell variable that is not set, changes no run."""

import pytest


@pytest.mark.parametrize("command", ["rm", "cancel", "retry", "status", "collect"])
def test_an_empty_name_is_no_run(sdgq, command):
    sdgq("submit", *sdgq.numbers(1))
    for name in ("", " "):
        assert "is empty" in sdgq(command, name, code=2).stderr
    assert [run["state"] for run in sdgq.status()["runs"]] == ["waiting"]


def test_rm_takes_only_a_name_that_means_one_run(sdgq):
    first = sdgq("submit", *sdgq.numbers(1), "--name", "twin").stdout.strip()
    assert "Give the whole id" in sdgq("rm", first[0], code=2).stderr
    second = sdgq("submit", *sdgq.numbers(2), "--name", "twin").stdout.strip()
    assert f"{first} or {second}" in sdgq("rm", "twin", code=2).stderr
    assert first in sdgq("rm", first[:6]).stdout and second in sdgq("rm", "twin").stdout


@pytest.mark.parametrize("words", [("submit", ""), ("collect", "-o", ""), ("review", "")])
def test_an_empty_path_is_not_the_working_folder(sdgq, words):
    sdgq.write("private.md", "The safe in the office holds 40 gold coins.")
    assert "is empty" in sdgq(*words, code=2).stderr
