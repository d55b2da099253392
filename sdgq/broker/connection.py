"""Connecting to Redis, and staying connected."""

import asyncio
import logging
import time
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from sdgq.errors import InputError, SdgqError, redact

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")

Client = Any
"""A Redis whose replies are bytes. redis-py types every reply as bytes or text, whichever it was set to give."""

PASSING_ERRORS = (redis.ConnectionError, redis.TimeoutError, redis.OutOfMemoryError, redis.ReadOnlyError)


def client(url: str) -> redis.Redis:
    try:
        # No retries down here: a caller knows whether its step may be repeated.
        return redis.Redis.from_url(url, socket_timeout=15, socket_connect_timeout=5, retry=Retry(NoBackoff(), 0))
    except ValueError:
        raise InputError(f"{redact(url)} is not a Redis URL. Write it as redis://HOST:PORT.") from None


def connect(url: str) -> redis.Redis:
    connection = client(url)
    try:
        connection.ping()
    except redis.AuthenticationError as error:
        raise SdgqError(
            f"Redis at {redact(url)} refused the password. Give it as redis://:PASSWORD@HOST:PORT."
        ) from error
    except redis.RedisError as error:
        raise SdgqError(
            f"Cannot reach Redis at {redact(url)}: {error} Start it, or leave out --redis-url "
            "and SDGQ_REDIS_URL to use sdgq's local server."
        ) from error
    return connection


def refuse_eviction(connection: redis.Redis) -> None:
    """A server that drops keys when it is full would drop rows."""
    try:
        memory = connection.info("memory")
    except redis.ResponseError:  # Some hosted servers hide their settings.
        return
    policy = memory.get("maxmemory_policy", "noeviction") if memory.get("maxmemory") else "noeviction"
    remedy = "Run `redis-cli config set maxmemory-policy noeviction`."
    if policy.startswith("allkeys"):
        raise SdgqError(f"Redis is set to evict any key when it is full ({policy}), which loses rows. {remedy}")
    if policy != "noeviction":
        log.warning("Redis is set to evict keys (%s), so cached replies may be lost. %s", policy, remedy)


def explain(error: redis.RedisError) -> str:
    if isinstance(error, redis.OutOfMemoryError):
        return "Redis is out of memory. Raise its maxmemory, or remove old runs with `sdgq rm`."
    return f"Redis failed: {error}"


class Link:
    """Blocking Redis calls for asyncio code, repeated for as long as Redis is away."""

    def __init__(self, connection: redis.Redis) -> None:
        self.redis: Client = connection
        self.failed_at = -float("inf")

    async def call(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        delay = 0.05
        while True:
            try:
                return await asyncio.to_thread(function, *args, **kwargs)
            except PASSING_ERRORS as error:
                if time.monotonic() - self.failed_at > 10:
                    log.warning("%s Trying again until it works; nothing is lost.", explain(error))
                self.failed_at = time.monotonic()
            await asyncio.sleep(delay := min(2 * delay, 1.0))
