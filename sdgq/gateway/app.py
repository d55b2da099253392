"""The routes, and who is let in."""

import secrets

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sdgq.gateway.bodies import Body, ChatBody, CompletionBody
from sdgq.gateway.completions import Completion
from sdgq.gateway.dispatch import Dispatcher
from sdgq.gateway.errors import ApiError
from sdgq.gateway.metrics import Metrics

MOST_BODY_BYTES = 8_000_000
REQUESTS_PER_SLOT = 4
"""Beyond this many open requests for each slot of the model's workers, the answer is 429."""


class Gateway:
    def __init__(self, dispatcher: Dispatcher, api_key: str | None) -> None:
        self._dispatcher = dispatcher
        self._api_key = api_key
        self._metrics = Metrics(dispatcher)
        self._open_requests = 0
        self._kinds: dict[str, type[Body]] = {"/v1/completions": CompletionBody, "/v1/chat/completions": ChatBody}

    def app(self) -> Starlette:
        routes = [Route(path, self, methods=["POST"]) for path in self._kinds]
        routes += [Route("/v1/models", self._models), Route("/health", self._health), Route("/metrics", self._report)]
        return Starlette(routes=routes, exception_handlers={ApiError: _refuse, HTTPException: _refuse})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Both kinds of completion. Plain ASGI, so that a client that hangs up is noticed, streaming or not."""
        request = Request(scope, receive)
        try:
            self._check_key(request)
            body = self._kinds[scope["path"]].read(await _read_body(request))
            completion = Completion(body, self._admit(body.model), self._dispatcher)
            self._open_requests += 1
            try:
                with self._metrics.seconds.time():
                    await completion.respond(scope, receive, send)
            finally:
                self._open_requests -= 1
        except ClientDisconnect:
            return
        except ApiError as error:
            self._metrics.responses.labels(error.status).inc()
            raise
        self._metrics.responses.labels(completion.status).inc()
        for reply in completion.replies.values():
            self._metrics.tokens.labels("prompt").inc(reply.usage.prompt)
            self._metrics.tokens.labels("generated").inc(reply.usage.generated)

    def _admit(self, asked: str | None) -> str:
        """The name of the model that is to answer."""
        names, workers = self._model_names(), self._dispatcher.workers(asked)
        if not names:
            raise ApiError(503, "No worker is running. Start one with `sdgq worker --model M`.", "no_worker")
        if not workers or (not asked and len(names) > 1):
            raise ApiError(404, f"Give one of these as `model`: {', '.join(names)}.", "model_not_found", "model")
        if self._open_requests >= REQUESTS_PER_SLOT * sum(worker.concurrency for worker in workers):
            raise ApiError(429, "All workers are busy. Try again shortly.", "overloaded")
        return workers[0].identity.name

    def _model_names(self) -> list[str]:
        return sorted({worker.identity.name for worker in self._dispatcher.workers()})

    def _check_key(self, request: Request) -> None:
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._api_key and not secrets.compare_digest(given.encode(), self._api_key.encode()):
            raise ApiError(401, "The API key is missing or wrong.", "invalid_api_key")

    async def _models(self, request: Request) -> Response:
        self._check_key(request)
        data = [{"id": name, "object": "model", "created": 0, "owned_by": "sdgq"} for name in self._model_names()]
        return JSONResponse({"object": "list", "data": data})

    async def _health(self, request: Request) -> Response:
        workers = len(self._dispatcher.workers())
        return JSONResponse({"status": "ok" if workers else "no worker", "workers": workers}, 200 if workers else 503)

    async def _report(self, request: Request) -> Response:
        self._check_key(request)
        return Response(self._metrics.text(), media_type=CONTENT_TYPE_LATEST)


async def _read_body(request: Request) -> bytes:
    data = bytearray()
    async for piece in request.stream():
        data += piece
        if len(data) > MOST_BODY_BYTES:
            raise ApiError(413, f"The body is over {MOST_BODY_BYTES // 10**6} MB. Send fewer prompts at a time.")
    return bytes(data)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = ApiError(error.status_code, error.detail)
    assert isinstance(error, ApiError)
    return JSONResponse(error.body(), error.status, {"Retry-After": "1"} if error.status in (429, 503) else None)
