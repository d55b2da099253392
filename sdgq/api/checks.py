"""Options that do not go together, or that nothing would heed."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from sdgq.api.specs import Plan
from sdgq.config.options import PlanOptions
from sdgq.errors import InputError
from sdgq.pipeline import load
from sdgq.pipeline.grounded.block import QABlock
from sdgq.producer.inputs import is_pipeline_file
from sdgq.records import as_chunk

T = TypeVar("T", bound=PlanOptions)


def checked(options: T) -> T:
    """The one INPUT of a pipeline that reads a table, or tools, is its dataset."""
    if options.dataset and not (options.model or options.any_model):  # Such a run has no use for a second model.
        options = replace(options, model=options.vision_model)
    if options.pipeline and not options.dataset and load.reads_a_file(str(options.pipeline)):
        if len(options.inputs) != 1:
            raise InputError(f"The pipeline {options.pipeline} reads one file. Give exactly one INPUT.")
        options = replace(options, inputs=(), dataset=str(options.inputs[0]))
    if problems := [*_missing(options), *_unheeded(options)]:
        raise InputError(*problems)
    if options.dataset and options.inputs:
        path = Path(options.inputs[0])
        if path.is_file() and path.suffix.lower() not in (".yaml", ".yml") and not is_pipeline_file(path):
            raise InputError.at(path, "is no pipeline file. If it is a prompt, give it as --prompt.")
    return options


def _missing(options: PlanOptions) -> Iterator[str]:
    pipelines = len(options.inputs) + bool(options.pipeline) + bool(options.prompt)
    if not (options.inputs or options.dataset or options.prompt or options.vary):
        yield "Give an INPUT: documents, or a taxonomy. Or give --dataset with a pipeline or --prompt."
    if options.vary and (options.dataset or options.inputs or pipelines != 1 or not options.rows):
        yield "--vary makes rows from no source. Give it --prompt and --rows, and no INPUT or --dataset."
    if options.dataset and pipelines != 1:
        yield "With --dataset, give exactly one pipeline file, or --prompt."
    if not options.dataset and (options.limit or (options.prompt and not options.has_no_source)):
        yield "--prompt and --limit apply to a dataset. Add --dataset, or --rows for rows from no source."
    if options.schema and not options.prompt:
        yield "--schema shapes the replies to --prompt. Add --prompt."


def _unheeded(options: PlanOptions) -> Iterator[str]:
    if options.dataset or options.has_no_source:
        if options.about or options.mcq or options.questions_per_span > 1:
            yield "--about, --mcq and --questions-per-span apply to documents and skills. Leave them out."
        if options.only or options.skip:
            yield "--only and --skip narrow a folder of documents. For a dataset, use --limit."
    if options.model and options.any_model:
        yield "--model and --any-model contradict each other. Give one."


def check_style(options: PlanOptions, plan: Plan) -> None:
    blocks = [stage.block for pipeline in plan.pipelines.values() for stage in pipeline.stages]
    if options.brief and not any("brief" in prompt.variables() for block in blocks for prompt in block.prompts()):
        raise InputError("No prompt of this pipeline uses --brief. Put {{ brief }} in one, or leave it out.")
    if options.answers and not any(isinstance(block, QABlock) for block in blocks):
        raise InputError("--answers needs documents and a pipeline with a QABlock, such as grounded. Leave it out.")
    wanted = plan.spec.style.language if options.answers == "quote" else ""
    for chunk in map(as_chunk, plan.units() if wanted else ()):
        if chunk.spans and chunk.language not in ("", wanted):
            remedy = "Leave out --answers quote, or the brief's language."
            raise InputError.at(chunk.source, f"is in {chunk.language}, so its quotes cannot be {wanted}. {remedy}")
