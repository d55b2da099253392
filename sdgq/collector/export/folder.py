"""Replaces an output folder all at once, and only if it is one of ours."""

import ctypes
import glob
import json
import logging
import os
import re
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path
from typing import Any

import psutil

from sdgq.errors import InputError, SdgqError
from sdgq.hashing import digest

log = logging.getLogger(__name__)

FORMAT_VERSION = 2
GENERATOR = "sdgq"


def read_manifest(output: Path) -> dict[str, Any] | None:
    """None unless sdgq wrote the folder."""
    try:
        manifest = json.loads((output / "manifest.json").read_bytes())
    except (OSError, ValueError):
        return None
    ours = isinstance(manifest, dict) and manifest.get("generator") == GENERATOR
    return manifest if ours and {"format_version", "files"} <= set(manifest) else None


def write_manifest(draft: Path, facts: dict[str, Any]) -> None:
    hashes = {name: _sha256(draft / name) for name in files_in(draft)}
    listed = facts | {"files": [*hashes, "manifest.json"], "sha256": hashes}
    (draft / "manifest.json").write_text(json.dumps(listed, indent=2) + "\n", encoding="utf-8")


def checksum(folder: Path, names: list[str]) -> str:
    return digest(*(_sha256(folder / name) for name in sorted(names)))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _edited(output: Path, manifest: dict[str, Any]) -> list[str]:
    there = [name for name in manifest["files"] if (output / name).is_file()]
    if hashes := manifest.get("sha256"):
        return [name for name in there if name in hashes and hashes[name] != _sha256(output / name)]
    # Format 1 has one checksum, of all the data, in the card.
    data = [name for name in manifest["files"] if name.startswith("data/")]
    stated = "README.md" in there and re.search(rb"Data checksum (\w+)", (output / "README.md").read_bytes())
    return data if stated and set(data) <= set(there) and stated[1].decode() != checksum(output, data) else []


def check_readable(output: Path, remedy: str) -> None:
    """`remedy` is for a folder that sdgq did not write."""
    manifest = read_manifest(output)
    if manifest is None:
        raise InputError.at(output, f"is not a folder that sdgq wrote. {remedy}")
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError.at(output, "was written by a newer sdgq. Upgrade sdgq to read it.")


def check_unedited(output: Path) -> None:
    """Rows are made anew from the runs, so an edit to them would be ignored or overwritten."""
    for name in _edited(output, manifest) if (manifest := read_manifest(output)) else ():
        if name.endswith((".parquet", ".jsonl", ".csv")) and name != "rejected.jsonl":
            remedy = "To keep the edits, give this file as a recipe's `path`, with another -o. To drop them, delete it."
            raise InputError.at(output / name, f"was changed after sdgq wrote it. {remedy}")


def check_parent(output: Path) -> None:
    parent = nearest_folder(output)
    if not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
        raise InputError.at(output, f"cannot be made, as {parent} is not a writable folder. Choose another -o.")


def check(output: Path) -> None:
    output = output.resolve()
    check_parent(output)
    if output.is_file():
        raise InputError.at(output, "is a file. Give -o a new folder, or a name that ends in .jsonl, .csv or .parquet.")
    if output.is_dir() and any(output.iterdir()) and read_manifest(output) is None:
        raise InputError.at(output, "has files that sdgq did not write. Give -o a new or empty folder.")
    if output.is_mount() or Path.cwd().is_relative_to(output):
        raise InputError.at(
            output, "is a mount point or holds the current folder, so it cannot be replaced. Use a folder in it."
        )
    check_unedited(output)


def nearest_folder(output: Path) -> Path:
    return next((parent for parent in output.parents if parent.exists()), output)


def files_in(folder: Path) -> list[str]:
    """Files, links of any kind and empty folders: all that must be copied to copy the folder."""
    leaves = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir() or not any(path.iterdir()))
    return sorted(path.relative_to(folder).as_posix() for path in leaves)


@contextmanager
def replacing(output: Path) -> Iterator[Path]:
    """An empty folder that becomes `output` if the block ends well, and vanishes if not."""
    with scratch_beside(output) as draft:
        yield draft
        _sync(draft)
        check(output)
        _carry_over(output, draft)
        output.parent.mkdir(parents=True, exist_ok=True)
        _swap(draft, output)


@contextmanager
def scratch_beside(output: Path) -> Iterator[Path]:
    prefix = f".{output.name}.sdgq-"
    draft = nearest_folder(output) / f"{prefix}{os.getpid()}"
    try:
        _remove_abandoned(draft.parent, prefix)
        draft.mkdir()
        yield draft
    except (OSError, sqlite3.OperationalError) as error:
        raise SdgqError(
            f"Could not write {output}: {getattr(error, 'strerror', None) or error}. Any earlier output is as it was. "
            "Free some space or choose another -o, then collect again."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _remove_abandoned(parent: Path, prefix: str) -> None:
    for draft in parent.glob(glob.escape(prefix) + "*"):
        pid = draft.name.removeprefix(prefix)
        if pid.isdigit() and (int(pid) == os.getpid() or not psutil.pid_exists(int(pid))):
            shutil.rmtree(draft, ignore_errors=True)


def _sync(draft: Path) -> None:
    for name in files_in(draft):
        with (draft / name).open("rb") as file:
            os.fsync(file.fileno())


def _carry_over(output: Path, draft: Path) -> None:
    """What the user has put in our folder, such as an exclude list, stays there."""
    manifest = read_manifest(output)
    for name in sorted({*files_in(output)} - {*manifest["files"]} | {*_edited(output, manifest)}) if manifest else ():
        source, target = output / name, draft / name
        if source.is_dir() and not source.is_symlink():
            target.mkdir(parents=True, exist_ok=True)
            continue
        while os.path.lexists(target):
            target = target.with_name(f"{target.name}.yours")
            log.warning("sdgq writes %s, so yours is kept as %s.", source, target.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target, follow_symlinks=False)


def _swap(draft: Path, output: Path) -> None:
    if read_manifest(output) is None:
        draft.replace(output)
    elif not _exchange(os.fsencode(draft), os.fsencode(output)):
        # A kill between these two steps leaves the earlier output whole, under this name.
        earlier = output.rename(output.with_name(f"{output.name}.earlier-{os.getpid()}"))
        draft.rename(output)
        shutil.rmtree(earlier)


def _exchange(first: bytes, second: bytes) -> bool:
    """Swap two folders in one step, where the system and the file system can."""
    libc = ctypes.CDLL(None)
    here, exchange = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS
    if sys.platform == "darwin":
        return bool(libc.renamex_np(first, second, exchange) == 0)
    return hasattr(libc, "renameat2") and libc.renameat2(here, first, here, second, exchange) == 0
