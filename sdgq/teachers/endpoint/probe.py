"""Whether a server that refuses one request takes others. That tells a row's fault from everyone's."""

import asyncio
import time
from collections import Counter

from sdgq.teachers.endpoint.capabilities import Capabilities, RequestBody
from sdgq.teachers.endpoint.errors import EndpointError, ErrorKind, shown
from sdgq.teachers.endpoint.features import Feature
from sdgq.teachers.endpoint.replies import ReplyReader
from sdgq.teachers.endpoint.transport import Transport
from sdgq.teachers.protocol import Message, Request, Sampling

_SHORT = Sampling(max_tokens=16)
_FINAL = (ErrorKind.BARRED, ErrorKind.REFUSED, ErrorKind.FLAGGED)
_CONTROLS_OWN = {"messages", "prompt", "max_tokens", "input", "query"}


class HealthProbe:
    """It asks for a short reply to a prompt that has passed before, with no field that a server could lack."""

    def __init__(self, transport: Transport, capabilities: Capabilities, place: str) -> None:
        self._transport, self._capabilities, self._place = transport, capabilities, place
        self._control = Request(prompt=(Message(role="user", content="Reply with OK, in JSON."),), sampling=_SHORT)
        self._passed_at = self._failed_at = 0.0
        self._turn = asyncio.Lock()

    def saw_pass(self, request: Request, sent_at: float) -> None:
        self._passed_at = max(self._passed_at, sent_at)
        if request.abilities == ("generate",):
            self._control = Request(prompt=request.prompt, template=request.template, sampling=_SHORT)

    async def abilities(self) -> tuple[str, ...]:
        """No server lists them. One that may do a thing is taken to, and then has the last word."""
        chat, found = self._control, {}
        for task in ("embed", "rank"):
            self._control = Request(prompt="Test", task=task, texts=("Test",))
            found[task] = (await self._error_with(None), self._control)
        able = [task for task, (error, _) in found.items() if error not in _FINAL]
        self._control, passed = chat, [control for error, control in found.values() if error is None]
        if passed and await self._error_with(None) is not None:
            self._control = passed[0]
            return tuple(able)
        return ("generate", "tokens", "infill", "tools", "images", *able)

    async def takes_others(self) -> bool:
        """Requests that are refused together share one answer."""
        since = time.monotonic()
        async with self._turn:
            if max(self._passed_at, self._failed_at) < since:
                sent_at = time.monotonic()
                if await self._error_with(None) is None:
                    self._passed_at = sent_at
                else:
                    self._failed_at = sent_at
            return self._passed_at >= since

    async def culprits(self, body: RequestBody) -> list[tuple[Feature, int]]:
        """Of the body's features that never passed, those that the refusal comes and goes with."""
        async with self._turn:
            suspects = [one for one in self._capabilities.untried(body) if not one[0].forms[0].keys() & _CONTROLS_OWN]
            guilty = [one for one in suspects if await self._error_with(one) is ErrorKind.REFUSED]
            return guilty if guilty and await self._error_with(None) is None else []

    async def _error_with(self, suspect: tuple[Feature, int] | None) -> ErrorKind | None:
        plain = self._capabilities.body_for(self._control, Counter())
        forms = [one for one in plain.forms if one[0].forms[0].keys() & _CONTROLS_OWN]
        error = await self._send(RequestBody(self._control, [*forms, suspect] if suspect else forms, plain.has_room))
        limit = next((one for one in self._capabilities.untried(plain) if one[0].name == "max_tokens"), None)
        if error and error.kind is ErrorKind.REFUSED and limit and not suspect:
            # No request goes without a limit, so only its other name can show that this one is refused.
            renamed = [(feature, form + (feature is limit[0])) for feature, form in forms]
            if await self._send(RequestBody(self._control, renamed, plain.has_room)) is None:
                self._capabilities.refused(*limit, Counter(), self._place, shown(error.objection))
                return None
        return error.kind if error else None

    async def _send(self, body: RequestBody) -> EndpointError | None:
        try:
            await self._transport.send(body.fields(), ReplyReader(self._control, None))
        except EndpointError as error:
            return error
        self._capabilities.accepted(body)
        return None
