"""Running one job through a pipeline, and accounting for every candidate."""

import json
from collections import Counter
from collections.abc import Callable

from sdgq.pipeline.job import REPEAT, Job, NeedsContext, pass_of
from sdgq.pipeline.model import Pipeline, Stage
from sdgq.pipeline.rows import RowMaker
from sdgq.records import (
    Columns,
    JobResult,
    Leaf,
    Record,
    Rejection,
)


class Checkpoint(Record):
    """A job before one of its stages."""

    stage: int
    rows: list[Columns]
    so_far: JobResult
    sampled: dict[int, int] = {}  # noqa: RUF012 (pydantic copies defaults)

    @classmethod
    def first(cls, rows: list[Columns]) -> "Checkpoint":
        return cls(stage=0, rows=rows, so_far=JobResult())


class Requeue(Exception):
    """The job's next stage needs another model, or more context, than this worker has."""

    def __init__(self, checkpoint: Checkpoint, model: str, context: int = 0) -> None:
        super().__init__(model, context)
        self.checkpoint, self.model, self.context = checkpoint, model, context


async def run_job(
    pipeline: Pipeline, leaf: Leaf, job: Job, start: Checkpoint, serves: Callable[[str], bool] = lambda model: True
) -> JobResult:
    maker, rows, earlier = RowMaker(pipeline, leaf, job.unit), start.rows, start.so_far
    writer, job.sampled = earlier.model, dict(start.sampled)
    if job.chunk.text and "brief" in pipeline.reads:
        rows = [{"brief": f"{job.brief}\n{job.style.in_words()}".strip()} | row for row in rows]

    def so_far() -> JobResult:
        rejections = [Rejection.model_validate(why | {"candidate": maker.row(row)}) for row, why in job.rejected]
        # Replies come in any order, and what is stored must not show it.
        rejections.sort(key=lambda r: (r.candidate.rank, r.candidate.input_row or 0, r.model_dump_json()))
        return JobResult(
            rejections=(*earlier.rejections, *rejections),
            usage=earlier.usage + job.usage,
            model=writer,
            notes=tuple(sorted({*earlier.notes, *job.notes})),
        )

    def hand_over(model: str, context: int = 0) -> Requeue:
        at = Checkpoint(stage=job.stage_number, rows=rows, so_far=so_far(), sampled=job.sampled)
        return Requeue(at, model, context)

    for index, stage in list(enumerate(pipeline.stages))[start.stage :]:
        job.stage, job.stage_number, rejected_before = stage.name, index, len(job.rejected)
        job.stage_share, job.passed = 0, []
        if rows and stage.block.calls_model:
            if not serves(stage.model):
                raise hand_over(stage.model)
            writer = writer or job.teacher.identity.name
        try:
            rows = rows and await _run_stage(stage, rows, job)
        except NeedsContext as need:
            del job.rejected[rejected_before:]  # The stage will be run again.
            raise hand_over(stage.model, need.tokens) from None
    job.stage, accepted = "output", []
    for columns in rows:
        if fault := maker.type.fault(row := maker.row(columns)):
            job.reject(columns, fault, str(columns.get("output", "")))
        else:
            accepted.append(row)
    return so_far().model_copy(update={"rows": tuple(accepted)})


async def _run_stage(stage: Stage, rows: list[Columns], job: Job) -> list[Columns]:
    made = await stage.block.run(_mark_repeats(rows, stage) if stage.block.is_random else rows, job)
    made = [{name: value for name, value in row.items() if name not in stage.drop_columns} for row in made]
    if not stage.drop_duplicates:
        return made
    first: dict[str, Columns] = {}
    for row in made:
        if first.setdefault(json.dumps([row.get(name) for name in stage.drop_duplicates]), row) is not row:
            job.reject(row, "a repeat of an earlier row", code="repeat")
    return list(first.values())


def _mark_repeats(rows: list[Columns], stage: Stage) -> list[Columns]:
    """Rows that are equal as far as the stage can see must not share one sample."""
    names, seen, marked = [REPEAT, *stage.block.reads()], Counter[str](), []
    for row in rows:
        seen[key := repr([pass_of(row), *map(row.get, names)])] += 1
        marked.append(row if seen[key] == 1 else row | {REPEAT: f"{row.get(REPEAT, '')}/{seen[key]}"})
    return marked
