"""Seeing a request through. An error is the row's, or passing, or everyone's, and that is decided here."""

import asyncio
import logging
import random
import time
from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from sdgq.records import Identity, Usage
from sdgq.teachers.endpoint.address import Endpoint
from sdgq.teachers.endpoint.capabilities import Capabilities, Key, RequestBody
from sdgq.teachers.endpoint.errors import TRIES, EndpointError, ErrorKind, shown
from sdgq.teachers.endpoint.features import Feature
from sdgq.teachers.endpoint.probe import HealthProbe
from sdgq.teachers.endpoint.replies import ReplyReader
from sdgq.teachers.endpoint.throttle import Throttle
from sdgq.teachers.endpoint.transport import Transport
from sdgq.teachers.endpoint.truncation import Truncation
from sdgq.teachers.protocol import (
    BadRequest,
    Meter,
    OnText,
    PromptTooLong,
    Recall,
    Reply,
    Request,
    RequestFailed,
    TeacherBroken,
)

log = logging.getLogger(__name__)

_LONGEST_WAIT = 30.0
_LOG_EVERY_SECONDS = 30.0
_FEWEST_TOKENS = 32
_REFUSALS = (ErrorKind.REFUSED, ErrorKind.FLAGGED)
_MORE_CONTEXT = "Give the server a larger context (Ollama takes OLLAMA_CONTEXT_LENGTH)"


@dataclass
class _RetryState:
    """What one request has met so far."""

    request: Request
    errors: Counter[ErrorKind] = field(default_factory=Counter)
    skipped: Counter[Key] = field(default_factory=Counter)
    halvings: int = 0
    billed: Usage = field(default_factory=Usage)

    def is_last(self, kind: ErrorKind) -> bool:
        """Count one more error of this kind, and say whether it ends the tries."""
        self.errors[kind] += 1
        return self.errors[kind] >= TRIES[kind]


