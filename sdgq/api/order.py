"""What a user asks for, read and checked: all of a run that is known before Redis is touched."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from sdgq.errors import InputError, Problem
from sdgq.files.tables import open_table
from sdgq.pipeline import load, survey
from sdgq.pipeline.model import Pipeline
from sdgq.pipeline.rows import leaf_rows
from sdgq.producer.datasets import slice_table
from sdgq.producer.inputs import Inputs, is_pipeline_file, read_inputs
from sdgq.records import Leaf, Quota, RunSpec, Unit

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    """The options of `sdgq submit`."""

    inputs: Sequence[str | Path] = ()
    pipeline: str | None = None
    dataset: str | None = None
    prompt: str | None = None
    schema: str | None = None
    limit: int | None = None
    documents: str | None = None
    taxonomy_base: str | None = None
    chunk_tokens: int = 500
    rows: int | None = None
    questions_per_span: int = 1
    mcq: bool = False
    model: str | None = None
    any_model: bool = False
    seed: int = 0
    deterministic: bool = False
    name: str = ""

    def command(self) -> tuple[str, ...]:
        """For the dataset's card, which may be published, so it shows no folder of the user's machine."""

        def shown(value: object) -> str:
            return Path(str(value)).name if Path(str(value)).is_absolute() else str(value)

        words = [shown(path) for path in self.inputs]
        for field in fields(self)[1:]:
            if (value := getattr(self, field.name)) != field.default:
                words += ["--" + field.name.replace("_", "-"), *([] if value is True else [shown(value)])]
        return tuple(words)


@dataclass(frozen=True)
class Plan:
    spec: RunSpec
    pipelines: dict[str, Pipeline]
    units: Callable[[], Iterable[Unit]]
    """A dataset's are streamed."""


def make_plan(order: Order) -> Plan:
    """Raises one `InputError` with every problem that it finds."""
    _check_options(order)
    if order.dataset:
        return _dataset_plan(order)
    inputs = read(order)
    for warning in inputs.warnings:
        log.warning("%s", warning)
    return taxonomy_plan(order, inputs)


def read(order: Order, with_documents: bool = True) -> Inputs:
    return read_inputs(
        [Path(path) for path in order.inputs],
        documents=Path(order.documents) if order.documents else None,
        taxonomy_base=order.taxonomy_base,
        chunk_tokens=order.chunk_tokens,
        with_documents=with_documents,
    )


def taxonomy_plan(order: Order, inputs: Inputs) -> Plan:
    name, files, problems = str(order.pipeline or "grounded"), {}, list(inputs.errors)
    for kind, leaf in {leaf.kind: leaf for leaf in inputs.leaves}.items():
        try:
            files[kind] = _checked_pipeline(name, leaf)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    contents: dict[str, Any] = {kind: file.content for kind, file in files.items()}
    if order.mcq and "knowledge" in contents:
        contents["knowledge"]["blocks"] += load.PipelineFile(load.BUILT_IN / "mcq.yaml").content["blocks"]
    pipelines = {kind: Pipeline.model_validate(content) for kind, content in contents.items()}
    if order.questions_per_span > 1 and not any(pipeline.walks_spans for pipeline in pipelines.values()):
        raise InputError("--questions-per-span needs documents and the grounded pipeline. Use --rows in its place.")
    units, sources = survey.with_parts(inputs.units, inputs.sources, inputs.leaves, pipelines)
    skills = [leaf for leaf in inputs.leaves if leaf.kind != "knowledge" and pipelines[leaf.kind].takes_draws]
    quotas = [Quota(leaves=(leaf.name,), rows=survey.SKILL_ROWS) for leaf in skills]
    if order.rows:
        quotas = [Quota(leaves=tuple(leaf.name for leaf in inputs.leaves), rows=order.rows)]
    spec = _spec(order, Path(name).stem, contents, inputs.leaves, sources=sources, quotas=quotas)
    return Plan(spec, pipelines, lambda: units)


def _checked_pipeline(name: str, leaf: Leaf) -> load.PipelineFile:
    file = load.find_pipeline(name, leaf.kind)
    last = set(file.check_columns(leaf_rows(file.pipeline, leaf, Unit(leaf=leaf.name))[0]))
    if "output" not in last and not {"question", "response"} <= last:
        raise InputError.at(file.path, "must end with the columns `question` and `response`, or with `output`.")
    return file


def _dataset_plan(order: Order) -> Plan:
    if order.prompt:
        file = load.one_prompt(Path(order.prompt), Path(order.schema) if order.schema else None)
    else:
        file = load.find_pipeline(str(order.pipeline or order.inputs[0]), "dataset")
    if file.pipeline.takes_draws:
        raise InputError.at(file.path, "is a pipeline for documents or skills. Give those as INPUT, with --pipeline.")
    table = open_table(str(order.dataset))
    file.check_columns(table.columns)
    leaves = [Leaf(name=table.name, kind="dataset")]
    spec = _spec(
        order, file.path.stem, {"dataset": file.content}, leaves, columns=table.columns, arrow_schema=table.arrow_schema
    )
    return Plan(spec, {"dataset": file.pipeline}, lambda: slice_table(table, limit=order.limit))


def _spec(order: Order, pipeline: str, contents: dict[str, Any], leaves: Sequence[Leaf], **more: Any) -> RunSpec:
    copied = {
        name: getattr(order, name) for name in ("name", "seed", "questions_per_span", "any_model", "deterministic")
    }
    model = order.model and (Path(order.model).name if Path(order.model).exists() else order.model)
    return RunSpec(
        command=order.command(),
        pipeline=pipeline,
        pipelines=contents,
        leaves=tuple(leaves),
        model=model,
        **copied,
        **more,
    )


def _check_options(order: Order) -> None:
    recipes = len(order.inputs) + bool(order.pipeline) + bool(order.prompt)
    counts = (order.rows, order.limit, order.questions_per_span)
    faults = {
        "Give an INPUT: a taxonomy file or tree, or documents. Or give --dataset with a pipeline or --prompt.": not (
            order.inputs or order.dataset
        ),
        "With --dataset, give exactly one pipeline file, or --prompt.": order.dataset and recipes != 1,
        "--prompt and --limit apply to a dataset. Add --dataset.": (order.prompt or order.limit) and not order.dataset,
        "--schema shapes the replies to --prompt. Add --prompt.": order.schema and not order.prompt,
        "--rows, --mcq and --questions-per-span apply to documents and skills. For a dataset, use --limit.": (
            order.dataset and (order.rows or order.mcq or order.questions_per_span > 1)
        ),
        "--model and --any-model contradict each other. Give one.": order.model and order.any_model,
        "--rows, --limit and --questions-per-span must be 1 or more.": any(n is not None and n < 1 for n in counts),
    }
    problems: list[Problem | str] = [message for message, found in faults.items() if found]
    if order.dataset and order.inputs and not problems:
        path = Path(order.inputs[0])
        if path.is_file() and path.suffix.lower() not in (".yaml", ".yml") and not is_pipeline_file(path):
            problems.append(Problem(str(path), None, "is no pipeline file. If it is a prompt, give it as --prompt."))
    if problems:
        raise InputError(*problems)
