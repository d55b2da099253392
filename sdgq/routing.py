"""Estimates of where work finishes soonest. Pure: workers, the gateway and `status` all ask here."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from sdgq.records import ABILITIES, Identity, Record

HAND_OVER_SECONDS = 0.25
"""A job that changes workers waits about this long to be claimed."""
_UNMEASURED_RATE = 100.0
_ALIKE = 1.3
"""The times of the workers in one group differ by less than this factor."""


class Work(NamedTuple):
    """Tokens to evaluate."""

    prompt: float = 0
    generated: float = 0

    def times(self, factor: float) -> "Work":
        return Work(self.prompt * factor, self.generated * factor)

    def plus(self, other: "Work") -> "Work":
        return Work(self.prompt + other.prompt, self.generated + other.generated)


UNKNOWN_JOB = Work(prompt=500, generated=250)


class Requirements(Record):
    """What a worker must have to run a piece of work."""

    model: str | None = None
    """A name or a fingerprint."""
    not_models: tuple[str, ...] = ()
    context: int = 0
    deterministic: bool = False
    abilities: tuple[str, ...] = ()
    run: str = ""


class WorkerStatus(Record):
    """What a worker publishes of itself, every second. Rates are in tokens a second, over its whole batch."""

    name: str
    identity: Identity
    concurrency: int
    prompt_rate: float | None = None
    decode_rate: float | None = None
    pace: float = 0.0
    """Seconds for each token of one job, where a job is no faster for being alone, as on an endpoint."""
    current_rate: float = 0.0
    free_room: int | None = None
    round_trip: float = 0.0
    backlog: Work = Work()
    jobs: int = 0
    in_flight: int = 0
    serving: tuple[str, ...] = ()
    """The ids of the gateway's requests that it holds."""
    only_run: str | None = None
    accepting: bool = True
    leaves_alone: tuple[str, ...] = ()
    """The runs that it cannot read or build. No other worker may count on it for those."""
    setback: str = ""
    """The error that it is waiting out, and for how long."""


class Peers(NamedTuple):
    """Workers that are so alike that one's status stands for all."""

    status: WorkerStatus
    size: int = 1


class StageWork(NamedTuple):
    need: Requirements
    work: Work


class Route(NamedTuple):
    seconds: float
    workers: tuple[WorkerStatus, ...]


def is_named(identity: Identity, name: str) -> bool:
    """A model answers to its hashes, and to its name with or without `.gguf`.

    `model` names `acme/model` too, but `stranger/model` does not.
    """
    if name in (identity.fingerprint, identity.server):
        return True
    asked, own = (text.lower().removesuffix(".gguf") for text in (name, identity.name))
    # A worker tells only its file's name, so a folder on the asker's machine cannot be compared.
    is_file = identity.name.lower().endswith(".gguf") or name.startswith(("/", ".", "~"))
    if is_file and "/" not in own:
        asked = PurePosixPath(asked).name
    return f"/{own}".endswith(f"/{asked}")


def unmet(worker: WorkerStatus, need: Requirements) -> str | None:
    """What the work needs and this worker lacks, if anything."""
    if need.run in worker.leaves_alone:
        return "the pipeline's plugins, and an sdgq as new as the run"
    return unmet_by_model(worker.identity, need)


def unmet_by_model(identity: Identity, need: Requirements) -> str | None:
    if need.model and not is_named(identity, need.model):
        return f"the model {need.model}"
    if any(is_named(identity, name) for name in need.not_models):
        return f"a model other than {', '.join(need.not_models)}"
    if missing := [ability for ability in need.abilities if ability not in identity.abilities]:
        return f"a model that can {ABILITIES[missing[0]]}"
    if need.deterministic and not identity.deterministic:
        return "--deterministic"
    if identity.context is not None and identity.context < need.context:
        return f"--ctx {need.context} or more"
    return None


def busy_seconds(worker: WorkerStatus, work: Work) -> float:
    """How long `work` takes up the worker."""
    if worker.decode_rate is None:
        return (work.prompt + 2 * work.generated) / (worker.prompt_rate or 2 * _UNMEASURED_RATE)
    return work.generated / worker.decode_rate + (work.prompt / worker.prompt_rate if worker.prompt_rate else 0)


