"""An OpenAI-compatible server in the model's place."""

import asyncio
import os
import random
import re
import ssl
import time
from collections import Counter
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx2
import openai

from sdgq.errors import InputError, SdgqError, redact
from sdgq.records import Identity
from sdgq.teachers.openai_wire import Json, ReplyReader, optional_fields, required_fields
from sdgq.teachers.protocol import BadRequest, Meter, OnText, PromptTooLong, Reply, Request, TeacherBroken
from sdgq.teachers.throttle import Throttle

# How often one request is tried, by what goes wrong. With the back-off, eight tries take about a minute.
_TRIES = {"empty": 4, "timeout": 3, "error": 8, "down": 8, "busy": 60}
_LONGEST_WAIT = 30.0
_TOO_LONG = re.compile(r"context (length|size|window)|maximum context|too (long|large)|exceeds? .*context", re.I)


class Endpoint(NamedTuple):
    url: str
    timeout: float = 600.0
    """Seconds of silence after which a request is given up."""
    ca_file: str | None = None
    client_cert: str | None = None
    client_key: str | None = None


class EndpointFailed(SdgqError):
    """One request failed again and again. Its job can be tried later."""


class _Setback(Exception):
    def __init__(self, kind: str, message: str, wait: float = 0.0) -> None:
        super().__init__(message)
        self.kind, self.wait = kind, wait


