"""How much of a run is left: each job's size is guessed from its input, and the work so far corrects the guesses."""

from typing import NamedTuple

from sdgq.pipeline.grounded.block import QABlock
from sdgq.pipeline.job import Job
from sdgq.pipeline.model import Pipeline
from sdgq.records import JobInput, RunSpec, Usage, as_chunk, estimate_tokens, input_rows
from sdgq.routing import Work
from sdgq.run_state import Effort, Progress

_TOKENS_A_SPAN, _TIMES_A_STATEMENT = 100, 5
"""A statement is quoted, restated, asked about and judged, each time with lines of its own. Some are tried again."""
_GENERATED_SHARE = 0.4
_GUESS_WEIGHT = 1 / 3
"""What a guess at a running job's rest counts for, beside as much work that is done."""
_FIRST_ROUND_SHARE, _ROWS_TO_GO_BY = 0.7, 30
"""A quota's first round is planned hopefully. It is taken to give this share, until about so many rows are in."""
_TOKENS_A_ROW = 500
"""For any other pipeline. Those differ tenfold, so this only weighs its jobs against each other."""
_LEAST_SAMPLE = 0.25
"""The share of such a job that must be done before it tells anything. Its first reply pays for the prompt's head."""


class Guess(NamedTuple):
    """The tokens that a unit takes to evaluate."""

    once: int
    each_attempt: int

    def size(self, attempts: int) -> int:
        return self.once + self.each_attempt * attempts


def guess(pipeline: Pipeline, unit: JobInput, questions_per_span: int) -> Guess:
    chunk = as_chunk(unit)
    if pipeline.input.type != "spans":
        return Guess(estimate_tokens(chunk.text), _TOKENS_A_ROW * max(1, len(input_rows(unit))))
    statement = sum(estimate_tokens(span.statement) for span in chunk.spans) // max(1, len(chunk.spans))
    return Guess(estimate_tokens(chunk.text), questions_per_span * (_TOKENS_A_SPAN + _TIMES_A_STATEMENT * statement))


def effort_of(size: int, done: float, usage: Usage) -> Effort:
    """What the reply cache answered tells nothing of the cost of the rest."""
    paid = 1 - usage.from_cache / max(1, usage.from_cache + usage.prompt + usage.generated)
    return Effort(
        done=done * size,
        sample=done * size * paid,
        prompt=usage.prompt - usage.prompt_reused,
        generated=usage.generated,
    )


def effort_so_far(pipeline: Pipeline, job: Job, size: int, usage: Usage) -> Effort:
    """Of a running job. `size` is 0 if an earlier sdgq submitted it."""
    calls = [stage.block.calls_model for stage in pipeline.stages]
    stages = sum(calls[: job.stage_number]) + calls[job.stage_number] * min(1, max(0, job.stage_share))
    once = min(1, estimate_tokens(job.chunk.text) / size) if size and stages else 0
    done = once + (1 - once) * stages / max(1, sum(calls))
    effort = effort_of(size or 1, done, usage)
    if size and _is_foreseeable(pipeline):
        rest = _GUESS_WEIGHT * (1 - done) * size
        return effort + Effort(sample=rest, prompt=rest * (1 - _GENERATED_SHARE), generated=rest * _GENERATED_SHARE)
    return effort if done >= _LEAST_SAMPLE else Effort(done=effort.done)


def _is_foreseeable(pipeline: Pipeline) -> bool:
    return all(isinstance(stage.block, QABlock) for stage in pipeline.stages if stage.block.calls_model)


def what_is_left(effort: Effort, progress: Progress, spec: RunSpec) -> tuple[float, Work | None]:
    """The share that is done, and the work that is not, if anything shows what that costs."""
    cost = Work(effort.prompt, effort.generated).times(1 / effort.sample) if effort.sample else Work()
    live = progress.queued + progress.running
    left = max(0, effort.size - effort.done) * live / max(1, progress.jobs - progress.finished)
    later = _later_rounds(effort, progress, spec) if progress.planning else 0
    # A reply may run long, so what its request has taken is no sign that nearly nothing is left.
    left += later - min(effort.unanswered / (sum(cost) or 1), left / 2)
    return 1 - left / max(1, effort.size + later), cost.times(left) if sum(cost) else None


def _later_rounds(effort: Effort, progress: Progress, spec: RunSpec) -> float:
    """The size of those that are yet to be planned. A running job's rows lag behind its work, so it is no guide."""
    if not (wanted := sum(quota.rows for quota in spec.quotas)):
        return 0
    guessed = effort.size / (_FIRST_ROUND_SHARE * wanted)
    each_row = (effort.finished + _ROWS_TO_GO_BY * guessed) / (progress.rows + _ROWS_TO_GO_BY)
    return max(0, (wanted - progress.rows) * each_row - (effort.size - effort.finished))
