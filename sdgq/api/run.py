"""Submit, work and collect in one go."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sdgq.api.errands import Errands
from sdgq.api.plan import SubmitOptions, make_plan
from sdgq.api.session import session
from sdgq.api.status import RunStatus
from sdgq.api.submit import submit
from sdgq.api.supervision import for_model, see_through
from sdgq.broker.reading import Reader
from sdgq.collector.collect import Summary, check_output, collect
from sdgq.collector.options import CollectOptions
from sdgq.records import StoredRun
from sdgq.worker.settings import Settings, prepare


def run(
    submitting: SubmitOptions,
    settings: Settings,
    workers: int,
    output: Path,
    collecting: CollectOptions,
    redis_url: str | None = None,
    on_status: Callable[[RunStatus], None] = lambda status: None,
) -> Summary:
    # All that can be wrong is found before the model is downloaded, and long before the end.
    check_output(output, collecting)
    errands = Errands(redis_url, settings, on_status)
    plan = make_plan(replace(submitting, model=None if submitting.any_model else settings.model), errands.look)
    errands.check(collecting.embedding_model, "embed")
    settings, identity = prepare(settings, workers, plan.spec.abilities)
    with session(redis_url, temporary=True) as opened:

        def open_run(name: str) -> StoredRun:
            return Reader(opened.redis, opened.find(name)).stored()

        run = submit(plan if submitting.any_model else for_model(plan, identity), opened)
        stored = see_through(opened, run, settings, workers, on_status).stored()
        return collect([stored], output, collecting, open_run, errands.embed)
