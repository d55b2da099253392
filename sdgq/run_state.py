"""Where a run stands, and what became of each of its inputs. These are worked out from what is stored of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from pydantic import Field

from sdgq.records import Attempt, Identity, JobInput, JobResult, Record, RunSpec, Tally, Usage

BUDGET_SPENT = "The budget is spent."


class Progress(Record):
    """Where a run stands. The counts are of jobs, but for `rows` and `rejected`."""

    run: str
    name: str = ""
    submitted: bool = True
    """False while its jobs are being enqueued, or if that was interrupted."""
    abandoned: bool = False
    """Its submit was interrupted."""
    queued: int = 0
    running: int = 0
    finished: int = 0
    failed: int = 0
    cancelled: int = 0
    rows: int = 0
    """Accepted so far, before deduplication."""
    rejected: dict[str, int] = Field(default_factory=dict)
    """By `stage: reason`."""
    codes: dict[str, int] = Field(default_factory=dict)
    """The same rejections, by code."""
    usage: Usage = Usage()
    models: tuple[Identity, ...] = ()
    notes: tuple[str, ...] = ()
    stopped: str = ""
    """Why the run was ended early, if it was."""
    planning: bool = False
    """A quota may still call for more jobs."""

    @property
    def jobs(self) -> int:
        return self.queued + self.running + self.finished + self.failed + self.cancelled

    @property
    def over(self) -> bool:
        return self.submitted and not (self.queued or self.running or self.planning)

    @property
    def is_out_of_budget(self) -> bool:
        return self.over and self.stopped == BUDGET_SPENT

    def share_done(self, spec: RunSpec) -> float:
        """Under a quota, later rounds would add jobs, so its rows count too."""
        wanted = sum(quota.rows for quota in spec.quotas)
        return min(self.finished / max(self.jobs, 1), self.rows / wanted if wanted else 1)

    def lost_most(self, spec: RunSpec) -> bool:
        """Whether more requests got no usable reply than gave a row, and no row target was reached even so."""
        is_short = not spec.quotas or self.rows < sum(quota.rows for quota in spec.quotas)
        return is_short and self.codes.get("unanswered", 0) > self.rows


class Effort(Tally):
    """How far some jobs have got. Sizes are the tokens that were guessed for them before they began."""

    size: float = 0
    done: float = 0
    finished: float = 0
    """The part of `done` that is whole jobs."""
    sample: float = 0
    """The size that took `prompt` and `generated` tokens to evaluate."""
    prompt: float = 0
    generated: float = 0
    unanswered: float = 0
    """The tokens evaluated for requests that have no reply yet."""
    rows: int = 0


class Missing(NamedTuple):
    """Why a job has no result."""

    state: Literal["failed", "cancelled", "unfinished"]
    cause: str = ""


@dataclass(frozen=True)
class Outcome:
    """What became of one unit. Under a quota it may have had no job, or several."""

    unit: JobInput
    results: tuple[JobResult, ...] = ()
    missing: tuple[Missing, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    """Those of all its jobs, under a quota."""


@dataclass(frozen=True)
class StoredRun:
    """A run as the collector sees it."""

    spec: RunSpec
    progress: Progress
    outcomes: Callable[[], Iterator[Outcome]]
    """Streams every unit in the input's order: by leaf, document and chunk, or by row."""
