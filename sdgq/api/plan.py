"""What a user asks for, read and checked: all of a run that is known before Redis is touched."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

from sdgq.errors import InputError, Problem
from sdgq.files.image_cells import image_columns
from sdgq.files.tables import Table, open_table
from sdgq.files.text import printable
from sdgq.pipeline import load
from sdgq.pipeline.model import Pipeline
from sdgq.planning import survey
from sdgq.planning.inputs import Rows, column_aliases, input_of
from sdgq.producer.datasets import slice_table, slice_with_images
from sdgq.producer.inputs import Inputs, is_pipeline_file, read_inputs
from sdgq.producer.vision import Look, Vision
from sdgq.records import Leaf, Quota, RunSpec, Unit
from sdgq.samples import row_type

log = logging.getLogger(__name__)

_IMAGE_COLUMN = re.compile(r"image|img|photo|picture|scan", re.IGNORECASE)
"""Another column of paths is taken for text, unless the user shows that images are meant."""


@dataclass(frozen=True)
class SubmitOptions:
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
    about: str = ""
    rows: int | None = None
    questions_per_span: int = 1
    mcq: bool = False
    model: str | None = None
    any_model: bool = False
    seed: int = 0
    deterministic: bool = False
    name: str = ""
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    vision_model: str | None = None
    embedding_model: str | None = None

    def command(self) -> tuple[str, ...]:
        """For the dataset's card, which may be published, so it shows no folder of the user's machine."""

        def shown(value: object) -> str:
            return printable(Path(str(value)).name if Path(str(value)).is_absolute() else str(value))

        words = [shown(path) for path in self.inputs]
        for field in fields(self)[1:]:
            given = getattr(self, field.name)
            for value in given if isinstance(given, tuple | list) else [given] * (given != field.default):
                words += ["--" + field.name.replace("_", "-"), *([] if value is True else [shown(value)])]
        return tuple(words)


@dataclass(frozen=True)
class Plan:
    spec: RunSpec
    pipelines: dict[str, Pipeline]
    units: Callable[[], Iterable[Unit]]
    """A dataset's are streamed."""


def make_plan(options: SubmitOptions, look: Look | None = None) -> Plan:
    """Raises one `InputError` with every problem that it finds. `look` asks the vision model."""
    _check_options(options)
    if options.dataset:
        return _dataset_plan(options)
    inputs = read(options, look=look)
    for warning in inputs.warnings:
        log.warning("%s", warning)
    return taxonomy_plan(options, inputs)


def read(options: SubmitOptions, with_documents: bool = True, look: Look | None = None) -> Inputs:
    has_spans, model = _reads_spans(str(options.pipeline or "grounded")), options.vision_model
    return read_inputs(
        [Path(path) for path in options.inputs],
        documents=Path(options.documents) if options.documents else None,
        taxonomy_base=options.taxonomy_base,
        chunk_tokens=options.chunk_tokens,
        with_documents=with_documents,
        has_spans=has_spans,
        vision=Vision(model, look, options.chunk_tokens, has_spans) if model and look else None,
        only=options.only,
        skip=options.skip,
    )


def _reads_spans(name: str) -> bool:
    try:
        return load.find_pipeline(name, "knowledge").pipeline.input.type == "spans"
    except InputError:  # It is reported with the other problems, if there is a knowledge leaf to need it.
        return False


def taxonomy_plan(options: SubmitOptions, inputs: Inputs) -> Plan:
    name, files, problems = str(options.pipeline or "grounded"), {}, list(inputs.errors)
    for kind, leaf in {leaf.kind: leaf for leaf in inputs.leaves}.items():
        try:
            files[kind] = _checked_pipeline(name, leaf)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    contents: dict[str, Any] = {kind: file.content for kind, file in files.items()}
    if options.mcq and "knowledge" in contents:
        contents["knowledge"]["blocks"] += load.PipelineFile(load.BUILT_IN / "mcq.yaml", "knowledge").content["blocks"]
    pipelines = {kind: load.build(content, kind) for kind, content in contents.items()}
    if options.questions_per_span > 1 and not any(pipeline.input.type == "spans" for pipeline in pipelines.values()):
        raise InputError("--questions-per-span needs documents and the grounded pipeline. Use --rows in its place.")
    units, sources = survey.with_parts(inputs.units, inputs.leaves, pipelines), inputs.sources
    skills = {leaf.name: pipelines[leaf.kind].input.rows for leaf in inputs.leaves if leaf.kind != "knowledge"}
    quotas = [Quota(leaves=(name,), rows=rows) for name, rows in skills.items() if rows]
    if options.rows:
        quotas = [Quota(leaves=tuple(leaf.name for leaf in inputs.leaves), rows=options.rows)]
    leaves = [leaf.model_copy(update={"about": " ".join(printable(options.about).split())}) for leaf in inputs.leaves]
    spec = _spec(options, Path(name).stem, pipelines=contents, leaves=leaves, sources=sources, quotas=quotas)
    return Plan(spec, pipelines, lambda: units)


def _checked_pipeline(name: str, leaf: Leaf) -> load.PipelineFile:
    file = _if_it_fits(load.find_pipeline(name, leaf.kind), leaf.kind)
    source = input_of(file.pipeline)
    if problems := file.lacks([*source.unit_rows(leaf, Unit(leaf=leaf.name))[0], *source.adds]):
        raise InputError(*problems)
    return file


