"""Serving the gateway's requests. They join the running batch, ahead of the jobs' own, and skip the reply cache."""

import asyncio
from collections.abc import Callable

from sdgq.broker.mail import GatewayMessage, Mailbox
from sdgq.errors import SdgqError
from sdgq.teachers.protocol import BadRequest, PromptTooLong, Request, Teacher


class GatewayHandler:
    def __init__(self, mailbox: Mailbox, teacher: Teacher, wake: Callable[[], None]) -> None:
        self.serving: dict[str, asyncio.Task[None]] = {}
        self.open = True
        self._mailbox = mailbox
        self._teacher = teacher
        self._wake = wake

    def deliver(self, message: GatewayMessage) -> None:
        if message.kind == "cancel" and message.id in self.serving:
            self.serving[message.id].cancel()
        elif message.kind == "ask" and message.request and message.id not in self.serving:
            if not self.open:
                self._mailbox.send(message.sender, GatewayMessage(id=message.id, kind="lost"))
                return
            task = self.serving[message.id] = asyncio.create_task(self._answer(message, message.request))
            task.add_done_callback(lambda _: self._done(message.id))

    def _done(self, id: str) -> None:
        del self.serving[id]
        self._wake()

    async def _answer(self, ask: GatewayMessage, request: Request) -> None:
        sent = 0

        def stream(text: str) -> None:
            nonlocal sent
            self._mailbox.send(ask.sender, GatewayMessage(id=ask.id, kind="text", text=text, offset=sent))
            sent += len(text)

        last = GatewayMessage(id=ask.id, kind="lost")
        try:
            reply = await self._teacher.complete(request, stream if ask.stream else None)
            last = GatewayMessage(id=ask.id, kind="reply", reply=reply)
        except BadRequest as error:
            last = GatewayMessage(
                id=ask.id, kind="too_long" if isinstance(error, PromptTooLong) else "refused", text=str(error)
            )
        except SdgqError as error:
            last = GatewayMessage(id=ask.id, kind="lost", text=str(error))
        finally:
            self._mailbox.send(ask.sender, last)
