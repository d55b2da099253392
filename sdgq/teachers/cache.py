"""Replies kept by content. This one mechanism gives crash resume, cheap retries and cheap re-runs."""

import asyncio
from typing import Protocol

from sdgq.hashing import digest
from sdgq.records import Identity, Usage
from sdgq.sensitive import credentials
from sdgq.teachers.protocol import Negotiator, OnText, Reply, Request, Teacher

REPLY_FORMAT = 1


class ReplyStore(Protocol):
    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, value: bytes) -> None: ...


def reply_key(identity: Identity, request: Request, lacks: tuple[str, ...] = ()) -> str:
    """A reply to a weaker request has a key of its own."""
    # Defaults are left out, so that a setting added later does not orphan the stored replies.
    content = request.model_dump(mode="json", exclude={"priority", "images"}, exclude_defaults=True)
    content |= {"projector": identity.projector} if request.images else {}  # The messages have the images' hashes.
    owner = identity.server or identity.fingerprint
    return f"{REPLY_FORMAT}:{digest(owner, identity.deterministic, content, *lacks, length=32)}"


class CachedTeacher:
    def __init__(self, teacher: Teacher, store: ReplyStore, by_name: bool = False) -> None:
        """`by_name` is for the replies that were kept under an endpoint's model's name, with no word of the server."""
        self.identity = teacher.identity
        self.meter = teacher.meter
        self._teacher = teacher
        self._store = store
        self._owner = self.identity.model_copy(update={"server": ""}) if by_name else self.identity

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        async def recall(lacks: tuple[str, ...]) -> Reply | None:
            stored = await self._store.get(reply_key(self._owner, request, lacks))
            if not stored and request.for_confidence:
                stored = await self._store.get(reply_key(self._owner, request.without_confidence(), lacks))
            if not stored:
                return None
            reply = Reply.model_validate_json(stored)
            if on_text:
                on_text(reply.text)
            return reply.model_copy(update={"usage": Usage(from_cache=reply.usage.prompt + reply.usage.generated)})

        teacher = self._teacher
        reply = await recall(()) or await (
            teacher.negotiate(request, on_text, recall)
            if isinstance(teacher, Negotiator)
            else teacher.complete(request, on_text)
        )
        if not reply.usage.from_cache and _is_whole(request, reply) and not await _shows_secret(request, reply):
            key, value = reply_key(self._owner, request, reply.lacks), reply.model_dump_json(exclude_defaults=True)
            # The reply is paid for: store it even if its job is being cancelled.
            await asyncio.shield(self._store.put(key, value.encode()))
        return reply


def _is_whole(request: Request, reply: Reply) -> bool:
    """Not an empty reply, nor one that a model with more context would have finished."""
    is_cut_early = reply.finish_reason == "length" and reply.usage.generated < request.sampling.max_tokens
    return not (reply.is_empty or is_cut_early)


async def _shows_secret(request: Request, reply: Reply) -> bool:
    """A text is masked before it is sent. A picture cannot be, and what is read from it must not outlive its run."""
    return bool(request.images and await asyncio.to_thread(credentials.find, reply.text))
