"""Messages between the gateway and workers. They pass through Redis, so a worker needs no open port."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from typing import Literal

from pydantic import ValidationError
from redis import RedisError

from sdgq.broker.connection import RetryingRedis
from sdgq.files.text import mend_surrogates
from sdgq.records import Record
from sdgq.teachers.protocol import Reply, Request

_UNREAD_SECONDS = 60
_WAIT_SECONDS = 10
"""Within the timeout of the socket."""


class GatewayMessage(Record):
    id: str
    kind: Literal["ask", "cancel", "text", "reply", "refused", "too_long", "lost"]
    sender: str = ""
    request: Request | None = None
    stream: bool = False
    text: str = ""
    offset: int = 0
    """Where `text` belongs in the reply. A message is sent again if its link is cut, and may then come twice."""
    reply: Reply | None = None


class Mailbox:
    def __init__(self, connection: RetryingRedis, name: str) -> None:
        self.name = name
        self._connection = connection
        self._outgoing: asyncio.Queue[tuple[str, GatewayMessage]] = asyncio.Queue()

    def send(self, to: str, message: GatewayMessage) -> None:
        self._outgoing.put_nowait((to, message))

    async def serve(self, deliver: Callable[[GatewayMessage], None]) -> None:
        """Send and receive until cancelled."""
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(self._send_all())
                while True:
                    for message in await self._connection.call(self._receive):
                        deliver(message)
        finally:
            self._connection.threads.submit(self._end_wait)

    async def flush(self) -> None:
        await self._outgoing.join()

    async def _send_all(self) -> None:
        while True:
            batch = [await self._outgoing.get()]
            batch += [self._outgoing.get_nowait() for _ in range(self._outgoing.qsize())]
            await self._connection.call(self._push, batch)
            for _ in batch:
                self._outgoing.task_done()

    def _push(self, batch: list[tuple[str, GatewayMessage]]) -> None:
        with self._connection.redis.pipeline(transaction=False) as pipeline:
            for to, message in batch:
                pipeline.rpush(_key(to), _written(message))
            for to in {to for to, _ in batch}:
                pipeline.expire(_key(to), _UNREAD_SECONDS)
            pipeline.execute()

    def _end_wait(self) -> None:
        """The thread that waits for a message cannot be cancelled, and would hold up the process's exit."""
        with contextlib.suppress(RedisError):
            self._push([(self.name, GatewayMessage(id="", kind="cancel"))])

    def _receive(self) -> list[GatewayMessage]:
        first = self._connection.redis.blpop([_key(self.name)], timeout=_WAIT_SECONDS)
        rest = first and self._connection.redis.lpop(_key(self.name), 1000)
        return [message for raw in ([first[1], *(rest or [])] if first else []) if (message := _parse(raw))]


def _written(message: GatewayMessage) -> str:
    """Pydantic would refuse half a character, and so end the worker that sends it."""
    return mend_surrogates(json.dumps(message.model_dump(exclude_defaults=True), ensure_ascii=False))


def _parse(raw: bytes) -> GatewayMessage | None:
    try:
        return GatewayMessage.model_validate_json(raw)
    except ValidationError:  # Anyone with access to Redis can write here, and must not stop the worker.
        return None


def _key(name: str) -> str:
    return f"sdgq:mail:{name}"
