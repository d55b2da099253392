import json
import resource
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from sdgq.collector import verdicts
from sdgq.collector.collect import check_output
from sdgq.collector.export import folder
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError, SdgqError
from tests.collector.runs import gather, read, taxonomy
from tests.support.kills import was_killed


def everything(output):
    return {name: (output / name).read_bytes() for name in folder.files_in(output)}


def test_a_foreign_folder_is_refused(out):
    out.mkdir()
    (out / "manifest.json").write_text('{"format_version": 1}')
    with pytest.raises(InputError, match="did not write"):
        check_output(DatasetOptions(output=out))
    with pytest.raises(InputError, match="not a folder that sdgq wrote"):
        gather([out], out.with_name("other"))


def test_with_overwrite_a_foreign_folder_keeps_all_that_is_not_in_the_way(out):
    (out / "data").mkdir(parents=True)
    for name in ("README.md", "data/mine.csv"):
        (out / name).write_text("mine")
    gather([taxonomy(1)], out, overwrite=True)
    assert "rows" in (out / "README.md").read_text() and (out / "data/mine.csv").read_text() == "mine"
    assert gather([taxonomy(1)], out).rows == {"train": 16}


def test_replacing_drops_our_old_files_and_leaves_the_folder_and_the_users_where_they_are(out, monkeypatch):
    gather([taxonomy(2)], out, format="instructlab")
    (out / "data/notes.txt").write_text("mine")
    theirs = [out, out / "data", out / "data/notes.txt"]
    inodes = [path.stat().st_ino for path in theirs]
    monkeypatch.chdir(out)
    with (out / "run.log").open("w") as log:
        for _ in range(2):
            gather([taxonomy(1)], Path())
            print("line", file=log, flush=True)
    assert len(read(out)) == 16 and not list(out.glob("[!.]*sdgq*"))
    assert [path.stat().st_ino for path in theirs] == inodes and (out / "run.log").read_text() == "line\n" * 2
    assert list(out.parent.glob("*out*")) == [out]


def test_modes_are_kept(out):
    out.mkdir(mode=0o700)
    gather([taxonomy(1)], out)
    verdicts.add(out, verdict := verdicts.Verdict(id="0123456789abcdef", verdict="drop"))
    modes = {"": 0o700, "data": 0o750, "data/train-00000-of-00001.parquet": 0o600, "manifest.json": 0o400}
    modes |= {"README.md": 0o664, "review.jsonl": 0o600}
    for name, mode in modes.items():
        (out / name).chmod(mode)
    gather([taxonomy(2)], out)
    verdicts.add(out, verdict)
    assert {name: (out / name).stat().st_mode & 0o777 for name in modes} == modes


def test_a_file_of_the_users_that_has_a_name_of_ours_is_not_touched(out):
    gather([taxonomy(1)], out)
    (out / "recipe.yaml").write_text("datasets: [{run: r1}]")
    (elsewhere := out.with_name("mix.yaml")).write_text("datasets: [{run: r1, count: 3}]")
    before = everything(out)
    with pytest.raises(InputError, match=r"recipe.yaml: is yours"):
        gather([taxonomy(1)], out, recipe=elsewhere)
    assert everything(out) == before


def test_a_manifest_cannot_have_files_outside_its_folder_removed(out, file):
    gather([taxonomy(1)], out)
    manifest, outside = folder.read_manifest(out), file("notes.txt", "mine")
    (out / "manifest.json").write_text(
        json.dumps(manifest | {"files": [*manifest["files"], "../notes.txt", str(outside)]})
    )
    gather([taxonomy(1)], out)
    assert outside.exists()


@pytest.mark.parametrize("before", [None, {"test_size": 0.5, "file_type": "jsonl"}])
def test_a_kill_at_any_step_leaves_one_output_whole_and_no_test_row_among_the_training_rows(tmp_path, before):
    def write(output):
        gather([taxonomy(3)], output, test_size=0.2, file_type="jsonl", format="openai")

    def state(output):
        return {name: (output / name).read_bytes() for name in (folder.read_manifest(output) or {}).get("files", ())}

    old, out = tmp_path / "old", tmp_path / "out"
    old.mkdir()
    if before:
        gather([taxonomy(3)], out, **before | {"format": "openai", "recipe": mix(tmp_path)})
        out.replace(old)
    write(shutil.copytree(old, out))
    states, seen = [state(old), state(out)], set()
    for step in count(1):
        shutil.rmtree(out)
        if not was_killed(step, tmp_path, write, shutil.copytree(old, out)):
            break
        train, test = ({line for path in out.glob(f"data/{s}-*") for line in path.open()} for s in ("train", "test"))
        assert not train & test
        seen.add(states.index(state(out)))
        write(out)
        assert everything(out).keys() == {*states[1], ".sdgq/lock"} and state(out) == states[1]
    assert seen == {0, 1}


def mix(folder):
    (folder / "mix.yaml").write_text("datasets: [{run: r1}]")
    return folder / "mix.yaml"


@pytest.fixture
def ctrl_c_interrupts():
    """A shell's background job ignores it."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def test_ctrl_c_among_the_last_renames_lets_them_finish(out, monkeypatch, ctrl_c_interrupts):
    gather([taxonomy(1)], out)
    put, calls = folder._put, count()
    monkeypatch.setattr(
        folder, "_put", lambda *given: signal.raise_signal(signal.SIGINT) if next(calls) == 1 else put(*given)
    )
    with pytest.raises(KeyboardInterrupt):
        gather([taxonomy(2)], out)
    assert len(read(out)) == 32 and not (out / ".sdgq/ready").exists()


def test_verdicts_from_two_pages_during_collects_are_all_kept(out):
    gather([taxonomy(1)], out)

    def judge(page):
        for number in range(40):
            verdicts.add(out, verdicts.Verdict(id=f"{page}{number:015}", verdict="drop"))

    with ThreadPoolExecutor() as threads:
        tasks = [threads.submit(judge, page) for page in "ab"]
        tasks += [threads.submit(gather, [out], out) for _ in range(3)]
    assert [task.exception() for task in tasks] == [None] * 5
    assert len(verdicts.of_folder(out)) == 80 and len(read(out)) == 16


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
    (edited,) = (out / "data").iterdir()
    edited.write_text("mine")
    gather([taxonomy(1)], out, overwrite=True)
    assert len(read(out)) == 16


def test_an_edited_card_is_kept_beside_the_new_one(out, caplog):
    for text in ("First", "Second"):
        gather([taxonomy(1)], out)
        (out / "README.md").write_text(text)
    gather([taxonomy(1)], out)
    assert sorted(path.read_text() for path in out.glob("README.md.yours*")) == ["First", "Second"]
    assert "README.md.yours" in caplog.text
