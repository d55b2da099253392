"""Running one job through a pipeline, and accounting for every candidate."""

import json
from collections.abc import Callable

from sdgq.pipeline.job import Job, NeedsContext
from sdgq.pipeline.model import Pipeline, Stage
from sdgq.pipeline.rows import RowMaker, starting_rows
from sdgq.records import Columns, JobResult, Leaf, Record, Rejection

REPEATED = "a repeat of an earlier row"
_DETAIL_CHARACTERS = 2000


class Checkpoint(Record):
    """A job between two stages."""

    stage: int
    rows: list[Columns]
    so_far: JobResult


class HandOver(Exception):
    """The job's next stage needs another model, or more context, than this worker has."""

    def __init__(self, checkpoint: Checkpoint, model: str, context: int = 0) -> None:
        super().__init__(model, context)
        self.checkpoint, self.model, self.context = checkpoint, model, context


async def run_job(
    pipeline: Pipeline,
    leaf: Leaf,
    job: Job,
    serves: Callable[[str], bool] = lambda model: True,
    resume: Checkpoint | None = None,
) -> JobResult:
    maker = RowMaker(pipeline, leaf, job.unit)
    at = resume or Checkpoint(stage=0, rows=starting_rows(pipeline, leaf, job), so_far=JobResult())
    rows, earlier = at.rows, at.so_far
    writer = earlier.model

    def so_far() -> JobResult:
        rejections = [
            Rejection(stage=stage, reason=reason, detail=detail[:_DETAIL_CHARACTERS], candidate=maker.row(row))
            for stage, reason, detail, row in job.rejected
        ]
        # Replies come in any order, and what is stored must not show it.
        rejections.sort(key=lambda r: (r.candidate.rank, r.candidate.input_row or 0, r.model_dump_json()))
        return JobResult(
            rejections=(*earlier.rejections, *rejections),
            usage=earlier.usage + job.usage,
            model=writer,
            notes=tuple(sorted({*earlier.notes, *job.notes})),
        )

    for index, stage in list(enumerate(pipeline.stages))[at.stage :]:
        if not rows:
            break
        if stage.block.calls_model:
            if not serves(stage.model):
                raise HandOver(Checkpoint(stage=index, rows=rows, so_far=so_far()), stage.model)
            writer = writer or job.teacher.identity.name
        rejected_before = len(job.rejected)
        try:
            rows = await _run_stage(stage, rows, job)
        except NeedsContext as need:
            del job.rejected[rejected_before:]  # The stage will be run again.
            raise HandOver(Checkpoint(stage=index, rows=rows, so_far=so_far()), stage.model, need.tokens) from None
    accepted = tuple(maker.accepted(rows, job))
    return so_far().model_copy(update={"rows": accepted})


async def _run_stage(stage: Stage, rows: list[Columns], job: Job) -> list[Columns]:
    job.stage = stage.name
    made = await stage.block.run(rows, job)
    made = [{name: value for name, value in row.items() if name not in stage.drop_columns} for row in made]
    if not stage.drop_duplicates:
        return made
    first: dict[str, Columns] = {}
    for row in made:
        if first.setdefault(json.dumps([row.get(name) for name in stage.drop_duplicates]), row) is not row:
            job.reject(row, REPEATED)
    return list(first.values())
