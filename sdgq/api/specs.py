"""A plan, and the parts of its spec that every kind of input has in common."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from sdgq.config.fields import options_of
from sdgq.config.options import PlanOptions, ReadOptions
from sdgq.errors import InputError
from sdgq.files.text import printable, read_text
from sdgq.pipeline import load
from sdgq.pipeline.model import Pipeline
from sdgq.planning.inputs import FromRows, FromVariations, input_of
from sdgq.producer.brief import Brief, read_brief
from sdgq.records import (
    JobInput,
    RunSpec,
    Sensitive,
)
from sdgq.row_types import row_type
from sdgq.sensitive.masking import Change, Masking, in_json

T = TypeVar("T")


@dataclass(frozen=True)
class Plan:
    spec: RunSpec
    pipelines: dict[str, Pipeline]
    units: Callable[[], Iterable[JobInput]]
    """A dataset's are streamed."""


def if_it_fits(file: load.PipelineFile, kind: str) -> load.PipelineFile:
    source, declared, output = input_of(file.pipeline), file.pipeline.input, file.pipeline.output
    if kind not in source.kinds:
        raise InputError.at(file.path, f"reads {declared.type}. Give it {source.given_as}, or use another pipeline.")
    if row_type(output.type).keeps_input and not isinstance(source, FromRows | FromVariations):
        raise InputError.at(file.path, f"writes a {output.type}, which adds to a dataset's rows. Give it --dataset.")
    if declared.rows and isinstance(source, FromRows):
        raise InputError.at(file.path, "is a pipeline for skills. Give those as INPUT, with --pipeline.")
    return file


def spec_of(options: PlanOptions, pipeline: str, sensitive: Sequence[Sensitive] = (), **more: Any) -> RunSpec:
    copied = {
        n: getattr(options, n) for n in ("seed", "questions_per_span", "any_model", "deterministic", "embedding_model")
    }
    copied |= {name: _model_name(getattr(options, name)) for name in ("model", "vision_model")}
    copied |= {"name": printable(options.name), "pipeline": printable(pipeline), "redact": options.redact}
    brief = brief_of(options)
    style = brief.style.model_copy(update={"answers": options.answers or ""})
    text, in_brief = masked_file(options, brief.text, options.brief)
    copied |= {"brief": text, "style": style, "sensitive": (*sensitive, *in_brief, *prompt_of(options)[1])}
    files = filter(None, (*options.inputs, options.dataset, options.prompt, options.vary))
    paths = tuple(printable(os.path.relpath(path)) for path in files)
    return RunSpec(command=_command(options), paths=paths, **copied, **more)


def masked_file(
    options: PlanOptions, content: T, path: object, walk: Callable[[T, Change], T] = in_json
) -> tuple[T, list[Sensitive]]:
    """For what is read whole: a brief, a prompt, some tools."""
    masked, found = masking_of(options).apply(content, walk) if content else (content, Counter[str]())
    return masked, [Sensitive(path=printable(Path(str(path)).name), **found)] if found else []


def _model_name(given: str | None) -> str | None:
    return given and printable(Path(given).name if Path(given).exists() else given)


def masking_of(options: ReadOptions) -> Masking:
    return Masking(options.keep_secrets, options.redact)


def brief_of(options: PlanOptions) -> Brief:
    return read_brief(Path(options.brief)) if options.brief else Brief()


def prompt_of(options: PlanOptions) -> tuple[str, list[Sensitive]]:
    return masked_file(options, read_text(Path(options.prompt)).strip() if options.prompt else "", options.prompt)


def _command(options: PlanOptions) -> tuple[str, ...]:
    """For the dataset's card, which may be published, so it shows no folder of the user's machine."""

    def shown(value: object) -> str:
        return printable(Path(str(value)).name if Path(str(value)).is_absolute() else str(value))

    words = []
    for option in options_of(PlanOptions):
        given = getattr(options, option.name)
        if given == option.default or option.name == "config":
            continue
        for value in given if option.is_repeated else [given]:
            words += [] if option.is_argument else [option.flag]
            words += [] if value is True else [shown(value)]
    return tuple(words)