class OpenAITeacher:
    def __init__(self, endpoint: Endpoint, identity: Identity, concurrency: int, backoff: float = 0.5) -> None:
        self.identity = identity
        self.meter = Meter()
        self.concurrency = concurrency
        self.throttle = Throttle(concurrency)
        self._endpoint = endpoint
        self.place = f"The endpoint {redact(endpoint.url)}"
        self._backoff = backoff
        self._unsupported: set[str] = set()
        self._metered_at = 0.0
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._client = openai.AsyncOpenAI(
            base_url=endpoint.url,
            api_key=self._key or "none",
            max_retries=0,
            timeout=httpx2.Timeout(endpoint.timeout, connect=min(10.0, endpoint.timeout)),
            http_client=openai.DefaultAsyncHttpxClient(verify=_tls(endpoint)),
        )

    async def check(self) -> None:
        """Fail at once on a wrong address or key. A server need not have a list of models."""
        try:
            await self._client.get("/models", cast_to=httpx2.Response, options={"timeout": 10})
        except openai.AuthenticationError as error:
            raise self._broken(error) from None
        except (openai.APIStatusError, openai.APITimeoutError):
            return
        except openai.APIConnectionError as error:
            raise TeacherBroken(self._unreachable(error)) from None

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        if not self.meter.in_flight:
            self._metered_at = time.monotonic()  # Idle time is not the endpoint's.
        self.meter.in_flight += 1
        try:
            return await self._persist(request, on_text)
        finally:
            self.meter.in_flight -= 1

    async def close(self) -> None:
        await self._client.close()

    async def _persist(self, request: Request, on_text: OnText | None) -> Reply:
        setbacks: Counter[str] = Counter()
        while True:
            reader = ReplyReader(request, on_text)
            async with self.throttle.slot(request.priority):
                started = time.monotonic()
                try:
                    return await self._metered(request, reader)
                except _Setback as setback:
                    setbacks[setback.kind] += 1
                    if setbacks[setback.kind] >= _TRIES[setback.kind] or (on_text and reader.begun):
                        return self._give_up(setback, reader)
                    self.throttle.struggled(started)
                    pause = min(_LONGEST_WAIT, self._backoff * 2 ** (setbacks.total() - 1))
                    # The slot is kept meanwhile, so that no other request goes out in this one's place.
                    await asyncio.sleep(max(setback.wait, pause * random.uniform(0.5, 1)))

    def _give_up(self, setback: _Setback, reader: ReplyReader) -> Reply:
        if setback.kind == "empty":
            return reader.reply()
        raise (TeacherBroken if setback.kind == "down" else EndpointFailed)(str(setback))

    async def _metered(self, request: Request, reader: ReplyReader) -> Reply:
        await self._negotiate(request, reader)
        reply = reader.reply()
        if not reply.text.strip() and reply.finish_reason == "stop":
            raise _Setback("empty", "")
        self.throttle.succeeded()
        self._count(reply.usage.generated - reader.chunks)  # Each chunk was counted as a token, which was a guess.
        return reply

    def _count(self, tokens: int) -> None:
        """Requests overlap, and the time in which any was under way counts once."""
        now = time.monotonic()
        self.meter.generated_tokens += tokens
        self.meter.generate_seconds += now - self._metered_at
        self._metered_at = now

    async def _negotiate(self, request: Request, reader: ReplyReader) -> None:
        """Send the request, leaving out what the server refuses, and remember what that was."""
        fields = required_fields(request)
        offered = optional_fields(request, "messages" in fields)
        features = {name: extra for name, extra in offered.items() if name not in self._unsupported}
        while True:
            try:
                await self._send({k: v for extra in features.values() for k, v in extra.items()} | fields, reader)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                message = self._message(error)
                if _TOO_LONG.search(message):
                    if fields["max_tokens"] <= 32:
                        raise PromptTooLong(None, None) from None
                    fields["max_tokens"] //= 2  # The prompt alone may still fit.
                elif features:
                    del features[next((name for name in features if name in message), next(iter(features)))]
                else:
                    raise BadRequest(f"{self.place} refused the request: {message}") from None
            except (openai.APIError, httpx2.TransportError, ValueError) as error:
                raise self._trouble(error) from None
            else:
                self._unsupported |= offered.keys() - features.keys()
                return

    async def _send(self, body: Json, reader: ReplyReader) -> None:
        api: Any = self._client.chat.completions if "messages" in body else self._client.completions
        named = {name: body[name] for name in ("messages", "prompt", "stream") if name in body}
        async with api.with_streaming_response.create(model=self.identity.name, **named, extra_body=body) as response:
            if "event-stream" not in response.headers.get("content-type", ""):
                reader.add(dict(await response.json()))
                return
            async for chunk in await response.parse():
                reader.add(chunk.to_dict(warnings=False))
                reader.chunks += 1
                self._count(1)
                if reader.ended_here:
                    return
        if reader.finish_reason is None:
            raise _Setback("error", f"{self.place} broke off its reply.")

    def _trouble(self, error: Exception) -> Exception:
        if isinstance(error, openai.APITimeoutError | httpx2.TimeoutException):
            seconds = self._endpoint.timeout
            return _Setback(
                "timeout", f"{self.place} was silent for {seconds:g} s. Raise --timeout, or lower --concurrency."
            )
        if isinstance(error, openai.APIConnectionError) and isinstance(error.__cause__, httpx2.ConnectError):
            return _Setback("down", self._unreachable(error))
        if not isinstance(error, openai.APIStatusError):
            return _Setback("error", f"{self.place} broke off or garbled its reply: {self._message(error)}")
        if error.status_code in (401, 402, 403, 404) or error.code == "insufficient_quota":
            return self._broken(error)
        message = f"{self.place} answered {error.status_code}: {self._message(error)}"
        if error.status_code == 413:
            return PromptTooLong(None, None)
        return _Setback("busy" if error.status_code == 429 else "error", message, _retry_after(error.response))

    def _broken(self, error: openai.APIStatusError) -> TeacherBroken:
        remedy = "Check OPENAI_API_KEY."
        if error.status_code == 404:
            remedy = "Check --model, and that --endpoint-url ends in /v1."
        return TeacherBroken(f"{self.place} answered {error.status_code}: {self._message(error)} {remedy}")

    def _unreachable(self, error: openai.APIConnectionError) -> str:
        cause = self._message(error.__cause__ or error)
        remedy = (
            "Give its CA with --tls-ca." if "CERTIFICATE" in cause.upper() else "Start it, or check --endpoint-url."
        )
        return f"{self.place} is down or cannot be reached ({cause}). {remedy}"

    def _message(self, error: BaseException) -> str:
        """The server's words. Some quote the key that they were sent."""
        body = getattr(error, "body", None)
        text = str(body.get("message", body) if isinstance(body, dict) else error)
        return (text.replace(self._key, "***") if self._key else text)[:300]


def _retry_after(response: httpx2.Response) -> float:
    value = response.headers.get("retry-after", "0")
    try:
        seconds = float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0.0
    return min(seconds, 3600.0)


def _tls(endpoint: Endpoint) -> ssl.SSLContext | bool:
    if not (endpoint.ca_file or endpoint.client_cert):
        return True
    try:
        context = ssl.create_default_context(cafile=endpoint.ca_file)
        if endpoint.client_cert:
            password = os.environ.get("SDGQ_TLS_KEY_PASSWORD", "")
            context.load_cert_chain(endpoint.client_cert, endpoint.client_key, password)
    except OSError as error:
        raise InputError(
            f"Cannot load the TLS files ({error}). They must be PEM; a key's password goes in SDGQ_TLS_KEY_PASSWORD."
        ) from error
    return context
