"""The routes behind the page. They answer only the page itself."""

from collections.abc import Awaitable, Callable

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from sdgq.collector.verdicts import Verdict
from sdgq.errors import SdgqError
from sdgq.gateway.guard import Guard
from sdgq.review.rows import Filter, Review

GUARD = Guard(only_its_page_writes=True)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def make_app(rows: Review) -> ASGIApp:
    # No route awaits between reading the verdicts and writing them, so two requests cannot lose each other's.
    async def batch(request: Request) -> Response:
        return JSONResponse({"rows": rows.batch(Filter.model_validate(dict(request.query_params)))} | rows.summary())

    async def judge(request: Request) -> Response:
        return JSONResponse({"row": rows.judge(Verdict.model_validate_json(await request.body()))} | rows.summary())

    async def undo(request: Request) -> Response:
        return JSONResponse({"row": rows.undo(request.path_params["id"])} | rows.summary())

    routes = [
        Route("/rows", batch),
        Route("/verdicts", judge, methods=["POST"]),
        Route("/verdicts/{id}", undo, methods=["DELETE"]),
        Mount("/", StaticFiles(packages=[(__package__, "static")], html=True)),
    ]
    handlers = dict.fromkeys((SdgqError, ValidationError, OSError), _explain)
    headers = Middleware(BaseHTTPMiddleware, dispatch=_add_headers)
    app = Starlette(routes=routes, middleware=[headers], exception_handlers=handlers)
    return GUARD.around(app, lambda error: JSONResponse({"error": str(error)}, error.status))


async def _add_headers(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
    response = await respond(request)
    response.headers.update(_HEADERS)
    return response


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return JSONResponse({"error": f"{' '.join(map(str, fault['loc']))}: {fault['msg']}."}, 400)
    return JSONResponse({"error": str(error)}, 400 if isinstance(error, SdgqError) else 500)