def _if_it_fits(file: load.PipelineFile, kind: str) -> load.PipelineFile:
    source, declared, output = input_of(file.pipeline), file.pipeline.input, file.pipeline.output
    if kind not in source.kinds:
        raise InputError.at(file.path, f"reads {declared.type}. Give it {source.given_as}, or use another pipeline.")
    if row_type(output.type).keeps_input and not isinstance(source, Rows):
        raise InputError.at(file.path, f"writes a {output.type}, which adds to a dataset's rows. Give it --dataset.")
    if declared.rows and isinstance(source, Rows):
        raise InputError.at(file.path, "is a pipeline for skills. Give those as INPUT, with --pipeline.")
    return file


def _dataset_plan(options: SubmitOptions) -> Plan:
    if options.prompt:
        file = load.one_prompt(Path(options.prompt), Path(options.schema) if options.schema else None)
    else:
        file = _if_it_fits(load.find_pipeline(str(options.pipeline or options.inputs[0]), "dataset"), "dataset")

    def lacks(columns: Sequence[str]) -> list[Problem]:
        return file.lacks([*columns, *column_aliases(file.pipeline.reads, columns)])

    table = open_table(str(options.dataset), lambda columns: not lacks(columns))
    if problems := lacks(table.columns):
        raise InputError(*problems)
    given = Path(str(options.dataset))
    folder = given if given.is_dir() else given.parent if given.exists() else None
    if options.prompt and not file.pipeline.reads:
        return table_plan(options, load.about_images(file, list(image_columns(table, folder))), table, folder, True)
    return table_plan(options, file, table, folder, paths_are_images=bool(options.vision_model))


def table_plan(
    options: SubmitOptions, file: load.PipelineFile, table: Table, folder: Path | None, paths_are_images: bool = False
) -> Plan:
    """`folder` is where the paths in its cells start."""
    read = {*file.pipeline.reads, *column_aliases(file.pipeline.reads, table.columns).values()}
    images = [
        name
        for name, has_paths in image_columns(table, folder).items()
        if name in read and (paths_are_images or not has_paths or _IMAGE_COLUMN.search(name))
    ]
    blocks = (stage.block for stage in file.pipeline.stages if stage.block.calls_model and not stage.model)
    abilities = tuple(dict.fromkeys(block.ability for block in blocks)) or ("generate",)
    abilities += ("images",) * bool(images and not any(stage.model for stage in file.pipeline.stages))
    leaf, types = Leaf(name=table.name, kind="dataset"), {"columns": table.columns, "arrow_schema": table.arrow_schema}
    spec = _spec(
        options, file.path.stem, pipelines={leaf.kind: file.content}, leaves=[leaf], abilities=abilities, **types
    )
    units = partial(slice_with_images, table, images, folder) if images else partial(slice_table, table)
    return Plan(
        spec, {leaf.kind: file.pipeline}, lambda: Rows(file.pipeline).with_repeats(leaf, units(limit=options.limit))
    )


def _spec(options: SubmitOptions, pipeline: str, **more: Any) -> RunSpec:
    copied = {
        n: getattr(options, n) for n in ("seed", "questions_per_span", "any_model", "deterministic", "embedding_model")
    }
    copied |= {name: _model_name(getattr(options, name)) for name in ("model", "vision_model")}
    copied |= {"name": printable(options.name), "pipeline": printable(pipeline)}
    return RunSpec(command=options.command(), **copied, **more)


def _model_name(given: str | None) -> str | None:
    return given and printable(Path(given).name if Path(given).exists() else given)


def _check_options(options: SubmitOptions) -> None:
    recipes = len(options.inputs) + bool(options.pipeline) + bool(options.prompt)
    counts = (options.rows, options.limit, options.questions_per_span)
    faults = {
        "Give an INPUT: a taxonomy file or tree, or documents. Or give --dataset with a pipeline or --prompt.": not (
            options.inputs or options.dataset
        ),
        "With --dataset, give exactly one pipeline file, or --prompt.": options.dataset and recipes != 1,
        "--prompt and --limit apply to a dataset. Add --dataset.": (
            (options.prompt or options.limit) and not options.dataset
        ),
        "--schema shapes the replies to --prompt. Add --prompt.": options.schema and not options.prompt,
        "--rows, --about, --mcq and --questions-per-span apply to documents and skills. For a dataset, use --limit.": (
            options.dataset and (options.rows or options.about or options.mcq or options.questions_per_span > 1)
        ),
        "--only and --skip narrow a folder of documents. For a dataset, use --limit.": (
            options.dataset and (options.only or options.skip)
        ),
        "--model and --any-model contradict each other. Give one.": options.model and options.any_model,
        "--rows, --limit and --questions-per-span must be 1 or more.": any(n is not None and n < 1 for n in counts),
    }
    problems: list[Problem | str] = [message for message, found in faults.items() if found]
    if options.dataset and options.inputs and not problems:
        path = Path(options.inputs[0])
        if path.is_file() and path.suffix.lower() not in (".yaml", ".yml") and not is_pipeline_file(path):
            problems.append(Problem(str(path), None, "is no pipeline file. If it is a prompt, give it as --prompt."))
    if problems:
        raise InputError(*problems)
