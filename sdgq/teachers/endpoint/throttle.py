"""A limit on requests in flight that halves when a server struggles, and creeps back when it does not."""

import asyncio
import contextlib
import heapq
import itertools
import time
from collections.abc import AsyncIterator


class Throttle:
    def __init__(self, most: int) -> None:
        self.limit = float(most)
        self.active = 0
        self._most = most
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()
        self._slowed_at = 0.0

    @contextlib.asynccontextmanager
    async def slot(self, priority: int) -> AsyncIterator[None]:
        turn: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (-priority, next(self._arrivals), turn))
        self._admit()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self.active -= 1
                self._admit()

    def succeeded(self) -> None:
        self.limit = min(self._most, self.limit + 1 / self.limit)

    def struggled(self, started: float) -> None:
        """Requests that were already under way at the last halving tell nothing new."""
        if started > self._slowed_at:
            self.limit, self._slowed_at = max(1.0, self.limit / 2), time.monotonic()

    def _admit(self) -> None:
        while self._waiting and self.active < int(self.limit):
            *_, turn = heapq.heappop(self._waiting)
            if not turn.cancelled():
                self.active += 1
                turn.set_result(None)
