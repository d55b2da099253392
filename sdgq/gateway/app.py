"""The endpoint's routes."""

import asyncio
from collections import Counter

from prometheus_client import CONTENT_TYPE_LATEST
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from sdgq.gateway.bodies import CompletionBody, GenerationBody
from sdgq.gateway.chat import ChatBody
from sdgq.gateway.completions import Completion
from sdgq.gateway.dispatch import Dispatcher
from sdgq.gateway.errors import ApiError
from sdgq.gateway.metrics import Metrics
from sdgq.gateway.vectors import EmbeddingBody, RerankBody, TextsBody
from sdgq.records import ABILITIES, Identity

REQUESTS_PER_SLOT = 4
"""Beyond this many open requests for each slot of the model's workers, the answer is 429."""
_BODIES: dict[str, type[GenerationBody | TextsBody]] = {
    "/v1/completions": CompletionBody,
    "/v1/chat/completions": ChatBody,
    "/v1/embeddings": EmbeddingBody,
    "/v1/rerank": RerankBody,
}


class Gateway:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._metrics = Metrics(dispatcher)
        self._open_requests = Counter[str]()

    def app(self) -> Starlette:
        routes = [Route(path, self, methods=["POST"]) for path in _BODIES]
        routes += [Route("/v1/models/{name:path}", self._model)]
        routes += [Route("/v1/models", self._models), Route("/health", self._health), Route("/metrics", self._report)]
        return Starlette(routes=routes, exception_handlers={ApiError: _refuse, HTTPException: _refuse})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Every route that asks a model. Plain ASGI, so that a client that hangs up is noticed, streaming or not."""
        request = Request(scope, receive)
        try:
            kind = _BODIES[scope["path"]]
            body = kind.read(await _read_body(request, kind.most_bytes))
            requests = await asyncio.to_thread(body.requests)  # To check a large image takes a while.
            model = self._admit(body.model, requests[0].abilities)
            completion = Completion(body, requests, model, self._dispatcher)
            self._open_requests[model] += 1
            try:
                with self._metrics.seconds.time():
                    await completion.respond(scope, receive, send)
            finally:
                self._open_requests[model] -= 1
        except ClientDisconnect:
            return
        except ApiError as error:
            self._metrics.responses.labels(error.status).inc()
            raise
        self._metrics.responses.labels(completion.status).inc()
        for reply in completion.replies.values():
            self._metrics.tokens.labels("prompt").inc(reply.usage.prompt)
            self._metrics.tokens.labels("generated").inc(reply.usage.generated)

    def _admit(self, asked: str | None, abilities: tuple[str, ...]) -> str:
        """The name of the model that is to answer."""
        if not self._model_names():
            raise ApiError(503, "No worker is running. Start one with `sdgq worker --model M`.", "no_worker")
        named, able = self._dispatcher.workers(asked), self._dispatcher.workers(asked, abilities)
        if not named or (not asked and len({worker.identity.name for worker in able}) > 1):
            raise self._no_such_model()
        if not able:
            raise self._unable(named[0].identity, abilities)
        if self._open_requests[name := able[0].identity.name] >= REQUESTS_PER_SLOT * sum(w.concurrency for w in able):
            raise ApiError(429, "All workers are busy. Try again shortly.", "overloaded")
        return name

    def _no_such_model(self) -> ApiError:
        return ApiError(
            404, f"Give one of these as `model`: {', '.join(self._model_names())}.", "model_not_found", "model"
        )

    def _unable(self, model: Identity, abilities: tuple[str, ...]) -> ApiError:
        missing = next(ability for ability in abilities if ability not in model.abilities)
        others = sorted({worker.identity.name for worker in self._dispatcher.workers(None, abilities)})
        remedy = f"Ask {' or '.join(others)}." if others else "Start a worker with a model that can."
        return ApiError(400, f"{model.name} cannot {ABILITIES[missing]}. {remedy}", "unsupported_by_model", "model")

    def _model_names(self) -> list[str]:
        return sorted({worker.identity.name for worker in self._dispatcher.workers()})

    async def _models(self, request: Request) -> Response:
        return JSONResponse({"object": "list", "data": list(map(self._described, self._model_names()))})

    async def _model(self, request: Request) -> Response:
        if not (workers := self._dispatcher.workers(request.path_params["name"])):
            raise self._no_such_model()
        return JSONResponse(self._described(workers[0].identity.name))

    def _described(self, name: str) -> dict[str, object]:
        abilities = {ability for worker in self._dispatcher.workers(name) for ability in worker.identity.abilities}
        return {"id": name, "object": "model", "created": 0, "owned_by": "sdgq", "abilities": sorted(abilities)}

    async def _health(self, request: Request) -> Response:
        workers = len(self._dispatcher.workers())
        return JSONResponse({"status": "ok" if workers else "no worker", "workers": workers}, 200 if workers else 503)

    async def _report(self, request: Request) -> Response:
        return Response(self._metrics.text(), media_type=CONTENT_TYPE_LATEST)


async def _read_body(request: Request, most: int) -> bytes:
    data = bytearray()
    async for piece in request.stream():
        data += piece
        if len(data) > most:
            raise ApiError(413, f"The body is over {most // 10**6} MB. Send less at a time.")
    return bytes(data)


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = ApiError(error.status_code, error.detail)
    assert isinstance(error, ApiError)
    return error_response(error)


def error_response(error: ApiError) -> Response:
    return JSONResponse(error.body(), error.status, {"Retry-After": "1"} if error.status in (429, 503) else None)
