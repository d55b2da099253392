"""The reply cache's store. Replies belong to no run, so they outlive `sdgq rm`."""

from sdgq.broker.connection import Link

KEEP_DAYS = 30.0


class RedisReplies:
    def __init__(self, link: Link, keep_days: float = KEEP_DAYS) -> None:
        self._link = link
        self._seconds = max(1, int(keep_days * 24 * 3600))

    async def get(self, key: str) -> bytes | None:
        stored: bytes | None = await self._link.call(self._link.redis.getex, f"sdgq:reply:{key}", ex=self._seconds)
        return stored

    async def put(self, key: str, value: bytes) -> None:
        await self._link.call(self._link.redis.set, f"sdgq:reply:{key}", value, ex=self._seconds)
