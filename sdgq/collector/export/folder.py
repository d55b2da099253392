"""An output folder is the user's. Only the files that its manifest lists are sdgq's, and only those are replaced.

New files are made in `.sdgq/draft`. One rename, to `.sdgq/ready`, commits them; then each is renamed into its place.
A kill before the commit changes nothing, and after it whoever next opens the folder does the renames that are left.
"""

import json
import logging
import os
import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from typing import Any

from filelock import FileLock

from sdgq.errors import InputError, SdgqError
from sdgq.files import manifests
from sdgq.files.replacing import copy_access, sync
from sdgq.hashing import digest

log = logging.getLogger(__name__)

FORMAT_VERSION = 3
HIDDEN = ".sdgq"
"""`datasets` does not look into hidden folders."""
_DRAFT, READY, _LOCK = (f"{HIDDEN}/{name}" for name in ("draft", "ready", "lock"))
_CARD = "README.md"
_HELD_OUT = re.compile(r"(^|/)(test|valid)[^/]*$")


def read_manifest(output: Path) -> dict[str, Any] | None:
    """None unless sdgq wrote the folder."""
    if os.path.isdir(output / READY):  # noqa: PTH112 - `Path.is_dir` raises on a name that is too long
        with FileLock(output / _LOCK):
            _move_in(output)
    if (manifest := manifests.read(output)) and manifests.is_of_a_model(manifest):
        raise InputError.at(output, "holds a model that `sdgq train` wrote, and no dataset. Name another folder.")
    return manifest


def write_manifest(draft: Path, facts: dict[str, Any]) -> None:
    hashes = {name: sha256(draft / name) for name in files_in(draft)}
    listed = facts | {"files": [*hashes, manifests.FILE], "sha256": hashes}
    (draft / manifests.FILE).write_text(json.dumps(listed, indent=2) + "\n", encoding="utf-8")


def checksum(folder: Path, names: list[str]) -> str:
    return digest(*(sha256(folder / name) for name in sorted(names)))


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def check_readable(output: Path, remedy: str) -> None:
    """`remedy` is for a folder that sdgq did not write."""
    manifest = read_manifest(output)
    if manifest is None:
        raise InputError.at(output, f"is not a folder that sdgq wrote. {remedy}")
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError.at(output, "was written by a newer sdgq. Upgrade sdgq to read it.")


def check_unedited(output: Path) -> None:
    """Rows are made anew from the runs, so an edit to them would be ignored or overwritten."""
    manifest = read_manifest(output) or {"files": []}
    for name in _edited(output, manifest, list(filter(_has_rows, manifest["files"]))):
        remedy = "To keep the edits, give this file as a recipe's `path`, with another -o. To drop them, delete it."
        raise InputError.at(output / name, f"was changed after sdgq wrote it. {remedy}")


def _has_rows(name: str) -> bool:
    return name.endswith((".parquet", ".jsonl", ".csv")) and name != "rejected.jsonl" and not name.startswith(HIDDEN)


def _edited(output: Path, manifest: dict[str, Any], names: list[str]) -> list[str]:
    there = [name for name in names if (output / name).is_file()]
    if hashes := manifest.get("sha256"):
        return [name for name in there if name in hashes and hashes[name] != sha256(output / name)]
    # Format 1 has one checksum, of all the data, in the card.
    data, card = [name for name in manifest["files"] if name.startswith("data/")], output / _CARD
    stated = data and card.is_file() and re.search(rb"Data checksum (\w+)", card.read_bytes())
    return data if stated and set(data) <= set(there) and stated[1].decode() != checksum(output, data) else []


def nearest(path: Path) -> Path:
    """The path, or the first of its parents that exists."""
    return next(one for one in (path, *path.parents) if os.path.lexists(one))


def check_writable(folder: Path, output: Path) -> None:
    if not (found := nearest(folder)).is_dir() or not os.access(found, os.W_OK | os.X_OK):
        raise InputError.at(output, f"cannot be made, as {found} is not a writable folder. Choose another -o.")


def has_files(folder: Path) -> bool:
    """Hidden ones do not count, nor what an empty disk has."""
    return any(path.name != "lost+found" for path in folder.glob("[!.]*"))


