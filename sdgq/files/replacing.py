"""Putting a new file in an old one's place, whole or not at all, and for the same readers."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def replace(draft: Path, target: Path) -> None:
    sync(draft)
    copy_access(target, draft)
    draft.replace(target)


def copy_access(old: Path, new: Path) -> None:
    if old.exists():
        for owner in ((-1, old.stat().st_gid), (old.stat().st_uid, -1)):
            with suppress(OSError):  # Only root gives a file away, and some file systems have no owners.
                os.chown(new, *owner)
        if old.stat().st_mode != new.stat().st_mode:
            shutil.copymode(old, new)


def sync(path: Path) -> None:
    """Of a file or a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
