"""Sending each request to the worker that should finish it first, and moving it if that worker dies."""

import asyncio
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass, field

from sdgq.broker import rq
from sdgq.broker.connection import RetryingRedis
from sdgq.broker.mail import GatewayMessage, Mailbox
from sdgq.broker.rq import LEASE_SECONDS
from sdgq.gateway.affinity import STEP_CHARACTERS, Affinity
from sdgq.gateway.errors import ApiError
from sdgq.hashing import block_hashes
from sdgq.records import estimate_tokens
from sdgq.routing import Requirements, StageWork, Work, WorkerStatus, cheapest_route, unmet
from sdgq.teachers.protocol import OnText, Reply, Request

_REFRESH_SECONDS = 0.5
_MOST_MOVES = 2
_LIKELY_REPLY_TOKENS = 256
_AHEAD = 2
"""A worker is sent this many times its slots. The rest wait here, for whichever is free first."""


@dataclass
class _PendingRequest:
    worker: str
    work: Work
    messages: asyncio.Queue[GatewayMessage] = field(default_factory=asyncio.Queue)
    heard_at: float = field(default_factory=time.monotonic)


class Dispatcher:
    def __init__(self, connection: RetryingRedis) -> None:
        self.fleet: list[WorkerStatus] = []
        self.pending: dict[str, _PendingRequest] = {}
        self._connection = connection
        self._mailbox = Mailbox(connection, f"gateway-{secrets.token_hex(6)}")
        self._affinity: dict[str, Affinity] = defaultdict(Affinity)
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._changed = asyncio.Event()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._mailbox.serve(self._deliver))
            while True:
                await self._refresh()
                await asyncio.sleep(_REFRESH_SECONDS)

    def workers(self, model: str | None = None, abilities: tuple[str, ...] = ()) -> list[WorkerStatus]:
        """None while Redis is away: no request could reach them."""
        if time.monotonic() - self._connection.failed_at < 2:
            return []
        need = Requirements(model=model, abilities=abilities)
        return [worker for worker in self.fleet if worker.accepting and not unmet(worker, need)]

    async def complete(self, model: str, request: Request, on_text: OnText | None = None) -> Reply:
        failed: set[str] = set()
        while True:
            id, sent = await self._place(model, request, on_text is not None, failed)
            last, streamed = await self._await_end(id, sent, on_text)
            if last.reply:
                if on_text and last.reply.text[streamed:]:
                    on_text(last.reply.text[streamed:])
                return last.reply
            if last.kind != "lost":
                raise ApiError(400, last.text, "context_length_exceeded" if last.kind == "too_long" else None)
            failed.add(sent.worker)
            if streamed or len(failed) > _MOST_MOVES:
                raise ApiError(502, last.text or "The worker was lost before it had finished.", "worker_lost")

    async def _place(self, model: str, request: Request, stream: bool, avoid: set[str]) -> tuple[str, _PendingRequest]:
        text = request.prompt if isinstance(request.prompt, str) else "\n".join(m.content for m in request.prompt)
        generated = min(request.sampling.max_tokens, _LIKELY_REPLY_TOKENS) if request.task == "generate" else 0
        work = Work(estimate_tokens("".join((text, *request.texts))) + len(request.tokens), generated)
        hashes = block_hashes(text, STEP_CHARACTERS)
        async with self._turns[model]:  # First come, first served.
            while (worker := self._choose(model, request, work, hashes, avoid)) is None:
                self._changed.clear()
                await self._changed.wait()
        held = self._affinity[worker.name].held_tokens(hashes)
        self._affinity[worker.name].sent(hashes)
        id = secrets.token_hex(8)
        self.pending[id] = _PendingRequest(worker.name, Work(max(0, work.prompt - held), work.generated))
        self._mailbox.send(
            worker.name, GatewayMessage(id=id, kind="ask", sender=self._mailbox.name, request=request, stream=stream)
        )
        return id, self.pending[id]

    def _choose(
        self, model: str, request: Request, work: Work, hashes: list[int], avoid: set[str]
    ) -> WorkerStatus | None:
        able = [worker for worker in self.workers(model, request.abilities) if worker.name not in avoid]
        if not able:
            raise ApiError(503, f"No worker has the model {model} just now.", "no_worker")
        ours = defaultdict(list)
        for sent in self.pending.values():
            ours[sent.worker].append(sent.work)
        # If the prompt seems too long for all, the largest counts it properly and has the last word.
        need = Requirements(context=min(int(sum(work)), max(worker.identity.context or 10**9 for worker in able)))
        # A request goes ahead of a worker's jobs, so only other requests are in its way.
        free = [
            worker.model_copy(
                update={"backlog": Work(*map(sum, zip(Work(), *ours[worker.name], strict=True))), "pace": 0.0}
            )
            for worker in able
            if len(ours[worker.name]) < _AHEAD * worker.concurrency
        ]
        route = cheapest_route(
            [StageWork(need, work)], free, {c.name: self._affinity[c.name].held_tokens(hashes) for c in free}
        )
        return route.workers[0] if route else None

    async def _await_end(self, id: str, sent: _PendingRequest, on_text: OnText | None) -> tuple[GatewayMessage, int]:
        streamed, message = 0, None
        try:
            while (message := await sent.messages.get()).kind == "text":
                # After a message that went missing, the rest comes with the whole reply.
                if on_text and message.offset == streamed:
                    on_text(message.text)
                    streamed += len(message.text)
            return message, streamed
        finally:
            del self.pending[id]
            self._changed.set()
            if message is None or message.kind in ("text", "lost"):
                self._mailbox.send(sent.worker, GatewayMessage(id=id, kind="cancel"))

    def _deliver(self, message: GatewayMessage) -> None:
        if sent := self.pending.get(message.id):
            sent.heard_at = time.monotonic()
            sent.messages.put_nowait(message)

    async def _refresh(self) -> None:
        self.fleet = await self._connection.call(rq.workers, self._connection.redis)
        now, serving = time.monotonic(), {worker.name: set(worker.serving) for worker in self.fleet}
        for id, sent in self.pending.items():
            if id in serving.get(sent.worker, ()) or now - self._connection.failed_at < LEASE_SECONDS / 2:
                sent.heard_at = now
            # A worker that has left may have sent its reply just before.
            elif now - sent.heard_at > (LEASE_SECONDS if sent.worker in serving else _REFRESH_SECONDS):
                sent.messages.put_nowait(GatewayMessage(id=id, kind="lost"))
        for gone in self._affinity.keys() - serving.keys():
            del self._affinity[gone]
        self._changed.set()
