"""Mending the local Redis's append-only file after a power cut."""

import logging
import os
from pathlib import Path

log = logging.getLogger(__name__)

_BLOCK = 1 << 16
_SNAPSHOT_END, _CHECKSUM_BYTES = b"\xff", 8


def trim_zeros(folder: Path) -> None:
    """A file system may keep a file's new length but not its new bytes, which then read as zeros.

    Redis refuses such a file, or takes the zeros for the end of a value. It does drop a command that is cut short.
    """
    # Redis 6 has one file. Later ones have a folder, with a snapshot and what came after it.
    for path in (*folder.glob("appendonly.aof"), *folder.glob("appendonlydir/*.incr.aof")):
        if (written := _written_length(path)) < path.stat().st_size:
            log.warning("%s ends in zeros, as after a power cut. The jobs of its last moments will run again.", path)
            os.truncate(path, written)


def _written_length(path: Path) -> int:
    """A command ends with a line break. Only a snapshot, which Redis 6 puts in the same file, can end with a zero."""
    with path.open("rb") as file:
        size = end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(0, end - _BLOCK))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
        file.seek(max(0, size - _CHECKSUM_BYTES - 1))
        return size if file.read(1) == _SNAPSHOT_END else end
