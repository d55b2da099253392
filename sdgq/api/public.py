"""What `sdgq` exports. Each function's arguments, and its help, are made from its class of options."""

import dataclasses
import functools
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from inspect import Parameter, Signature, cleandoc, signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Protocol, TypeVar, cast, overload

from sdgq.api import collect as collecting
from sdgq.api import evaluate as evaluating
from sdgq.api import inspect as inspecting
from sdgq.api import preview as previewing
from sdgq.api import run as running
from sdgq.api import train as training
from sdgq.api.in_memory import as_file
from sdgq.api.progress import bar
from sdgq.api.status import OnStatus, ignore
from sdgq.collector.collect import Summary, load
from sdgq.config import project
from sdgq.config.fields import Option, options_of
from sdgq.config.options import CollectOptions, EvalOptions, ReadOptions, RunOptions, SubmitOptions, TrainOptions

if TYPE_CHECKING:
    from datasets import DatasetDict

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R", covariant=True)


class _Function(Protocol[P, R]):
    """The first form lets an editor complete the keywords. A notebook reads `__signature__`."""

    @overload
    def __call__(self, input: str | Path, /, *args: P.args, **options: P.kwargs) -> R: ...
    @overload
    def __call__(self, *inputs: str | Path, **options: Any) -> R: ...


def _takes(model: Callable[P, T]) -> Callable[[Callable[[T], R]], _Function[P, R]]:
    declared = sorted(options_of(cast(type, model)), key=lambda option: not option.is_argument)

    def decorate(function: Callable[[T], R]) -> _Function[P, R]:
        keywords = Signature(list(map(_parameter, declared)), return_annotation=signature(function).return_annotation)

        @functools.wraps(function)
        def call(*inputs: Any, **options: Any) -> R:
            given = keywords.bind(*inputs, **options).arguments
            with as_file(given.get("dataset")) as file:
                return function(project.load(cast(type[T], model), given | ({"dataset": file} if file else {})))

        described = "".join(f"\n    {option.name}: {option.description}" for option in declared)
        call.__dict__["__signature__"] = keywords
        call.__doc__ = f"{cleandoc(function.__doc__ or '')}\n\nArgs:{described}"
        return cast(_Function[P, R], call)

    return decorate


def _parameter(option: Option) -> Parameter:
    if not option.is_argument:
        return Parameter(option.name, Parameter.KEYWORD_ONLY, default=option.default, annotation=option.annotation)
    kind = Parameter.VAR_POSITIONAL if option.is_repeated else Parameter.POSITIONAL_OR_KEYWORD
    return Parameter(option.name, kind, annotation=str | Path)


@_takes(RunOptions)
def run(options: RunOptions) -> "DatasetDict":
    """Make a dataset, as `sdgq run` does, and open it. Workers are processes, so it works in a notebook too.

    `dataset` also takes a list of dicts, a DataFrame or a `datasets.Dataset`.
    """
    with _progress() as show:
        summary = running.run(options, show)
    return _loaded(summary)


@_takes(SubmitOptions)
def submit(options: SubmitOptions) -> str:
    """Enqueue the jobs, as `sdgq submit` does, and return the run's id."""
    with _progress() as show:
        return running.submit_only(options, show)


@_takes(CollectOptions)
def collect(options: CollectOptions) -> "DatasetDict":
    """Write the dataset, as `sdgq collect` does, and open it."""
    with _progress() as show:
        summary = collecting.collect(options, show)
    return _loaded(summary)


@_takes(ReadOptions)
def inspect(options: ReadOptions) -> list[dict[str, Any]]:
    """The chunks that a model would be given, as `sdgq inspect --json` prints them."""
    chunks, sensitive, error = inspecting.inspect(options)
    if error:
        raise error
    for line in sensitive:
        log.warning("%s", line)
    return list(map(inspecting.as_json, chunks))


@_takes(RunOptions)
def preview(options: RunOptions) -> dict[str, Any]:
    """A few `rows` and `rejections`, and an `estimate` of the whole run, as `sdgq preview` shows them."""
    with _progress(), ThreadPoolExecutor(1) as thread:  # A notebook's own thread has an event loop running.
        return dataclasses.asdict(thread.submit(previewing.preview, options).result())


@_takes(EvalOptions)
def eval(options: EvalOptions) -> dict[str, Any]:
    """The scores of one model or several, as `sdgq eval --json` prints them. It writes the page too."""
    with _progress() as show:
        return evaluating.evaluate(options, show)


@_takes(TrainOptions)
def train(options: TrainOptions) -> dict[str, Any]:
    """Fine-tune a student and write its folder, as `sdgq train` does, and return what `scores.json` has."""
    with _progress() as show:
        return training.train(options, show)


def _progress() -> AbstractContextManager[OnStatus]:
    """A program that has turned sdgq's logger down wants no progress either."""
    return nullcontext(ignore) if logging.getLogger("sdgq").level > logging.INFO else bar()


def _loaded(summary: Summary) -> "DatasetDict":
    for warning in summary.warnings:
        log.warning("%s", warning)
    for line in summary.closing_lines():
        log.log(logging.WARNING if summary.share_done < 1 else logging.INFO, "%s", line)
    return load(summary.output)
