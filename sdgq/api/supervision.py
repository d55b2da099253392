"""Workers that a command starts for a run of its own."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from typing import Any

from sdgq.api.session import Session
from sdgq.api.specs import Plan
from sdgq.api.status import OnStatus, follow
from sdgq.broker import rq
from sdgq.broker.jobs import Jobs
from sdgq.broker.reading import Reader
from sdgq.config.options import DEFAULT_MODEL, TeacherOptions
from sdgq.errors import InputError, SdgqError
from sdgq.output import redact
from sdgq.records import Identity
from sdgq.worker.settings import Settings
from sdgq.worker.supervisor import Supervisor

log = logging.getLogger(__name__)

_STUCK_SECONDS = 3.0


def settings_of(options: TeacherOptions, model: str | None, **more: Any) -> Settings:
    if options.endpoint_url and not model:
        raise InputError("--endpoint-url needs --model: the name under which the server has the model.")
    own = {field.name: getattr(options, field.name) for field in fields(TeacherOptions)}
    return Settings(model=model or DEFAULT_MODEL, **own, **more)


def for_model(plan: Plan, identity: Identity) -> Plan:
    """By hash, so that another file or server with a model of the same name is another run."""
    return replace(plan, spec=plan.spec.model_copy(update={"model": identity.server or identity.fingerprint}))


def run_until_done(
    opened: Session,
    run: str,
    settings: Settings,
    workers: int,
    on_status: OnStatus,
    add_jobs: Callable[[], bool] = lambda: False,
) -> Reader:
    """`add_jobs` is called whenever the run is over, and says whether it has added any."""
    reader = Reader(opened.redis, run)
    if not reader.progress().over or add_jobs():
        with supervised(opened, settings.model_copy(update={"only_run": run}), workers) as supervisor:
            _watch(opened, run, supervisor, on_status)
            while add_jobs():
                _watch(opened, run, supervisor, on_status)
    return reader


@contextlib.contextmanager
def supervised(opened: Session, settings: Settings, workers: int) -> Iterator[Supervisor]:
    """Workers for as long as the block lasts. Ctrl-C lets them finish their jobs, and a second one does not."""
    log.info("Redis: %s", redact(opened.url))
    with contextlib.closing(Supervisor(opened.url, settings, workers)) as supervisor:
        try:
            yield supervisor
        except KeyboardInterrupt:
            log.info("Finishing the running jobs. Press Ctrl-C again to hand them back at once.")
            supervisor.drain()
            supervisor.join()
            raise


def _watch(opened: Session, run: str, supervisor: Supervisor, on_status: OnStatus) -> None:
    moving_at = time.monotonic()
    for status in follow(opened, run, on_status):
        ended = supervisor.has_ended()  # Read first, so that the reason for an end is not missed.
        supervisor.check()
        progress = status.progress
        all_stuck = progress.queued and progress.queued == sum(waiting.queued for waiting, _ in status.stuck)
        stalled = all_stuck and not progress.running
        if stalled and ended:
            raise SdgqError(f"The workers have ended, and run {run} has jobs left. Repeat the command to continue.")
        if not stalled or not any(worker.only_run == run for worker in rq.workers(opened.redis)):
            moving_at = time.monotonic()
        elif time.monotonic() - moving_at > _STUCK_SECONDS:  # This command's workers are up, and no others are coming.
            for waiting, reason in status.stuck:
                Jobs(opened.redis, "").fail_waiting(waiting, reason)
