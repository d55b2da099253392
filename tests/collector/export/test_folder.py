import json
import resource
import signal
import subprocess
import sys

import pytest

from sdgq.collector.collect import check_output
from sdgq.collector.export import folder
from sdgq.collector.options import CollectOptions
from sdgq.errors import InputError, SdgqError
from tests.collector.runs import gather, read, taxonomy

KILLED_WHILE_WRITING = """
import os, pathlib, signal, sys
from sdgq.collector.export import files
from tests.collector.runs import gather, taxonomy
files.write_papers = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
gather([taxonomy(3)], pathlib.Path(sys.argv[1]))
"""


def everything(output):
    return {name: (output / name).read_bytes() for name in folder.files_in(output)}


def test_a_foreign_folder_is_refused(out):
    out.mkdir()
    (out / "manifest.json").write_text('{"format_version": 1}')
    with pytest.raises(InputError, match="did not write"):
        check_output(out, CollectOptions())
    with pytest.raises(InputError, match="not a folder that sdgq wrote"):
        gather([out], out.with_name("other"))


@pytest.mark.parametrize("can_exchange", [True, False])
def test_replacing_drops_our_old_files_and_keeps_the_users(out, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(folder, "_exchange", lambda *_: False)
    gather([taxonomy(2)], out, format="instructlab")
    (out / "notes.txt").write_text("mine")
    for _ in range(2):
        gather([taxonomy(1)], out)
    assert len(read(out)) == 16 and not list(out.glob("*sdgq.jsonl"))
    assert (out / "notes.txt").read_text() == "mine"
    assert list(out.parent.glob("*out*")) == [out]


def test_a_kill_leaves_the_earlier_output_whole(out, pytestconfig):
    gather([taxonomy(1)], out)
    before = everything(out)
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_WRITING, out], cwd=pytestconfig.rootpath)
    assert killed.returncode == -signal.SIGKILL
    assert everything(out) == before
    gather([taxonomy(1)], out)
    assert list(out.parent.glob("*out*")) == [out]


@pytest.mark.parametrize("room", [100, 20_000, 150_000])
def test_running_out_of_room_leaves_the_earlier_output_whole(out, room):
    gather([taxonomy(1)], out)
    before = everything(out)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(SdgqError, match="earlier output is as it was"):
            gather([taxonomy()], out, file_type="jsonl")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert everything(out) == before
    assert list(out.parent.glob("*out*")) == [out]


def test_a_damaged_or_newer_folder_is_explained(out):
    gather([taxonomy(1)], out)
    (out / ".sdgq/run-0.gz").write_text("cut")
    with pytest.raises(InputError, match="damaged"):
        gather([out], out)
    (out / "manifest.json").write_text(json.dumps(folder.read_manifest(out) | {"format_version": 99}))
    with pytest.raises(InputError, match="newer sdgq"):
        gather([out], out)
