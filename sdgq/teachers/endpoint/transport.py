"""One request over HTTP, and its reply."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import httpx2
import openai

from sdgq.teachers.endpoint.address import Endpoint
from sdgq.teachers.endpoint.errors import EndpointError, ErrorKind, classify, in_reply
from sdgq.teachers.endpoint.features import Json
from sdgq.teachers.endpoint.replies import ReplyReader

WHOLE_REQUEST = 5
"""A request may last this many times the timeout. A reply that drips is never silent for long."""
_WHOLE_ROUTES = {"embed": "/embeddings", "rank": "/rerank"}


class Transport:
    def __init__(self, endpoint: Endpoint, model: str) -> None:
        self._endpoint, self._model = endpoint, model
        # llama.cpp's servers promise to keep a connection, and close it after a stream. Without TLS a new one is cheap.
        limits = httpx2.Limits(max_keepalive_connections=100 if str(endpoint.base_url).startswith("https") else 0)
        http = openai.DefaultAsyncHttpxClient(limits=limits, **_http_options(endpoint))
        self._client = openai.AsyncOpenAI(http_client=http, **_options(endpoint))

    async def check(self) -> None:
        """Fail at once on a wrong address or key. A server need not have a list of models."""
        try:
            await self._client.get("/models", cast_to=httpx2.Response, options={"timeout": 10})
        except openai.APIError as error:
            is_unreachable = type(error) is openai.APIConnectionError
            if is_unreachable or isinstance(error, openai.AuthenticationError):
                raise classify(error, self._endpoint) from None

    async def send(self, body: Json, reader: ReplyReader, on_chunk: Callable[[], None] = lambda: None) -> None:
        limit = WHOLE_REQUEST * self._endpoint.timeout
        try:
            async with asyncio.timeout(limit):
                await self._read(body, reader, on_chunk)
        except TimeoutError:
            raise EndpointError(
                ErrorKind.TIMEOUT, f"had not ended its reply after {limit:g} s. Raise --timeout."
            ) from None
        except (openai.APIError, httpx2.TransportError, ValueError, TypeError, AttributeError, KeyError) as error:
            raise classify(error, self._endpoint) from None

    async def close(self) -> None:
        await self._client.close()

    async def _read(self, body: Json, reader: ReplyReader, on_chunk: Callable[[], None]) -> None:
        if route := _WHOLE_ROUTES.get(reader.task):
            answer = await self._client.post(route, body={"model": self._model} | body, cast_to=httpx2.Response)
            reader.add(answer.json())
            return
        api: Any = self._client.chat.completions if "messages" in body else self._client.completions
        named = {name: body[name] for name in ("messages", "prompt", "stream") if name in body}
        async with api.with_streaming_response.create(model=self._model, **named, extra_body=body) as response:
            if "event-stream" not in response.headers.get("content-type", ""):
                whole = await response.json()
                if whole.get("error"):
                    raise in_reply(whole["error"], self._endpoint)
                reader.add(whole)
                return
            async for chunk in await response.parse():
                reader.add(chunk.to_dict(warnings=False))
                reader.chunks += 1
                on_chunk()
                if reader.ended_here:
                    return
        if reader.finish_reason is None:
            raise EndpointError(ErrorKind.ERROR, "broke off its reply.")


def get(endpoint: Endpoint, url: str) -> Json:
    """What the server says there, at once. Empty, if it will not say."""
    client = openai.OpenAI(http_client=openai.DefaultHttpxClient(**_http_options(endpoint)), **_options(endpoint))
    with client, suppress(openai.APIError, ValueError, TypeError):
        return dict(client.get(url, cast_to=httpx2.Response, options={"timeout": 10}).json())
    return {}


def _http_options(endpoint: Endpoint) -> Json:
    """On a redirect to another server, httpx holds back a key only if it is in `Authorization`."""
    return {"verify": endpoint.tls(), "follow_redirects": not endpoint.headers()}


def _options(endpoint: Endpoint) -> Json:
    key = endpoint.key() or "none"
    withheld = {} if endpoint.is_openai else _without_openai_headers() | {"Authorization": f"Bearer {key}"}
    return {
        "api_key": key,
        "admin_api_key": "",
        "base_url": endpoint.base_url,
        "default_query": endpoint.query,
        "default_headers": withheld | endpoint.headers(),
        "max_retries": 0,
        "timeout": httpx2.Timeout(endpoint.timeout, connect=min(10.0, endpoint.timeout)),
    }


def _without_openai_headers() -> Json:
    """The client takes these from the environment, whatever server it is for."""
    custom = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n"))
    names = ("OpenAI-Organization", "OpenAI-Project", *custom)
    return {name: openai.omit for name in names if name.lower() not in ("", "authorization")}
