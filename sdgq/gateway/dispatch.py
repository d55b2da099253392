"""Sending each request to the worker that should finish it first, and moving it if that worker dies."""

import asyncio
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass, field

from sdgq.broker import fleet
from sdgq.broker.connection import Link
from sdgq.broker.jobs import LEASE_SECONDS
from sdgq.broker.mail import Letter, Mailbox
from sdgq.gateway.affinity import STEP_CHARACTERS, Affinity
from sdgq.gateway.errors import ApiError
from sdgq.hashing import prefix_marks
from sdgq.records import estimate_tokens
from sdgq.routing import Card, Need, Stage, Work, cheapest_route, obstacle
from sdgq.teachers.protocol import OnText, Reply, Request

_REFRESH_SECONDS = 0.5
_MOST_MOVES = 2
_LIKELY_REPLY_TOKENS = 256
_AHEAD = 2
"""A worker is sent this many times its slots. The rest wait here, for whichever is free first."""


@dataclass
class _Errand:
    worker: str
    work: Work
    letters: asyncio.Queue[Letter] = field(default_factory=asyncio.Queue)
    heard_at: float = field(default_factory=time.monotonic)


class Dispatcher:
    def __init__(self, link: Link) -> None:
        self.cards: list[Card] = []
        self.errands: dict[str, _Errand] = {}
        self._link = link
        self._mailbox = Mailbox(link, f"gateway-{secrets.token_hex(6)}")
        self._affinity: dict[str, Affinity] = defaultdict(Affinity)
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._changed = asyncio.Event()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            group.create_task(self._mailbox.serve(self._deliver))
            while True:
                await self._refresh()
                await asyncio.sleep(_REFRESH_SECONDS)

    def workers(self, model: str | None = None) -> list[Card]:
        """None while Redis is away: no request could reach them."""
        if time.monotonic() - self._link.failed_at < 2:
            return []
        return [card for card in self.cards if card.accepting and not obstacle(card, Need(model=model))]

    async def complete(self, model: str, request: Request, on_text: OnText | None = None) -> Reply:
        failed: set[str] = set()
        while True:
            id, errand = await self._place(model, request, on_text is not None, failed)
            last, streamed = await self._await_end(id, errand, on_text)
            if last.reply:
                if on_text and last.reply.text[streamed:]:
                    on_text(last.reply.text[streamed:])
                return last.reply
            if last.kind != "lost":
                raise ApiError(400, last.text, "context_length_exceeded" if last.kind == "too_long" else None)
            failed.add(errand.worker)
            if streamed or len(failed) > _MOST_MOVES:
                raise ApiError(502, last.text or "The worker was lost before it had finished.", "worker_lost")

    async def _place(self, model: str, request: Request, stream: bool, avoid: set[str]) -> tuple[str, _Errand]:
        text = request.prompt if isinstance(request.prompt, str) else "\n".join(m.content for m in request.prompt)
        work = Work(estimate_tokens(text), min(request.sampling.max_tokens, _LIKELY_REPLY_TOKENS))
        marks = prefix_marks(text, STEP_CHARACTERS)
        async with self._turns[model]:  # First come, first served.
            while (card := self._choose(model, work, marks, avoid)) is None:
                self._changed.clear()
                await self._changed.wait()
        held = self._affinity[card.name].held_tokens(marks)
        self._affinity[card.name].sent(marks)
        id = secrets.token_hex(8)
        self.errands[id] = _Errand(card.name, Work(max(0, work.prompt - held), work.generated))
        self._mailbox.send(
            card.name, Letter(id=id, kind="ask", sender=self._mailbox.name, request=request, stream=stream)
        )
        return id, self.errands[id]

    def _choose(self, model: str, work: Work, marks: list[int], avoid: set[str]) -> Card | None:
        able = [card for card in self.workers(model) if card.name not in avoid]
        if not able:
            raise ApiError(503, f"No worker has the model {model} just now.", "no_worker")
        ours = defaultdict(list)
        for errand in self.errands.values():
            ours[errand.worker].append(errand.work)
        # If the prompt seems too long for all, the largest counts it properly and has the last word.
        need = Need(context=min(int(sum(work)), max(card.identity.context or 10**9 for card in able)))
        # A request goes ahead of a worker's jobs, so only other requests are in its way.
        free = [
            card.model_copy(
                update={"backlog": Work(*map(sum, zip(Work(), *ours[card.name], strict=True))), "pace": 0.0}
            )
            for card in able
            if len(ours[card.name]) < _AHEAD * card.concurrency
        ]
        route = cheapest_route(
            [Stage(need, work)], free, {c.name: self._affinity[c.name].held_tokens(marks) for c in free}
        )
        return route.workers[0] if route else None

    async def _await_end(self, id: str, errand: _Errand, on_text: OnText | None) -> tuple[Letter, int]:
        streamed, letter = 0, None
        try:
            while (letter := await errand.letters.get()).kind == "text":
                # After a letter that went missing, the rest comes with the whole reply.
                if on_text and letter.offset == streamed:
                    on_text(letter.text)
                    streamed += len(letter.text)
            return letter, streamed
        finally:
            del self.errands[id]
            self._changed.set()
            if letter is None or letter.kind in ("text", "lost"):
                self._mailbox.send(errand.worker, Letter(id=id, kind="cancel"))

    def _deliver(self, letter: Letter) -> None:
        if errand := self.errands.get(letter.id):
            errand.heard_at = time.monotonic()
            errand.letters.put_nowait(letter)

    async def _refresh(self) -> None:
        self.cards = await self._link.call(fleet.cards, self._link.redis)
        now, serving = time.monotonic(), {card.name: set(card.serving) for card in self.cards}
        for id, errand in self.errands.items():
            if id in serving.get(errand.worker, ()) or now - self._link.failed_at < LEASE_SECONDS / 2:
                errand.heard_at = now
            # A worker that has left may have sent its reply just before.
            elif now - errand.heard_at > (LEASE_SECONDS if errand.worker in serving else _REFRESH_SECONDS):
                errand.letters.put_nowait(Letter(id=id, kind="lost"))
        for gone in self._affinity.keys() - serving.keys():
            del self._affinity[gone]
        self._changed.set()