def check(output: Path, overwrite: bool) -> None:
    if output.is_file():
        raise InputError.at(output, "is a file. Give -o a new folder, or a name that ends in .jsonl, .csv or .parquet.")
    check_writable(output, output)
    if overwrite:
        return
    if read_manifest(output):
        check_readable(output, "")
        check_unedited(output)
    elif not (output / HIDDEN).exists() and has_files(output):
        remedy = "Give -o a new or empty folder, or add --overwrite to replace those that have the names of sdgq's."
        raise InputError.at(output, f"has files that sdgq did not write. {remedy}")


@contextmanager
def explained(output: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise SdgqError(
            f"Could not write {output}: {getattr(error, 'strerror', None) or error}. Any earlier output is as it was. "
            "Free some space or choose another -o, then repeat the command."
        ) from error


@contextmanager
def replacing(output: Path, overwrite: bool) -> Iterator[Path]:
    """An empty folder whose files go into `output` if the block ends well, and vanish if not. Writers take turns."""
    draft, existing = output / _DRAFT, nearest(output / HIDDEN)
    with explained(output):
        (output / HIDDEN).mkdir(parents=True, exist_ok=True)
        with FileLock(output / _LOCK):
            _move_in(output)
            shutil.rmtree(draft, ignore_errors=True)
            try:
                draft.mkdir(mode=0o700)
                yield draft
                _commit(draft, output, overwrite)
            except BaseException:
                shutil.rmtree(draft, ignore_errors=True)
                if existing != output / HIDDEN and not (output / READY).exists():
                    (output / _LOCK).unlink(missing_ok=True)
                    _prune(output / HIDDEN, existing)
                raise
            try:
                _move_in(output)
            except KeyboardInterrupt:
                _move_in(output)
                raise


def _commit(draft: Path, output: Path, overwrite: bool) -> None:
    check(output, overwrite)
    ours = set((manifests.read(output) or {}).get("files", ()))
    for name in files_in(draft):
        target, parent = output / name, nearest((output / name).parent)
        check_writable(parent, target)
        if target.is_dir() or parent.stat().st_dev != draft.stat().st_dev:
            raise InputError.at(target, "is a folder, or on another disk, and sdgq must put a file there. Move it.")
        if os.path.lexists(target) and not (overwrite or name in ours or name.startswith(HIDDEN)):
            raise InputError.at(target, "is yours, and sdgq writes a file of that name. Move it, or add --overwrite.")
        sync(draft / name)
        copy_access(target, draft / name)
    draft.rename(output / READY)
    sync(output / HIDDEN)


def _move_in(output: Path) -> None:
    """Safe to repeat from any point, since the old manifest stays until the last step."""
    ready, old = output / READY, manifests.read(output) or {"files": []}
    try:
        if new := manifests.read(ready):
            waiting = [name for name in files_in(ready) if name != manifests.FILE]
            stale = sorted({*old["files"]} - {*new["files"]})
            papers = [name for name in (*waiting, *stale) if not _has_rows(name) and not name.startswith(HIDDEN)]
            edited = _edited(output, old, papers)
            # Never may old test rows stand beside new training rows, which could be the same ones.
            for name in filter(_has_rows, filter(_HELD_OUT.search, {*waiting, *stale} & {*old["files"]})):
                if old.get("sha256", {}).get(name, "") != new["sha256"].get(name):
                    (output / name).unlink(missing_ok=True)
            # The card has the checksum by which `datasets` caches the rows, so it follows them.
            for name in sorted(waiting, key=lambda name: (name == _CARD, bool(_HELD_OUT.search(name)))):
                _put(ready / name, output / name, name in edited)
            for name in (name for name in stale if name not in edited and not (output / name).is_dir()):
                (output / name).unlink(missing_ok=True)
                _prune((output / name).parent, output)
            (ready / manifests.FILE).replace(output / manifests.FILE)
    except OSError as error:
        remedy = "They are safe: remove the cause, and repeat the command."
        raise SdgqError(f"Could not put the new files of {output} in place: {error}. {remedy}") from error
    shutil.rmtree(ready, ignore_errors=True)


def _put(source: Path, target: Path, is_edited: bool) -> None:
    if is_edited:
        aside = target
        while os.path.lexists(aside):
            aside = aside.with_name(f"{aside.name}.yours")
        log.warning("sdgq writes %s, so yours is kept as %s.", target, aside.name)
        target.rename(aside)
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)


def _prune(folder: Path, top: Path) -> None:
    """Removes the folder and its parents below `top`, as far as they are empty."""
    with suppress(OSError):
        while folder != top:
            folder.rmdir()
            folder = folder.parent
