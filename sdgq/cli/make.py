"""The commands that make a dataset, and the one that tests what it taught."""

import contextlib
import json
import sys
from pathlib import Path
from typing import Any, TypeVar

import click

from sdgq.cli.flags import command, switch
from sdgq.config.fields import PATH
from sdgq.config.options import CollectOptions, EvalOptions, InputOptions, ReadOptions, RunOptions, SubmitOptions

T = TypeVar("T")
Given = dict[str, Any]

INCOMPLETE = 3


def _load(model: type[T], given: Given) -> T:
    from sdgq.config import project

    return project.load(model, given)


@command(RunOptions, only_main=True)
def init(given: Given) -> None:
    """Write sdgq.yaml, so that run, preview and inspect need no flags.

    INPUT is your documents, or a folder of them.
    """
    from sdgq.cli import reports
    from sdgq.config import project

    if "inputs" not in given:
        raise click.UsageError("Give an INPUT: your documents, or a folder of them.")
    flag = f" --config {given['config']}" if "config" in given else ""
    reports.say(f"Wrote {project.write(given)}. Next: `sdgq preview{flag}`, then `sdgq run{flag}`.")


@command(RunOptions)
def run(given: Given) -> None:
    """Make a dataset: submit, work and collect in one go.

    INPUT is a document or a folder of them, a taxonomy file or tree, or a pipeline file with --dataset.
    """
    from sdgq.api.run import run
    from sdgq.cli import progress, reports

    options = _load(RunOptions, given)
    with progress.bar() as show:
        summary = run(options, show)
    reports.summary(summary, options.price)
    raise SystemExit(INCOMPLETE if summary.is_incomplete else 0)


@command(SubmitOptions)
@switch("--wait", "Stay until the run is over.")
def submit(given: Given, wait: bool) -> None:
    """Enqueue the jobs, and print the run's id."""
    from sdgq.api import status
    from sdgq.api.run import submit_only
    from sdgq.api.session import session
    from sdgq.cli import progress, reports

    options = _load(SubmitOptions, given)
    with progress.bar() as show:
        run = submit_only(options, show)
    click.echo(run)
    if wait:
        with session(options.redis_url) as opened, progress.bar() as show:
            last = status.wait(opened, run, show)
        reports.say("\n".join(reports.run_lines(last)), err=True)
        raise SystemExit(
            0 if last.state in ("done", "out of budget") else INCOMPLETE if last.state.startswith("done") else 1
        )


@command(CollectOptions)
def collect(given: Given) -> None:
    """Write the dataset.

    RUN is an id, a name, or an earlier output folder. The default is the last run submitted from here.
    """
    from sdgq.api.collect import collect
    from sdgq.cli import progress, reports

    options = _load(CollectOptions, given)
    with progress.bar() as show:
        summary = collect(options, show)
    reports.summary(summary)
    raise SystemExit(INCOMPLETE if summary.is_incomplete else 0)


@command(RunOptions)
def preview(given: Given) -> None:
    """Show a few rows, and the requests, tokens and time of the whole run.

    It takes the options of `run`, but writes nothing. It needs no Redis, unless --vision-model has pictures to read.
    """
    from sdgq.api.preview import preview
    from sdgq.cli import reports

    found = preview(_load(RunOptions, given))
    reports.preview(found)
    raise SystemExit(0 if found.estimate.rows else 1)


@command(InputOptions)
@switch("--no-documents", "Do not fetch or read the documents.")
@switch("--json as_json", "Print the report as JSON.")
def validate(given: Given, no_documents: bool, as_json: bool) -> None:
    """Check inputs and count the work, with no model and no Redis."""
    from sdgq.api.validate import validate
    from sdgq.cli import reports

    report = validate(_load(InputOptions, given), not no_documents)
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        reports.validation(report)
    raise SystemExit(2 if report["errors"] else 0)


@command(ReadOptions)
@switch("--chunks in_full", "After the summary, print every span and every skipped passage.")
@switch("--json as_json", "Print each chunk as a line of JSON.")
def inspect(given: Given, in_full: bool, as_json: bool) -> None:
    """Show how much of the documents a model would be given, and what was skipped and why.

    It needs no model and no Redis.
    """
    from sdgq.api import inspect
    from sdgq.cli import inspection, reports

    chunks, sensitive, error = inspect.inspect(_load(ReadOptions, given))
    if as_json:
        for chunk in chunks:
            click.echo(json.dumps(inspect.as_json(chunk)))
    elif chunks:
        inspection.show_summary(chunks)
        if in_full:
            inspection.show_chunks(chunks)
        else:
            click.echo("\nAdd --chunks to see every span.")
    for line in sensitive:
        reports.say(line, err=as_json)
    if error:
        raise error


@command(EvalOptions, "eval")
@switch("--json as_json", "Print the scores, and every miss, as JSON.")
def evaluate(given: Given, as_json: bool) -> None:
    """Score models side by side: what they know of the documents, make up, and have forgotten.

    DIR is an output folder with an exam or a test split. FILE is a dataset with `question` and `answer` columns.
    """
    from sdgq.api.evaluate import evaluate
    from sdgq.cli import progress, reports

    with progress.bar() as show:
        report = evaluate(EvalOptions(**given), show)
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        reports.evaluation(report)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--port", metavar="N", default=0, type=click.IntRange(0, 65535), help="On loopback. Default: a free one.")
@switch("--no-browser", "Only print the page's address.")
def review(folder: Path, port: int, no_browser: bool) -> None:
    """Keep, drop and correct the rows of an output folder, on a page.

    Each verdict goes to DIR/review.jsonl at once. Every later run or collect into DIR obeys it.
    """
    from sdgq.api.review import review

    def announce(url: str) -> None:
        click.echo(url)
        click.echo("Review the rows at this address, and press Ctrl-C when you are done.", err=True)
        if sys.stdout.isatty() and not no_browser:
            click.launch(url)

    with contextlib.suppress(KeyboardInterrupt):
        review(folder, port, announce)
    click.echo(f"To apply the verdicts, repeat the command that wrote {folder}.", err=True)


COMMANDS = (init, inspect, preview, run, review, evaluate, validate, submit, collect)
