"""One HTTP request, from its body to its last byte, or to the moment that its client hangs up."""

import asyncio
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from functools import partial

from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from sdgq.gateway import shapes
from sdgq.gateway.bodies import CompletionBody, GenerationBody
from sdgq.gateway.chat import ChatBody
from sdgq.gateway.dispatch import Dispatcher
from sdgq.gateway.errors import ApiError
from sdgq.gateway.vectors import TextsBody
from sdgq.teachers.protocol import Reply, Request

HUNG_UP = 499
_STREAM_HEADERS = [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]

Event = tuple[int, str | Reply]


class Completion:
    def __init__(
        self, body: GenerationBody | TextsBody, requests: list[Request], model: str, dispatcher: Dispatcher
    ) -> None:
        self.status = HUNG_UP
        self.replies: dict[int, Reply] = {}
        self._body, self._model, self._dispatcher = body, model, dispatcher
        self._requests, self._streams = requests, isinstance(body, GenerationBody) and body.stream
        self._builder = shapes.ResponseBuilder(model, isinstance(body, ChatBody), self._streams)
        self._echoed: set[int] = set()

    async def respond(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The body has been read, so the next message is the client's going."""
        answer = self._stream(send) if self._streams else self._whole(scope, receive, send)
        tasks = (asyncio.ensure_future(answer), asyncio.ensure_future(receive()))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if tasks[0].done():
                tasks[0].result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _whole(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._events()) as events:
            async for _ in events:
                pass
        replies, self.status = [reply for _, reply in sorted(self.replies.items())], 200
        if isinstance(self._body, TextsBody):
            content = self._body.response(self._model, replies)
        else:
            choices = [self._choice(index, reply.text, reply) for index, reply in enumerate(replies)]
            content = self._builder.response(choices, self._usage())
        await JSONResponse(content)(scope, receive, send)

    async def _stream(self, send: Send) -> None:
        async def write(data: object, more: bool = True) -> None:
            text = data if isinstance(data, str) else json.dumps(data)
            await send({"type": "http.response.body", "body": f"data: {text}\n\n".encode(), "more_body": more})

        try:
            async with aclosing(self._events()) as events:
                async for index, event in events:
                    if self.status == HUNG_UP:  # Only now, so that an early error has its own status.
                        self.status = 200
                        await send({"type": "http.response.start", "status": 200, "headers": _STREAM_HEADERS})
                    choice = self._choice(index, event) if isinstance(event, str) else self._choice(index, "", event)
                    await write(self._builder.response([choice]))
        except ApiError as error:
            if self.status == HUNG_UP:
                raise
            self.status = error.status
            await write(error.body(), more=False)
            return
        if isinstance(self._body, GenerationBody) and self._body.stream_options.include_usage:
            await write(self._builder.response([], self._usage()))
        await write("[DONE]", more=False)

    async def _events(self) -> AsyncGenerator[Event]:
        """Each choice's pieces of text, then its reply. Closing this frees the slots."""
        events: asyncio.Queue[Event | Exception] = asyncio.Queue()

        def put(index: int, event: str | Reply) -> None:
            events.put_nowait((index, event))

        async def one(index: int) -> None:
            # The text of a prompt in tokens, which an echo begins with, comes only with the reply.
            is_held = getattr(self._body, "echo", False) and self._requests[index].tokens
            on_text = partial(put, index) if self._streams and not is_held else None
            try:
                put(index, await self._dispatcher.complete(self._model, self._requests[index], on_text))
            except Exception as error:
                events.put_nowait(error)

        tasks = [asyncio.create_task(one(index)) for index in range(len(self._requests))]
        try:
            while len(self.replies) < len(tasks):
                event = await events.get()
                if isinstance(event, Exception):
                    raise event
                if isinstance(event[1], Reply):
                    self.replies[event[0]] = event[1]
                yield event
        finally:
            for task in tasks:
                task.cancel()

    def _choice(self, index: int, text: str, reply: Reply | None = None) -> shapes.Json:
        if isinstance(self._body, CompletionBody) and self._body.echo and index not in self._echoed:
            self._echoed.add(index)
            request = self._requests[index]
            text = reply.prompt_text + reply.text if reply and request.tokens else f"{request.prompt}{text}"
        return self._builder.choice(index, text, reply)

    def _usage(self) -> shapes.Json:
        return shapes.usage([reply for _, reply in sorted(self.replies.items())], getattr(self._body, "n", 1))
