"""What `sdgq` exports. Keyword options are the command line's, with `_` for `-`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sdgq.api import options as sorting
from sdgq.api.collect import collect as collect_runs
from sdgq.api.plan import make_plan
from sdgq.api.run import run as run_all
from sdgq.api.session import session
from sdgq.api.submit import submit as submit_plan
from sdgq.collector.collect import Summary, load

if TYPE_CHECKING:
    from datasets import DatasetDict

log = logging.getLogger(__name__)


def run(
    *inputs: str | Path,
    output: str | Path = "sdgq-output",
    workers: int = 1,
    redis_url: str | None = None,
    **options: Any,
) -> "DatasetDict":
    """Submit, work and collect, as `sdgq run` does. Workers are processes, so a running event loop is no obstacle."""
    _refuse_unknown(options, sorting.SUBMIT_NAMES | sorting.SETTINGS_NAMES | sorting.COLLECT_NAMES)
    order, settings = sorting.submit_options(options | {"inputs": inputs}), sorting.worker_settings(options)
    return _loaded(run_all(order, settings, workers, Path(output), sorting.collect_options(options), redis_url))


def submit(*inputs: str | Path, redis_url: str | None = None, **options: Any) -> str:
    """Enqueue the jobs, as `sdgq submit` does, and return the run's id."""
    _refuse_unknown(options, sorting.SUBMIT_NAMES)
    plan = make_plan(sorting.submit_options(options | {"inputs": inputs}))
    with session(redis_url) as opened:
        return submit_plan(plan, opened)


def collect(
    *runs: str | Path,
    output: str | Path = "sdgq-output",
    wait: bool = False,
    redis_url: str | None = None,
    **options: Any,
) -> "DatasetDict":
    """Write the dataset, as `sdgq collect` does, and open it."""
    _refuse_unknown(options, sorting.COLLECT_NAMES)
    while_waiting = (lambda status: None) if wait else None
    return _loaded(collect_runs(runs, Path(output), sorting.collect_options(options), redis_url, while_waiting))


def _refuse_unknown(options: dict[str, Any], known: set[str]) -> None:
    if unknown := options.keys() - (known - {"inputs", "burst"}):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def _loaded(summary: Summary) -> "DatasetDict":
    for warning in summary.warnings:
        log.warning("%s", warning)
    return load(summary.output)
