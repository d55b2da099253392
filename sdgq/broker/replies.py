"""The reply cache's store. Replies belong to no run, so they outlive `sdgq rm`."""

from collections.abc import Iterator

from sdgq.broker.connection import Client, RetryingRedis
from sdgq.config.options import TeacherOptions

_PREFIX = "sdgq:reply:"


class RedisReplies:
    def __init__(self, connection: RetryingRedis, keep_days: float = TeacherOptions.cache_days) -> None:
        self._connection = connection
        self._seconds = max(1, int(keep_days * 24 * 3600))

    async def get(self, key: str) -> bytes | None:
        redis = self._connection.redis
        stored: bytes | None = await self._connection.call(redis.getex, _PREFIX + key, ex=self._seconds)
        return stored

    async def put(self, key: str, value: bytes) -> None:
        await self._connection.call(self._connection.redis.set, _PREFIX + key, value, ex=self._seconds)


def size(redis: Client) -> tuple[int, int]:
    """How many replies there are, and their bytes."""
    lengths: dict[bytes, int] = {}
    for keys in _pages(redis):
        with redis.pipeline(transaction=False) as pipeline:
            for key in keys:
                pipeline.strlen(key)
            lengths.update(zip(keys, pipeline.execute(), strict=True))
    return len(lengths), sum(lengths.values()) + sum(map(len, lengths))


def clear(redis: Client) -> int:
    """It only deletes, which a full Redis allows."""
    return sum(redis.unlink(*keys) for keys in _pages(redis))


def _pages(redis: Client) -> Iterator[list[bytes]]:
    cursor = None
    while cursor != 0:
        cursor, keys = redis.scan(cursor or 0, f"{_PREFIX}*", 1000)
        if keys:
            yield keys
