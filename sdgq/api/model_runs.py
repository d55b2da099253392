"""Runs that one model does for a command, and that leave nothing in Redis but its cached replies."""

from collections.abc import Sequence
from dataclasses import dataclass

from sdgq.api.session import Session
from sdgq.api.specs import Plan
from sdgq.api.status import OnStatus
from sdgq.api.submit import submit
from sdgq.api.supervision import for_model, run_until_done
from sdgq.api.table_plans import table_plan
from sdgq.config.options import PlanOptions
from sdgq.errors import SdgqError, counted
from sdgq.files.tables import InputTable
from sdgq.paths import BUILT_IN
from sdgq.pipeline.load import PipelineFile
from sdgq.records import Columns, Identity, Outcome, Progress, Row
from sdgq.worker.settings import Settings


@dataclass(frozen=True)
class ModelRuns:
    opened: Session
    settings: Settings
    identity: Identity
    """With the settings, as `prepare` gives them."""
    workers: int
    on_status: OnStatus

    def run(self, plan: Plan) -> tuple[list[Outcome], Progress]:
        run = submit(for_model(plan, self.identity), self.opened, remember=False)
        try:
            reader = run_until_done(self.opened, run, self.settings, self.workers, self.on_status)
            progress = reader.progress()
            if progress.failed or progress.cancelled:
                why = "; ".join([*reader.failures()][:3]) or progress.stopped or "it was cancelled"
                raise SdgqError(f"{self.identity.name} did not finish: {why}")
            return list(reader.outcomes()), progress
        finally:
            self.opened.runs.remove(run)

    def each(self, pipeline: str, rows: Sequence[Columns], optional: int = 0) -> list[Row | None]:
        """What a built-in pipeline makes of each row. Only the last `optional` ones may come to nothing."""
        if not rows:
            return []
        options = PlanOptions(deterministic=self.settings.deterministic)
        table = InputTable(pipeline, tuple(rows[0]), lambda: iter(rows))
        outcomes, progress = self.run(
            table_plan(options, PipelineFile(BUILT_IN / f"{pipeline}.yaml", "dataset"), table, None)
        )
        made = {row.input_row: row for outcome in outcomes for result in outcome.results for row in result.rows}
        if lacking := sum(number not in made for number in range(len(rows) - optional)):
            why = "; ".join([*progress.rejected][:3])
            raise SdgqError(f"{self.identity.name} gave no reply to {counted(lacking, 'question')}: {why}")
        return [made.get(number) for number in range(len(rows))]
