"""Saying what a command waits for: in its log or its progress, and to `sdgq status` on the same machine."""

import contextlib
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator

from sdgq import paths
from sdgq.output import duration, safe

log = logging.getLogger(__name__)

LOG_EVERY_SECONDS = 15
_TICK_SECONDS = 1.0
_STALE_SECONDS = 10
_listeners: list[Callable[[str], None]] = []


@contextlib.contextmanager
def waiting(what: str, share: Callable[[], float | None] = lambda: None) -> Iterator[None]:
    """A thread does the telling, since the work is mostly one call into a library."""
    log.info("%s.", what)
    started, ended = time.monotonic(), threading.Event()
    name = f"{os.getpid()}-{threading.get_ident()}"

    def tell() -> None:
        logged_at = started
        while not ended.wait(_TICK_SECONDS):
            now, done = time.monotonic(), share()
            text = f"{what}: {'' if done is None else f'{done:.0%} in '}{duration(now - started)} so far."
            _publish(name, text)
            if not _listeners and now - logged_at >= LOG_EVERY_SECONDS:
                logged_at = now
                log.info("%s", text)

    teller = threading.Thread(target=tell, daemon=True)
    teller.start()
    try:
        yield
    finally:
        ended.set()
        teller.join()
        _publish(name, "")


@contextlib.contextmanager
def shown_by(listener: Callable[[str], None]) -> Iterator[None]:
    """In the log's place. It is given an empty text when a wait ends."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def on_this_machine() -> list[str]:
    """Those of every process. They are in files, since a model is fetched before there is a run, or a Redis."""
    found = []
    with contextlib.suppress(OSError):  # One may end meanwhile.
        for path in sorted((paths.home() / "waits").iterdir()):
            if time.time() - path.stat().st_mtime > _STALE_SECONDS:  # Its process was killed.
                path.unlink()
            elif text := path.read_text(encoding="utf-8"):
                found.append(text)
    return found


def _publish(name: str, text: str) -> None:
    for listener in _listeners:
        listener(text)
    with contextlib.suppress(OSError):  # A worker needs no home that it can write to.
        path = paths.home() / "waits" / name
        if text:
            path.parent.mkdir(exist_ok=True)
            path.write_text(safe(text), encoding="utf-8")
        else:
            path.unlink()
