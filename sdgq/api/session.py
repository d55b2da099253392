"""A command's connection to Redis: the one that the user named, or the local server."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from redis import Redis, RedisError

from sdgq import paths
from sdgq.broker.connection import connect, explain
from sdgq.broker.local import LocalServer
from sdgq.broker.runs import Runs
from sdgq.errors import InputError, SdgqError
from sdgq.hashing import digest
from sdgq.output import redact


@dataclass
class Session:
    redis: Redis
    url: str
    local: LocalServer | None

    @property
    def runs(self) -> Runs:
        return Runs(self.redis)

    def find(self, name: str | None) -> str:
        """The run so named or, by default, the last one submitted from this folder, or else from this machine."""
        if name is not None:
            return self.runs.find(name)
        known = self.runs.all()
        for memo in self._memos():
            if memo.exists() and memo.read_text() in known:
                return memo.read_text()
        raise InputError("No run has been submitted from here. Name one: `sdgq status` lists them.")

    def remember(self, run: str) -> None:
        for memo in self._memos():
            memo.parent.mkdir(exist_ok=True)
            memo.write_text(run)

    def compact(self) -> None:
        """Give back the disk that deleted keys took. Someone else's server is theirs to manage."""
        if self.local:
            self.local.compact(self.redis)

    def _memos(self) -> list[Path]:
        server = "" if self.local else redact(self.url)
        return [paths.home() / "last-run" / digest(server, place) for place in (str(Path.cwd()), "")]


@contextlib.contextmanager
def session(url: str | None = None, temporary: bool = False) -> Iterator[Session]:
    """With `temporary`, a local server that had to be started is stopped afterwards, unless others use it."""
    url = url or os.environ.get("SDGQ_REDIS_URL")
    local = None if url else LocalServer()
    opened = Session(local.open(temporary), local.url, local) if local else Session(connect(str(url)), str(url), None)
    try:
        yield opened
    except RedisError as error:
        raise SdgqError(f"{explain(error)} Repeat the command to continue.") from error
    finally:
        opened.redis.close()
        if local and temporary:
            with contextlib.suppress(RedisError):  # One that is unwell stays up, with all that it holds.
                local.stop_if_unused()
