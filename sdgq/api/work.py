"""The commands that stay up: a worker, the endpoint and the dashboard."""

import asyncio
import contextlib
import logging

from sdgq.api.session import session
from sdgq.api.supervision import supervised
from sdgq.output import redact
from sdgq.worker import process
from sdgq.worker.settings import Settings, prepare

log = logging.getLogger(__name__)


def work(settings: Settings, workers: int | None, redis_url: str | None) -> None:
    """One worker in this process or, with `workers`, that many under a supervisor."""
    settings, _ = prepare(settings, workers or 1)
    with session(redis_url) as opened:
        if workers is None:
            log.info("Redis: %s", redact(opened.url))
            asyncio.run(process.work(opened.redis, settings))
            return
        with contextlib.suppress(KeyboardInterrupt), supervised(opened, settings, workers) as supervisor:
            supervisor.join()


def serve(
    settings: Settings | None, workers: int, host: str, port: int, api_key: str | None, redis_url: str | None
) -> None:
    from sdgq.gateway import server

    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        listener = stack.enter_context(server.listen(host, port, api_key))
        settings = settings and prepare(settings, workers)[0]
        opened = stack.enter_context(session(redis_url))
        supervisor = stack.enter_context(supervised(opened, settings, workers)) if settings else None
        log.info("Serving at http://%s:%d/v1", host, listener.getsockname()[1])
        asyncio.run(server.serve(opened.redis, listener, api_key, supervisor.check if supervisor else lambda: None))


def dashboard(host: str, port: int, redis_url: str | None) -> None:
    from rq_dashboard.cli import make_flask_app
    from rq_dashboard.web import setup_rq_connection

    with session(redis_url) as opened:
        app = make_flask_app(config=None, username=None, password=None, url_prefix="")
        app.config["RQ_DASHBOARD_REDIS_URL"] = (opened.url,)
        setup_rq_connection(app)
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        log.info("Dashboard: http://%s:%d", host, port)
        app.run(host=host, port=port)
