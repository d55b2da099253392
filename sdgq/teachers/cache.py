"""Replies kept by content. This one mechanism gives crash resume, cheap retries and cheap re-runs."""

import asyncio
from typing import Protocol

from sdgq.hashing import digest
from sdgq.records import Identity, Usage
from sdgq.teachers.protocol import OnText, Reply, Request, Teacher

REPLY_FORMAT = 1


class ReplyStore(Protocol):
    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, value: bytes) -> None: ...


def reply_key(identity: Identity, request: Request) -> str:
    # Defaults are left out, so that a setting added later does not orphan the stored replies.
    content = request.model_dump(mode="json", exclude={"priority"}, exclude_defaults=True)
    return f"{REPLY_FORMAT}:{digest(identity.fingerprint, identity.deterministic, content, length=32)}"


class CachedTeacher:
    def __init__(self, teacher: Teacher, store: ReplyStore) -> None:
        self.identity = teacher.identity
        self.meter = teacher.meter
        self._teacher = teacher
        self._store = store

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        key = reply_key(self.identity, request)
        if stored := await self._store.get(key):
            reply = Reply.model_validate_json(stored)
            if on_text:
                on_text(reply.text)
            saved = Usage(from_cache=reply.usage.prompt + reply.usage.generated)
            return reply.model_copy(update={"usage": saved})
        reply = await self._teacher.complete(request, on_text)
        if self._worth_keeping(request, reply):
            # The reply is paid for: store it even if its job is being cancelled.
            await asyncio.shield(self._store.put(key, reply.model_dump_json(exclude_defaults=True).encode()))
        return reply

    def _worth_keeping(self, request: Request, reply: Reply) -> bool:
        """Not an empty reply, nor one that a worker with more context would have finished."""
        cut_by_context = (
            reply.finish_reason == "length"
            and self.identity.context is not None
            and reply.usage.generated < request.sampling.max_tokens
        )
        return bool(reply.text.strip()) and not cut_by_context
