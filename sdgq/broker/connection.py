"""Connecting to Redis, and staying connected."""

import asyncio
import itertools
import logging
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ParamSpec, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sdgq.errors import InputError, SdgqError
from sdgq.output import keep_secret, redact

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

Client = Any
"""A Redis whose replies are bytes. redis-py types every reply as bytes or text, whichever it was set to give."""

OLDEST = (6, 2)
"""The first Redis with GETEX, and with a count for LPOP."""
MOST_CALLS = 6
"""At once, by one worker. Each takes a connection, of which Redis allows 10,000 unless it is told otherwise."""
_PROBE = "sdgq:probe"
_FULL = "Redis is out of memory. Raise its maxmemory, or make room with `sdgq rm RUN` or `sdgq cache clear`."
_BUSY = "Redis is busy with a long script."
# By the word that Redis gives each. Inside a script or a pipeline, that is all that is left of the error's type.
_STATES = {
    "OOM": _FULL,
    "MISCONF": "Redis cannot write to disk, so it takes no writes. Free its disk or mend its folder: see its log.",
    "BUSY": _BUSY,
    "NOREPLICAS": "Redis has too few replicas to take writes.",
    "MASTERDOWN": "Redis is a replica that has lost its primary.",
}


def client(url: str) -> redis.Redis:
    try:
        # No retries down here: a caller knows whether its step may be repeated.
        made = redis.Redis.from_url(url, socket_timeout=15, socket_connect_timeout=5, retry=Retry(NoBackoff(), 0))
    except ValueError:
        raise InputError(f"{redact(url)} is not a Redis URL. Write it as redis://HOST:PORT.") from None
    keep_secret(made.get_connection_kwargs().get("password"))
    return made


def connect(url: str) -> redis.Redis:
    connection = client(url)
    try:
        await_answer(connection)
    except redis.AuthenticationError as error:
        raise SdgqError(
            f"Redis at {redact(url)} refused the password. Give it as redis://:PASSWORD@HOST:PORT."
        ) from error
    except redis.RedisError as error:
        raise SdgqError(
            f"Cannot reach Redis at {redact(url)}: {error} Start it, or leave out --redis-url "
            "and SDGQ_REDIS_URL to use sdgq's local server."
        ) from error
    _refuse_unfit(connection, f"Redis at {redact(url)}")
    return connection


def await_answer(connection: redis.Redis) -> None:
    """Waits for a server that is loading or busy. One that cannot save refuses a ping, but can still be read."""
    for tries in itertools.count():
        try:
            connection.ping()
            return
        except (redis.BusyLoadingError, redis.ResponseError) as error:
            if not is_passing(error):
                raise
            if isinstance(error, redis.ResponseError) and _state(error) != _BUSY:
                return
            if tries == 10:
                log.warning("%s Waiting for it.", explain(error))
            time.sleep(0.1)


def _refuse_unfit(connection: redis.Redis, name: str) -> None:
    facts = _facts(connection)
    if facts.get("cluster_enabled"):
        raise SdgqError(f"{name} is a Redis Cluster, which sdgq does not support. Use a single server.")
    try:
        connection.getex(_PROBE)  # A fork's version number says little, so it is asked for the command.
    except redis.RedisError as error:
        if "unknown command" in str(error).lower():
            raise SdgqError(
                f"{name} (version {facts.get('redis_version', 'unknown')}) has no GETEX, and sdgq needs Redis "
                f"{OLDEST[0]}.{OLDEST[1]} or later. Upgrade it, or leave out its URL to use sdgq's local server."
            ) from error


def _facts(connection: redis.Redis) -> dict[str, Any]:
    try:
        return dict(connection.info())
    except redis.ResponseError:  # Some hosted servers hide their settings.
        return {}


def refuse_eviction(connection: redis.Redis) -> None:
    """A server that drops keys when it is full would drop rows."""
    memory = _facts(connection)
    policy = memory.get("maxmemory_policy", "noeviction") if memory.get("maxmemory") else "noeviction"
    remedy = "Run `redis-cli config set maxmemory-policy noeviction`."
    if policy.startswith("allkeys"):
        raise SdgqError(f"Redis is set to evict any key when it is full ({policy}), which loses rows. {remedy}")
    if policy != "noeviction":
        log.warning("Redis is set to evict keys (%s), so cached replies may be lost. %s", policy, remedy)


def is_passing(error: redis.RedisError) -> bool:
    """Whether the same call may work later."""
    away = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)
    return isinstance(error, away) or _state(error) is not None


def explain(error: redis.RedisError) -> str:
    return _state(error) or f"Redis failed: {error}"


def write_error(connection: redis.Redis) -> str:
    """Why Redis takes no writes just now, if it takes none."""
    try:
        connection.set(_PROBE, "", xx=True)  # The key never exists, so nothing is written.
    except redis.ResponseError as error:
        return explain(error) if is_passing(error) else ""
    return ""


def _state(error: redis.RedisError) -> str | None:
    if isinstance(error, redis.OutOfMemoryError):
        return _FULL
    found = re.search(rf"(?:^|: |-)({'|'.join(_STATES)}) [A-Za-z]", str(error))
    return _STATES[found[1]] if found and isinstance(error, redis.ResponseError) else None


class RetryingRedis:
    """Blocking Redis calls for asyncio code, repeated for as long as Redis is away."""

    def __init__(self, connection: redis.Redis) -> None:
        self.redis: Client = connection
        self.failed_at = -float("inf")
        self.threads = ThreadPoolExecutor(MOST_CALLS)

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        delay = 0.05
        while True:
            try:
                return await asyncio.wrap_future(self.threads.submit(function, *args, **kwargs))
            except redis.RedisError as error:
                if not is_passing(error):
                    raise
                if time.monotonic() - self.failed_at > 10:
                    log.warning("%s Trying again until it works; nothing is lost.", explain(error))
                self.failed_at = time.monotonic()
            await asyncio.sleep(delay := min(2 * delay, 1.0))