def finish_seconds(worker: WorkerStatus, work: Work, held: float = 0) -> float:
    """When `work` would end on this worker, given that it holds `held` tokens of the prompt already."""
    own = busy_seconds(worker, Work(max(0, work.prompt - held), work.generated))
    # Tokens that do not fit push others out of the cache, and those are evaluated again.
    short = 0 if worker.free_room is None else max(0, sum(work) - held - worker.free_room)
    queued = busy_seconds(worker, worker.backlog) + own + busy_seconds(worker, Work(prompt=short))
    return worker.round_trip + max(queued, worker.pace * sum(work))


def cheapest_route(
    stages: Sequence[StageWork], workers: Sequence[WorkerStatus], held: Mapping[str, float] | None = None
) -> Route | None:
    """The shortest path through the stages and the workers able to run each. None if a stage has no worker."""
    routes = {"": Route(0.0, ())}  # The best way through the stages so far, by the worker that it ends on.
    for need, work in stages:
        best, onward = min(routes.values(), key=_seconds), {}
        moved = best._replace(seconds=best.seconds + HAND_OVER_SECONDS * bool(best.workers))
        for worker in workers:
            if worker.accepting and not unmet(worker, need):
                arrive = moved.seconds + finish_seconds(worker, work, (held or {}).get(worker.name, 0))
                options = [Route(arrive, (*moved.workers, worker))]
                if here := routes.get(worker.name):
                    options.append(Route(here.seconds + busy_seconds(worker, work), (*here.workers, worker)))
                onward[worker.name] = min(options, key=_seconds)
        if not onward:
            return None
        routes = onward
    return min(routes.values(), key=_seconds)


def should_take(me: WorkerStatus, others: Sequence[Peers], work: Work, queued: int) -> bool:
    """Take a job unless `others`, who can all run it, would get through all `queued` before I ended this one.

    The worker that would finish first always takes it, so a job is never left by all.
    """
    if me.decode_rate is None and not me.jobs:
        return True  # It takes a first job to be measured.
    mine, sooner = finish_seconds(me, work), 0
    for status, size in others:
        worker = _measured_or_like(me, status)
        first = finish_seconds(worker, work)
        if first < mine:
            sooner += size * (1 + int((mine - first) / max(busy_seconds(worker, work), 1e-9)))
        elif me.jobs and not worker.jobs and first < 1.5 * mine:
            sooner += size  # About as good, and idle.
    return sooner < queued


def _measured_or_like(me: WorkerStatus, other: WorkerStatus) -> WorkerStatus:
    """With a guess at their rates, slow workers would stand idle for those that have yet to get a first reply."""
    if other.decode_rate or other.prompt_rate:
        return other
    return other.model_copy(update=me.model_dump(include={"decode_rate", "prompt_rate", "pace"}))


def grouped(workers: Sequence[WorkerStatus]) -> list[Peers]:
    """There are as many groups as the fleet has kinds and speeds, so no rare worker is lost among the common ones."""
    groups = defaultdict(list)
    for worker in workers:
        kind = (worker.identity, worker.only_run, worker.leaves_alone, worker.accepting, bool(worker.jobs))
        times = (busy_seconds(worker, UNKNOWN_JOB), finish_seconds(worker, UNKNOWN_JOB))
        groups[kind, *(round(math.log(seconds, _ALIKE)) for seconds in times)].append(worker)
    return [Peers(alike[0], len(alike)) for alike in groups.values()]


def time_left(stages: Sequence[StageWork], jobs: float, workers: Sequence[WorkerStatus]) -> float | None:
    """Seconds until `jobs` more jobs of these stages are done. None until a worker for each is measured."""
    measured = [worker for worker in workers if worker.decode_rate or worker.prompt_rate]
    one = cheapest_route(stages, [worker.model_copy(update={"backlog": Work()}) for worker in measured])
    if one is None:
        return None

    def jobs_a_second(stage: StageWork) -> float:
        able = (worker for worker in measured if not unmet(worker, stage.need))
        return sum(1 / max(busy_seconds(worker, stage.work), 1e-9) for worker in able)

    return max(one.seconds * min(jobs, 1), jobs / min(map(jobs_a_second, stages)))


def _seconds(route: Route) -> float:
    return route.seconds
