"""The llama.cpp teacher: requests come from asyncio, and one thread decodes them together."""

import asyncio
import contextlib
import queue
import threading
from collections.abc import Callable
from typing import TypeVar

from sdgq.records import Identity
from sdgq.teachers.llama.context import Context
from sdgq.teachers.llama.scheduler import Scheduler
from sdgq.teachers.llama.sequence import Sequence
from sdgq.teachers.protocol import BadRequest, Message, Meter, OnText, PromptTooLong, Reply, Request, TeacherBroken
from sdgq.teachers.template import render_chat

T = TypeVar("T")

# For a model that has no template of its own.
_PLAIN_CHAT = "{% for m in messages %}{{ m.role | capitalize }}: {{ m.content }}\n\n{% endfor %}Assistant:"


class LlamaTeacher:
    """Owns `context` and its model from here on; `close` frees both."""

    def __init__(self, context: Context, identity: Identity, share: bool = True) -> None:
        self.identity = identity
        self.context = context
        self.concurrency = context.layout.concurrency
        self.meter = Meter(free_room=context.layout.cells)
        self._vocabulary = context.model.vocabulary
        self._template = context.model.chat_template or _PLAIN_CHAT
        self._scheduler = Scheduler(context, self.meter, share)
        self._inbox: queue.SimpleQueue[Sequence | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="engine", daemon=True)
        self._thread.start()

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        prompt, size = self.tokenize(request), self.context.layout.context
        if not prompt:
            raise BadRequest("The prompt is empty.")
        if len(prompt) >= size:
            raise PromptTooLong(len(prompt) + 1, size)
        outcome: asyncio.Queue[Reply | Exception] = asyncio.Queue()
        sequence = Sequence(
            request, prompt, self._vocabulary, size, _on_loop(outcome.put_nowait), on_text and _on_loop(on_text)
        )
        self.meter.in_flight += 1
        try:
            self._inbox.put(sequence)
            reply = await outcome.get()
        finally:
            sequence.done = True
            self.meter.in_flight -= 1
        if isinstance(reply, Exception):
            raise reply
        return reply

    def tokenize(self, request: Request) -> list[int]:
        vocabulary = self._vocabulary
        if isinstance(request.prompt, str):
            return vocabulary.tokenize(request.prompt)
        text = render_chat(
            request.template or self._template,
            [Message(role=turn.role, content=vocabulary.defuse(turn.content)) for turn in request.prompt],
            bos=vocabulary.bos_text,
            eos=vocabulary.eos_text,
            thinking=request.thinking and request.constraint is None,
        )
        return vocabulary.tokenize(text)

    async def close(self) -> None:
        self._inbox.put(None)
        await asyncio.to_thread(self._thread.join)
        self.context.close()
        self.context.model.close()

    def _serve(self) -> None:
        try:
            while self._receive():
                self._scheduler.step()
        except Exception as error:
            # Callers must hear of it, now and later, or they would wait for ever.
            failure = TeacherBroken(f"The engine stopped: {error}")
            failure.__cause__ = error
            for sequence in (*self._scheduler.running, *self._scheduler.waiting):
                sequence.fail(failure)
            for late in iter(self._inbox.get, None):
                late.fail(failure)

    def _receive(self) -> bool:
        """Take in new requests, waiting for one if there is nothing to do. False once closed."""
        scheduler = self._scheduler
        while not self._inbox.empty() or not (scheduler.waiting or scheduler.running):
            sequence = self._inbox.get()
            if sequence is None:
                return False
            scheduler.waiting.append(sequence)
        return True


def _on_loop(callback: Callable[[T], None]) -> Callable[[T], None]:
    """Wrap `callback` so that the engine's thread can call it."""
    loop = asyncio.get_running_loop()

    def call(value: T) -> None:
        with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody is listening.
            loop.call_soon_threadsafe(callback, value)

    return call
