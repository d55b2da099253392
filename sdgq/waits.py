"""Saying what a command waits for: in its log or its progress, and to `sdgq status` on the same machine."""

import contextlib
import logging
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator

from sdgq import paths
from sdgq.output import duration, safe

log = logging.getLogger(__name__)

LOG_EVERY_SECONDS = 15
_TICK_SECONDS = 1.0
_STALE_SECONDS = 10

Share = Callable[[], float | None]
Listener = Callable[[str, float | None], None]


class _Wait:
    def __init__(self, what: str, share: Share) -> None:
        log.info("%s.", what)
        self._what, self._share, self._started = what, share, time.monotonic()
        self._first: tuple[float, float] | None = None

    def state(self, now: float) -> tuple[str, float | None]:
        spent = f"{duration(now - self._started)} so far"
        if (done := self._share()) is None:
            return f"{self._what}: {spent}.", None
        return f"{self._what}: {done:.0%} in {spent}{self._left(now, done)}.", done

    def _left(self, now: float, done: float) -> str:
        """The pace counts from the first look, since work that is resumed has a share from the start."""
        then, before = self._first = self._first or (now, done)
        return f", about {duration((now - then) / (done - before) * (1 - done))} left" if before < done < 1 else ""


_listeners: list[Listener] = []
_of_thread: defaultdict[int, list[_Wait]] = defaultdict(list)


@contextlib.contextmanager
def waiting(what: str, share: Share = lambda: None) -> Iterator[None]:
    """A thread does the telling, since the work is mostly one call into a library."""
    own, ended = _of_thread[threading.get_ident()], threading.Event()
    name, depth = f"{os.getpid()}-{threading.get_ident()}", len(own)
    own.append(_Wait(what, share))

    def tell() -> None:
        logged_at = time.monotonic()
        while not ended.wait(_TICK_SECONDS):
            text, done = own[depth].state(now := time.monotonic())
            _publish(name, text, done)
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
        own.pop()
        _publish(name, "", None)


def move_on(what: str, share: Share = lambda: None) -> None:
    """Names the next part of this thread's wait, if it has one. A library's callback can hold no block open."""
    if own := _of_thread.get(threading.get_ident()):
        own[-1] = _Wait(what, share)


@contextlib.contextmanager
def shown_by(listener: Listener) -> Iterator[None]:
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


def _publish(name: str, text: str, share: float | None) -> None:
    for listener in _listeners:
        listener(text, share)
    with contextlib.suppress(OSError):  # A worker needs no home that it can write to.
        path = paths.home() / "waits" / name
        if text:
            path.parent.mkdir(exist_ok=True)
            path.write_text(safe(text), encoding="utf-8")
        else:
            path.unlink()
