"""Runs that one model does for a command, and that leave nothing in Redis but its cached replies once they are done."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from sdgq.api.session import Session
from sdgq.api.specs import Plan
from sdgq.api.status import OnStatus, wait
from sdgq.api.submit import submit
from sdgq.api.supervision import for_model, run_until_done
from sdgq.api.table_plans import table_plan
from sdgq.broker.reading import Reader
from sdgq.config.options import PlanOptions
from sdgq.errors import SdgqError, counted
from sdgq.files.tables import InputTable
from sdgq.paths import BUILT_IN
from sdgq.pipeline.load import PipelineFile
from sdgq.records import Columns, Identity, Row
from sdgq.run_state import Outcome, Progress
from sdgq.worker.settings import Settings

log = logging.getLogger(__name__)

T = TypeVar("T")


@dataclass(frozen=True)
class ModelRuns:
    opened: Session
    settings: Settings
    identity: Identity
    """With the settings, as `prepare` gives them."""
    workers: int
    """To start here. With none, the fleet does the work."""
    on_status: OnStatus

    @classmethod
    def on_fleet(cls, opened: Session, model: str, deterministic: bool, on_status: OnStatus) -> "ModelRuns":
        """Any worker with a model of that name will do."""
        settings = Settings(model=model, deterministic=deterministic)
        return cls(opened, settings, Identity(name=model, fingerprint=""), 0, on_status)

    def run(self, plan: Plan) -> tuple[list[Outcome], Progress]:
        with self._finished(plan) as reader:
            return list(reader.outcomes()), reader.progress()

    def each(
        self, pipeline: str, rows: Sequence[Columns], read: Callable[[Row], T], optional: int = 0, loss: str = ""
    ) -> list[T | None]:
        """What `read` takes from each row of a built-in pipeline. They are read as they come, since vectors are large.

        Only the last `optional` ones may come to nothing. A warning then ends with `loss`.
        """
        if not rows:
            return []
        made, why = dict[int | None, T](), ""
        # These rows are the command's own business, so the latest would mean nothing to the user.
        counting = replace(self, on_status=lambda status: self.on_status(replace(status, latest_row="")))
        with counting._finished(self._plan(pipeline, rows)) as reader:
            for result in (result for outcome in reader.outcomes() for result in outcome.results):
                made |= {row.input_row: read(row) for row in result.rows}
                why = why or next((f"{one.reason}: {one.detail}"[:300] for one in result.rejections), "")
        if lacking := [number for number in range(len(rows)) if number not in made]:
            problem = f"{self.identity.name} gave no reply to {counted(len(lacking), 'request')} ({why.rstrip(': .')})."
            if lacking[0] < len(rows) - optional:
                raise SdgqError(problem)
            log.warning("%s", f"{problem} {loss}".strip())
        return [made.get(number) for number in range(len(rows))]

    def _plan(self, pipeline: str, rows: Sequence[Columns]) -> Plan:
        options = PlanOptions(model=self.settings.model, deterministic=self.settings.deterministic)
        table = InputTable(pipeline, tuple(rows[0]), lambda: iter(rows))
        return table_plan(options, PipelineFile(BUILT_IN / f"{pipeline}.yaml", "dataset"), table, None)

    @contextmanager
    def _finished(self, plan: Plan) -> Iterator[Reader]:
        run = submit(for_model(plan, self.identity) if self.workers else plan, self.opened, remember=False)
        may_go = "embed" not in plan.spec.abilities  # Vectors are not cached, so only their run can resume them.
        with self.opened.runs.awaited(run) as is_shared:  # Two commands that ask the same have one run.
            try:
                yield self._work(run)
                may_go = True
            finally:
                if may_go and not is_shared():
                    self.opened.runs.remove(run)

    def _work(self, run: str) -> Reader:
        if self.workers:
            run_until_done(self.opened, run, self.settings, self.workers, self.on_status)
        else:
            wait(self.opened, run, self.on_status)
        reader = Reader(self.opened.redis, run)
        if (progress := reader.progress()).failed or progress.cancelled:
            why = "; ".join(reader.failures()) or progress.stopped or "it was cancelled"
            raise SdgqError(f"{self.identity.name} did not finish: {why.rstrip('.')}. Repeat the command to go on.")
        return reader
