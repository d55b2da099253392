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
from sdgq.collector.export import folder
from tests.collector.runs import gather, taxonomy
folder.write_manifest = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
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


def test_links_and_empty_folders_are_kept(out, tmp_path):
    gather([taxonomy(1)], out)
    (out / "empty/inside").mkdir(parents=True)
    links = {"folder": tmp_path, "data/up": out / "empty", "broken": tmp_path / "absent"}
    for name, target in links.items():
        (out / name).symlink_to(target)
    gather([out], out)
    assert {name: (out / name).readlink() for name in links} == links and (out / "empty/inside").is_dir()


def test_edited_rows_are_neither_ignored_nor_overwritten(out, tmp_path, file):
    gather([taxonomy(1)], out, file_type="jsonl")
    [rows] = (out / "data").iterdir()
    rows.write_text(rows.read_text().replace("0 grams", "0 tons"))
    for runs, output in (([out], tmp_path / "other"), ([out], out), ([taxonomy(1)], out)):
        with pytest.raises(InputError, match=rf"{rows.name}: was changed.*recipe's `path`"):
            gather(runs, output)
    gather([], tmp_path / "other", recipe=file("mix.yaml", f"datasets: [{{path: {rows}}}]"))
    assert read(tmp_path / "other")[0]["answer"] == "0 tons"
    rows.unlink()
    assert gather([out], out).rows == {"train": 16}


def test_an_edited_card_is_kept_beside_the_new_one(out, caplog):
    for text in ("First", "Second"):
        gather([taxonomy(1)], out)
        (out / "README.md").write_text(text)
    gather([taxonomy(1)], out)
    assert sorted(path.read_text() for path in out.glob("README.md.yours*")) == ["First", "Second"]
    assert "README.md.yours" in caplog.text
