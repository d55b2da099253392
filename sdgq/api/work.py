"""The commands that stay up: a worker and the endpoint."""

import asyncio
import contextlib
import logging

from sdgq.api.session import session
from sdgq.api.supervision import settings_of, supervised
from sdgq.config.options import WorkerOptions
from sdgq.output import redact
from sdgq.worker import process
from sdgq.worker.settings import prepare

log = logging.getLogger(__name__)


def work(options: WorkerOptions, burst: bool) -> None:
    """One worker in this process or, with `workers`, that many under a supervisor."""
    workers = options.workers
    settings, _ = prepare(settings_of(options, options.model, burst=burst), workers or 1)
    with session(options.redis_url) as opened:
        if workers is None:
            log.info("Redis: %s", redact(opened.url))
            asyncio.run(process.work(opened.redis, settings))
            return
        with contextlib.suppress(KeyboardInterrupt), supervised(opened, settings, workers) as supervisor:
            supervisor.join()


def serve(options: WorkerOptions, host: str, port: int, api_key: str | None) -> None:
    from sdgq.gateway import server
    from sdgq.gateway.guard import Guard, url_of

    guard = Guard(host, api_key, keyless_paths=("/health",))
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        listener = stack.enter_context(guard.listen(port))
        workers = options.workers or 1
        settings = prepare(settings_of(options, options.model), workers)[0] if options.model else None
        opened = stack.enter_context(session(options.redis_url))
        supervisor = stack.enter_context(supervised(opened, settings, workers)) if settings else None
        log.info("Serving at %s/v1", url_of(listener))
        asyncio.run(server.serve(opened.redis, listener, guard, supervisor.check if supervisor else lambda: None))
