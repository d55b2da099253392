"""Huge pages for the weights and the KV cache: every call reads them end to end, and misses fewer page tables."""

import ctypes
import sys
from pathlib import Path

_SMALLEST_BYTES = 16 * 2**20
_MADV_HUGEPAGE, _MADV_COLLAPSE = 14, 25


def ask_for_huge_pages() -> None:
    """Most Linux systems give them only when asked, and llama.cpp does not ask. A refusal costs nothing but speed."""
    if sys.platform != "linux":
        return
    madvise = ctypes.CDLL(None).madvise
    for start, size in large_buffers(Path("/proc/self/maps").read_text(errors="replace")):
        for advice in (_MADV_HUGEPAGE, _MADV_COLLAPSE):  # For pages to come, and for those in use.
            madvise(ctypes.c_void_p(start), ctypes.c_size_t(size), advice)


def large_buffers(maps: str) -> list[tuple[int, int]]:
    """The start and size of each large, private, writable mapping that has no file or name."""
    found = []
    for addresses, permissions, _offset, _device, _inode, *name in map(str.split, maps.splitlines()):
        start, end = (int(address, 16) for address in addresses.split("-"))
        if permissions == "rw-p" and not name and end - start >= _SMALLEST_BYTES:
            found.append((start, end - start))
    return found
