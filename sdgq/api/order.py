"""What a user orders with `submit`'s options, and the plan that it comes to."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from sdgq.errors import InputError, Problem
from sdgq.files.text import printable, read_text
from sdgq.pipeline import load
from sdgq.pipeline.grounded.block import QABlock
from sdgq.pipeline.model import Pipeline
from sdgq.planning.inputs import Rows, Variations, input_of
from sdgq.producer.brief import Brief, read_brief
from sdgq.producer.inputs import is_pipeline_file
from sdgq.records import ANSWERS, RunSpec, Sensitive, Unit
from sdgq.samples import row_type
from sdgq.sensitive.masking import Change, Masking, in_json

T = TypeVar("T")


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
    vary: str | None = None
    brief: str | None = None
    answers: str | None = None
    keep_secrets: bool = False
    redact: bool = False

    @property
    def masking(self) -> Masking:
        return Masking(self.keep_secrets, self.redact)

    @property
    def has_no_source(self) -> bool:
        return bool(self.vary or (self.prompt and self.rows and not (self.dataset or self.inputs)))

    def read_brief(self) -> Brief:
        return read_brief(Path(self.brief)) if self.brief else Brief()

    def read_prompt(self) -> tuple[str, list[Sensitive]]:
        return masked_file(self, read_text(Path(self.prompt)).strip() if self.prompt else "", self.prompt)

    def files(self) -> list[str]:
        """All the files and folders that the run reads."""
        given = (*self.inputs, self.dataset, self.prompt, self.vary, self.schema, self.brief, self.documents)
        return [str(path) for path in given if path]

    def paths(self) -> tuple[str, ...]:
        given = (*self.inputs, self.dataset, self.prompt, self.vary)
        return tuple(printable(os.path.relpath(path)) for path in given if path)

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


def if_it_fits(file: load.PipelineFile, kind: str) -> load.PipelineFile:
    source, declared, output = input_of(file.pipeline), file.pipeline.input, file.pipeline.output
    if kind not in source.kinds:
        raise InputError.at(file.path, f"reads {declared.type}. Give it {source.given_as}, or use another pipeline.")
    if row_type(output.type).keeps_input and not isinstance(source, Rows | Variations):
        raise InputError.at(file.path, f"writes a {output.type}, which adds to a dataset's rows. Give it --dataset.")
    if declared.rows and isinstance(source, Rows):
        raise InputError.at(file.path, "is a pipeline for skills. Give those as INPUT, with --pipeline.")
    return file


def spec_of(options: SubmitOptions, pipeline: str, sensitive: Sequence[Sensitive] = (), **more: Any) -> RunSpec:
    copied = {
        n: getattr(options, n) for n in ("seed", "questions_per_span", "any_model", "deterministic", "embedding_model")
    }
    copied |= {name: _model_name(getattr(options, name)) for name in ("model", "vision_model")}
    copied |= {"name": printable(options.name), "pipeline": printable(pipeline), "redact": options.redact}
    brief = options.read_brief()
    style = brief.style.model_copy(update={"answers": options.answers or ""})
    text, in_brief = masked_file(options, brief.text, options.brief)
    copied |= {"brief": text, "style": style, "sensitive": (*sensitive, *in_brief, *options.read_prompt()[1])}
    return RunSpec(command=options.command(), paths=options.paths(), **copied, **more)


def masked_file(
    options: SubmitOptions, content: T, path: object, walk: Callable[[T, Change], T] = in_json
) -> tuple[T, list[Sensitive]]:
    """For what is read whole: a brief, a prompt, some tools."""
    masked, found = options.masking.apply(content, walk) if content else (content, Counter[str]())
    return masked, [Sensitive(path=printable(Path(str(path)).name), **found)] if found else []


def _model_name(given: str | None) -> str | None:
    return given and printable(Path(given).name if Path(given).exists() else given)


def checked(options: SubmitOptions) -> SubmitOptions:
    """The one INPUT of a pipeline that reads a table, or tools, is its dataset."""
    if options.pipeline and not options.dataset and load.reads_a_file(str(options.pipeline)):
        if len(options.inputs) != 1:
            raise InputError(f"The pipeline {options.pipeline} reads one file. Give exactly one INPUT.")
        options = replace(options, inputs=(), dataset=str(options.inputs[0]))
    recipes = len(options.inputs) + bool(options.pipeline) + bool(options.prompt)
    counts, no_source = (options.rows, options.limit, options.questions_per_span), options.has_no_source
    faults = {
        "Give an INPUT: a taxonomy file or tree, or documents. Or give --dataset with a pipeline or --prompt.": not (
            options.inputs or options.dataset or options.prompt or no_source
        ),
        "--vary makes rows from no source. Give it --prompt and --rows, and no INPUT or --dataset.": options.vary
        and (options.dataset or recipes != 1 or not (options.rows and (options.prompt or options.pipeline))),
        "With --dataset, give exactly one pipeline file, or --prompt.": options.dataset and recipes != 1,
        "--prompt and --limit apply to a dataset. Add --dataset, or --rows for rows from no source.": (
            (options.limit or (options.prompt and not no_source)) and not options.dataset
        ),
        "--schema shapes the replies to --prompt. Add --prompt.": options.schema and not options.prompt,
        "--about, --mcq and --questions-per-span apply to documents and skills. Leave them out.": (
            (options.dataset or no_source) and (options.about or options.mcq or options.questions_per_span > 1)
        ),
        "--only and --skip narrow a folder of documents. For a dataset, use --limit.": (
            (options.dataset or no_source) and (options.only or options.skip)
        ),
        f"--answers is {' or '.join(ANSWERS)}.": options.answers not in (None, *ANSWERS),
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
    return options


def check_steering(options: SubmitOptions, plan: Plan) -> None:
    """A setting that nothing would heed is a mistake."""
    blocks = [stage.block for pipeline in plan.pipelines.values() for stage in pipeline.stages]
    if options.brief and not any("brief" in prompt.variables() for block in blocks for prompt in block.prompts()):
        raise InputError("No prompt of this pipeline uses --brief. Put {{ brief }} in one, or leave it out.")
    if options.answers and not any(isinstance(block, QABlock) for block in blocks):
        raise InputError("--answers needs documents and a pipeline with a QABlock, such as grounded. Leave it out.")
    wanted = plan.spec.style.language if options.answers == "quote" else ""
    if wanted and (other := next((u for u in plan.units() if u.spans and u.language not in ("", wanted)), None)):
        remedy = "Leave out --answers quote, or the brief's language."
        raise InputError.at(other.source, f"is in {other.language}, so its quotes cannot be {wanted}. {remedy}")
