"""One file's bytes to its chunks and their spans. An unchanged file is not read again."""

import functools
import hashlib
import pickle
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, TypeVar

import diskcache

from sdgq import paths
from sdgq.files.text import MB
from sdgq.hashing import digest
from sdgq.producer.documents.chunks import Chunk, chunk_document
from sdgq.producer.documents.pandoc import find_pandoc
from sdgq.producer.documents.read import read_document
from sdgq.producer.isolation import PROCESSES, isolated
from sdgq.text.language import detect
from sdgq.text.spans import with_spans

T = TypeVar("T")

SECONDS, SECONDS_A_MB = 30, 60
_BATCH = 250
"""Chunks whose spans are cut in one call."""
_LIBRARIES = ("chardet", "firecrawl-anydoc", "py3langid", "pypdfium2", "pyromark", "selectolax", "sentencex")


class Reading(NamedTuple):
    chunks: list[Chunk]
    warning: str


def read(data: bytes, sha256: str, name: str, leaf: str, chunk_tokens: int) -> Reading:
    pandoc = find_pandoc()
    key = (sha256, name, leaf, chunk_tokens, pandoc and Path(pandoc).stat().st_mtime)
    batches, warning = remembered(key, lambda: _read_afresh(data, name, leaf, chunk_tokens, pandoc))
    return Reading([chunk for batch in batches for chunk in pickle.loads(batch)], warning)


def remembered(key: tuple[object, ...], make: Callable[[], T]) -> T:
    found: T | None = None
    # The cache only saves time, so one that cannot be written, as in a container, is no reason to stop.
    with suppress(OSError, sqlite3.Error), diskcache.Cache(paths.cache() / "documents") as cache:
        if (found := cache.get(name := digest(key, _readers(), length=32))) is None:
            found = cache[name] = make()
    return make() if found is None else found


def _read_afresh(data: bytes, name: str, leaf: str, chunk_tokens: int, pandoc: str | None) -> tuple[list[bytes], str]:
    """Batches stay pickled, since they only pass through this process on their way to the next and to the cache."""
    seconds = SECONDS + SECONDS_A_MB * len(data) / MB
    with ThreadPoolExecutor(PROCESSES) as threads:
        chunking = threads.submit(isolated, seconds, _chunked, data, name, leaf, chunk_tokens, pandoc)
        for _ in range(PROCESSES - 1 if len(data) > MB else 0):  # The other processes get ready meanwhile.
            threads.submit(isolated, seconds, _warm_up)
        batches, warning = chunking.result()
        return list(threads.map(functools.partial(isolated, seconds, _with_spans), batches)), warning


def _chunked(data: bytes, name: str, leaf: str, chunk_tokens: int, pandoc: str | None) -> tuple[list[bytes], str]:
    document = read_document(data, name, pandoc)
    chunks = chunk_document(document, leaf=leaf, source=name, chunk_tokens=chunk_tokens)
    return [pickle.dumps(chunks[start : start + _BATCH]) for start in range(0, len(chunks), _BATCH)], document.warning


def _warm_up() -> None:
    detect("")


def _with_spans(batch: bytes) -> bytes:
    chunks = []
    for chunk in pickle.loads(batch):
        unit, unasked = with_spans(chunk.unit)
        chunks.append(Chunk(unit, chunk.skipped, unasked))
    return pickle.dumps(chunks)


@functools.cache
def _readers() -> str:
    """Changes with the code that reads."""
    package = Path(__file__).parents[1]
    files = [
        package / "records.py",
        *(f for name in ("producer", "text", "files") for f in (package / name).rglob("*")),
    ]
    code = b"".join(file.read_bytes() for file in sorted(files) if file.suffix in (".py", ".lua", ".yaml"))
    return digest(hashlib.sha256(code).hexdigest(), *map(version, _LIBRARIES))