class EndpointTeacher:
    def __init__(self, endpoint: Endpoint, identity: Identity, concurrency: int, backoff: float = 0.5) -> None:
        self.identity = identity
        self.meter = Meter()
        self.concurrency = concurrency
        self.throttle = Throttle(concurrency)
        self.place = f"The endpoint {endpoint}"
        self._backoff, self._key_variable = backoff, endpoint.key_variable
        self._transport, self._capabilities = Transport(endpoint, identity.name), Capabilities()
        self._probe, self._truncation = HealthProbe(self._transport, self._capabilities, self.place), Truncation()
        self._metered_at, self._logged_at = 0.0, -_LOG_EVERY_SECONDS

    async def check(self) -> None:
        try:
            await self._transport.check()
        except EndpointError as error:
            raise TeacherBroken(f"{self.place} {error}") from None
        self.identity = self.identity.model_copy(update={"abilities": await self._probe.abilities()})

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        return await self.negotiate(request, on_text, None)

    async def negotiate(self, request: Request, on_text: OnText | None, recall: Recall | None) -> Reply:
        if not self.meter.in_flight:
            self._metered_at = time.monotonic()  # Idle time is not the endpoint's.
        self.meter.in_flight += 1
        try:
            # The slot is kept through the waits, so that no other request goes out in this one's place.
            async with self.throttle.slot(request.priority):
                return await self._persist(_RetryState(request), on_text, recall)
        finally:
            self.meter.in_flight -= 1

    async def close(self) -> None:
        await self._transport.close()

    async def _persist(self, state: _RetryState, on_text: OnText | None, recall: Recall | None) -> Reply:
        while True:
            body, reader = (
                self._capabilities.body_for(state.request, state.skipped),
                ReplyReader(state.request, on_text),
            )
            if recall and body.lacks() and (stored := await recall(body.lacks())):
                return stored
            sent_at = time.monotonic()
            try:
                reply = await self._send(body, reader, state)
                await self._refuse_if_truncated(state, reader.prompt_tokens)
                is_empty = reply.is_empty and reply.finish_reason == "stop"
                if is_empty and state.errors[ErrorKind.EMPTY] + 1 < TRIES[ErrorKind.EMPTY]:
                    raise EndpointError(ErrorKind.EMPTY, "replied with nothing.")
            except EndpointError as error:
                if on_text and reader.begun:
                    raise RequestFailed(f"{self.place} {error}") from None
                await self._recover(error, body, state, sent_at)
                continue
            is_cut_by_thoughts = reply.finish_reason == "length" and reader.has_thought and not body.has_room
            if not is_cut_by_thoughts or (on_text and reader.begun):
                return reply.model_copy(update={"usage": state.billed})

    async def _refuse_if_truncated(self, state: _RetryState, counted: int) -> None:
        if await self._truncation.has_cut(state.request, counted, partial(self._prompt_tokens, state)):
            raise PromptTooLong(None, None, f"The server read only {counted} of its tokens. {_MORE_CONTEXT}")

    async def _prompt_tokens(self, state: _RetryState, request: Request) -> int:
        body, reader = self._capabilities.body_for(request, state.skipped), ReplyReader(request, None)
        try:
            await self._transport.send(body.fields() | {body.limit_field: _FEWEST_TOKENS}, reader)
        except EndpointError as error:
            if error.kind in (ErrorKind.TOO_LONG, *_REFUSALS):
                return 0
            raise
        state.billed += reader.reply().usage
        return reader.prompt_tokens

    async def _send(self, body: RequestBody, reader: ReplyReader, state: _RetryState) -> Reply:
        fields, sent_at = body.fields(), time.monotonic()
        if state.halvings:
            fields[body.limit_field] >>= state.halvings
        await self._transport.send(fields, reader, lambda: self._count(1))
        reply = reader.reply().model_copy(update={"lacks": body.lacks()})
        state.billed += reply.usage
        self._capabilities.accepted(body)
        self._capabilities.thinks |= reader.has_thought
        self._probe.saw_pass(body.request, sent_at)
        self.throttle.succeeded()
        self.meter.backoff = None
        self._count(reply.usage.generated - reader.chunks)  # Each chunk was counted as a token, which was a guess.
        return reply

    async def _recover(self, error: EndpointError, body: RequestBody, state: _RetryState, sent_at: float) -> None:
        """Return when the request is worth sending again, or raise whose fault it is."""
        if error.kind is ErrorKind.BARRED:
            raise TeacherBroken(f"{self.place} {error}") from None
        if error.kind is ErrorKind.TOO_LONG:
            if body.fields().get(body.limit_field, 0) >> state.halvings <= _FEWEST_TOKENS:
                raise PromptTooLong(None, None, "Give the server a larger context") from None
            state.halvings += 1  # The prompt alone may still fit.
        elif error.kind is ErrorKind.REFUSED and (named := body.named_in(error.objection)):
            self._give_up(named, state, error)
        elif error.kind not in _REFUSALS:
            self.throttle.struggled(sent_at)
            await self._wait_out(error, state)
        elif await self._probe.takes_others():
            await self._hold_against_request(error, body, state)
        else:  # Servers report an outage or spent credit as a refusal too.
            await self._wait_out_outage(error, state)

    async def _wait_out(self, error: EndpointError, state: _RetryState) -> None:
        if state.is_last(error.kind):
            is_alone = await self._probe.takes_others()
            raise (RequestFailed if is_alone else TeacherBroken)(f"{self.place} {error}") from None
        await self._wait(error, state)

    async def _wait_out_outage(self, error: EndpointError, state: _RetryState) -> None:
        del state.errors[ErrorKind.REFUSED]
        if state.is_last(ErrorKind.OUTAGE):
            remedy = f"Check {self._key_variable}, the account's credit and the server."
            raise TeacherBroken(f"{self.place} refuses every request. It {error} {remedy}") from None
        await self._wait(error, state)

    async def _hold_against_request(self, error: EndpointError, body: RequestBody, state: _RetryState) -> None:
        """A refusal that recurs is due to a feature, or else to the row."""
        del state.errors[ErrorKind.OUTAGE]
        if state.errors[ErrorKind.REFUSED] and (culprits := await self._probe.culprits(body)):
            self._give_up(culprits, state, error)
        elif state.is_last(error.kind):
            raise BadRequest(f"{self.place} {error}") from None

    def _give_up(self, features: list[tuple[Feature, int]], state: _RetryState, error: EndpointError) -> None:
        for feature, form in features:
            self._capabilities.refused(feature, form, state.skipped, self.place, shown(error.objection))

    async def _wait(self, error: EndpointError, state: _RetryState) -> None:
        pause = min(_LONGEST_WAIT, self._backoff * 2 ** (state.errors.total() - 1))
        seconds, now = max(error.wait, pause * random.uniform(0.5, 1)), time.monotonic()
        self.meter.backoff = (f"{self.place} {error}", now + seconds)
        if now - self._logged_at > _LOG_EVERY_SECONDS:
            self._logged_at = now
            log.warning("%s", self.meter.describe_backoff())
        await asyncio.sleep(seconds)

    def _count(self, tokens: int) -> None:
        """Requests overlap, and the time in which any was under way counts once."""
        now = time.monotonic()
        self.meter.generated_tokens += tokens
        self.meter.generate_seconds += now - self._metered_at
        self._metered_at = now
