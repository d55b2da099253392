"""One file's bytes to its chunks and their spans. An unchanged file is not read again."""

import functools
import hashlib
import pickle
import sqlite3
from collections import Counter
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
from sdgq.producer.documents.chunks import Chunk, chunk_of, parts_of
from sdgq.producer.documents.cleaning import cleaned
from sdgq.producer.documents.markup.includes import SourceFile, are_unchanged
from sdgq.producer.documents.pandoc import find_pandoc
from sdgq.producer.documents.read import read_document
from sdgq.producer.isolation import PROCESSES, isolated
from sdgq.sensitive import credentials
from sdgq.sensitive.masking import Masking
from sdgq.text.language import detect

T = TypeVar("T")

SECONDS, SECONDS_A_MB = 30, 60
_SECONDS_TO_COMPILE = 600
_BATCH = 250
"""Chunks whose spans are cut in one call."""
_LIBRARIES = ["chardet", "firecrawl-anydoc", "py3langid", "pypdfium2", "pyromark", "selectolax", "sentencex"]
_LIBRARIES += ["kingfisher-secret-scanner", "phonenumberslite", "docutils"]


class ReadSettings(NamedTuple):
    chunk_tokens: int = 500
    has_spans: bool = True
    """Without them, a model is given whole chunks."""
    masking: Masking = Masking()


class Reading(NamedTuple):
    chunks: list[Chunk]
    warning: str
    sensitive: Counter[str]


class _Batches(NamedTuple):
    """Chunks stay pickled, since they only pass through this process on their way to the next and to the cache."""

    pickled: list[bytes]
    warning: str
    sensitive: Counter[str]
    opened: dict[str, str]
    """The other files that it needed."""


def read(data: bytes, sha256: str, file: SourceFile, leaf: str, settings: ReadSettings) -> Reading:
    pandoc = find_pandoc()
    made = remembered(
        (
            sha256,
            file.name,
            leaf,
            settings.chunk_tokens,
            repr(settings.masking),
            pandoc and Path(pandoc).stat().st_mtime,
        ),
        lambda: _read_afresh(data, file, leaf, settings, pandoc),
        holds=lambda made: are_unchanged(file.root, made.opened),
    )
    return Reading([chunk for batch in made.pickled for chunk in pickle.loads(batch)], made.warning, made.sensitive)


def remembered(key: tuple[object, ...], make: Callable[[], T], holds: Callable[[T], bool] = lambda found: True) -> T:
    found: T | None = None
    # The cache only saves time, so one that cannot be written, as in a container, is no reason to stop.
    with suppress(OSError, sqlite3.Error):
        cache = _cache_in(paths.cache() / "documents")
        stored = cache.get(name := digest(key, _readers(), length=32))
        if (found := stored if stored is not None and holds(stored) else None) is None:
            found = cache[name] = make()
    return make() if found is None else found


@functools.cache
def _cache_in(folder: Path) -> diskcache.Cache:
    """To open it takes as long as to read a page."""
    return diskcache.Cache(folder)


def _read_afresh(data: bytes, file: SourceFile, leaf: str, settings: ReadSettings, pandoc: str | None) -> _Batches:
    if not settings.masking.keep_secrets:  # Its first start on a machine must not count against the file's time.
        isolated(_SECONDS_TO_COMPILE, _load_scanner)
    seconds = SECONDS + SECONDS_A_MB * len(data) / MB
    with ThreadPoolExecutor(PROCESSES) as threads:
        chunking = threads.submit(isolated, seconds, _chunked, data, file, leaf, settings, pandoc)
        for _ in range(PROCESSES - 1 if len(data) > MB else 0):  # The other processes get ready meanwhile.
            threads.submit(isolated, seconds, _warm_up)
        made = chunking.result()
        rest = threads.map(functools.partial(isolated, seconds, _cut, leaf, file.name), made.pickled[1:])
        return made._replace(pickled=[*made.pickled[:1], *rest])


def _chunked(data: bytes, file: SourceFile, leaf: str, settings: ReadSettings, pandoc: str | None) -> _Batches:
    document, sensitive = cleaned(read_document(data, file.name, pandoc, file), settings.masking)
    parts = list(parts_of(document, file.name, settings.chunk_tokens))
    # Most files are one batch, which is cut here. Other processes share the rest of a long one.
    pickled = [pickle.dumps([chunk_of(part, leaf, file.name) for part in parts[:_BATCH]])]
    pickled += (pickle.dumps(parts[start : start + _BATCH]) for start in range(_BATCH, len(parts), _BATCH))
    return _Batches(pickled, document.warning, sensitive, file.opened)


def _load_scanner() -> None:
    credentials.scanner()


def _warm_up() -> None:
    detect("")


def _cut(leaf: str, name: str, batch: bytes) -> bytes:
    return pickle.dumps([chunk_of(part, leaf, name) for part in pickle.loads(batch)])


@functools.cache
def _readers() -> str:
    """Changes with the code that reads."""
    package = Path(__file__).parents[1]
    files = [
        package / "records.py",
        *(f for name in ("producer", "text", "files", "sensitive") for f in (package / name).rglob("*")),
    ]
    code = b"".join(file.read_bytes() for file in sorted(files) if file.suffix in (".py", ".lua", ".yaml", ".tsv"))
    return digest(hashlib.sha256(code).hexdigest(), *map(version, _LIBRARIES))
