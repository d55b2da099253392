"""The llama.cpp teacher: requests come from asyncio, and one thread decodes them together."""

import asyncio
import contextlib
import queue
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sdgq.records import Identity
from sdgq.teachers.llama.calls import ToolCallParser
from sdgq.teachers.llama.context import Context
from sdgq.teachers.llama.projector import Projector
from sdgq.teachers.llama.prompts import PromptTokenizer, TokenizedPrompt
from sdgq.teachers.llama.scheduler import Scheduler
from sdgq.teachers.llama.sequence import Sequence
from sdgq.teachers.protocol import (
    BadRequest,
    Meter,
    OnText,
    PromptTooLong,
    Reply,
    Request,
    TeacherBroken,
    refuse_unable,
)
from sdgq.teachers.tools import call_format

T = TypeVar("T")


class LlamaTeacher:
    """Owns `context` and its model from here on; `close` frees both."""

    def __init__(self, context: Context, identity: Identity, share: bool = True, projector: Path | None = None) -> None:
        self.identity = identity
        self.context = context
        self.concurrency = context.layout.concurrency
        self.meter = Meter(free_room=context.layout.cells)
        self._vocabulary = context.model.vocabulary
        self._projector = Projector(projector, context) if projector else None
        self._tokenizer = PromptTokenizer(context.model, self._projector)
        self._scheduler = Scheduler(context, self.meter, share, self._projector)
        self._inbox: queue.SimpleQueue[Sequence | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="engine", daemon=True)
        self._thread.start()

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        refuse_unable(self.identity, request)
        prepare = self._tokenizer.prompt
        prompt = await asyncio.to_thread(prepare, request) if request.images else prepare(request)
        if not request.tools or request.tool_choice == "none":
            return await self._generate(request, prompt, on_text)
        parser = ToolCallParser(request, call_format(request.template or self._tokenizer.template), self._vocabulary)
        held = request.model_copy(update={"constraint": parser.constraint()})
        reply = parser.read(await self._generate(held, prompt, None))  # Only its end shows what of it is a call.
        if on_text and reply.text:
            on_text(reply.text)
        return reply

    def tokenize(self, request: Request) -> list[int]:
        return self._tokenizer.prompt(request).tokens

    async def _generate(self, request: Request, prompt: TokenizedPrompt, on_text: OnText | None) -> Reply:
        size = self.context.layout.context
        if not prompt.tokens:
            raise BadRequest("The prompt is empty.")
        if len(prompt.tokens) >= size:
            raise PromptTooLong(len(prompt.tokens) + 1, size)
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

    async def close(self) -> None:
        self._inbox.put(None)
        await asyncio.to_thread(self._thread.join)
        if self._projector:
            self._projector.close()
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
