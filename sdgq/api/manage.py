"""Managing runs and the local server."""

import socket

from sdgq.api.session import session
from sdgq.api.status import interrupted
from sdgq.broker import replies
from sdgq.broker.local import LocalServer
from sdgq.broker.reading import Reader
from sdgq.errors import InputError, SdgqError
from sdgq.planning.outdated import why_outdated


def retry(name: str, redis_url: str | None) -> int:
    with session(redis_url) as opened:
        run = opened.find(name)
        reader = Reader(opened.redis, run)
        if not reader.progress().submitted:
            raise SdgqError(f"{interrupted(run)} If that command is still going, wait for it.")
        if why := why_outdated(run, reader.spec()):
            raise SdgqError(why)
        return opened.runs.retry(run, reader.spec(), past_early_stop=True)


def cancel(name: str, redis_url: str | None) -> int:
    with session(redis_url, temporary=True) as opened:
        return opened.runs.cancel(opened.find(name))


def remove(name: str, redis_url: str | None) -> str:
    with session(redis_url, temporary=True) as opened:
        run = opened.runs.find(name, exact=True)
        opened.runs.remove(run)
        opened.compact()
        return run


def cache_size(redis_url: str | None) -> tuple[int, int]:
    with session(redis_url, temporary=True) as opened:
        return replies.size(opened.redis)


def clear_cache(redis_url: str | None) -> int:
    with session(redis_url, temporary=True) as opened:
        count = replies.clear(opened.redis)
        opened.compact()
        return count


def up(listen: str | None) -> str:
    """Start the local server, and return the URL that reaches it, with its password."""
    server = LocalServer()
    if listen is None:
        server.up(None)
        return server.url
    host, _, port = listen.rpartition(":")
    if not (host and port.isdigit() and 0 < int(port) < 2**16):
        raise InputError(f"--listen is {listen!r}. Write it as HOST:PORT, such as 0.0.0.0:6379.")
    password = server.up((host.strip("[]"), int(port)))
    return f"redis://:{password}@{socket.getfqdn() if host in ('0.0.0.0', '[::]') else host}:{port}"


def down() -> bool:
    return LocalServer().down()
