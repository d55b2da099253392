"""The commands that make a dataset, and the one that tests what it taught."""

import contextlib
import json
import sys
from pathlib import Path
from typing import Any

import click

from sdgq.cli import options

_RUN_MODEL = "A GGUF file, a Hub org/repo[:quant], or the endpoint's name for it. Default: Qwen/Qwen3-4B-GGUF:Q4_K_M."
INCOMPLETE = 3


@click.command()
@options.together(
    options.inputs, options.submit, options.model(_RUN_MODEL), options.worker, options.collect, options.redis
)
def run(output: str, workers: int | None, redis_url: str | None, **given: Any) -> None:
    """Submit, work and collect in one go.

    INPUT is a taxonomy file or tree, a document or a folder of them, or a pipeline file with --dataset.
    """
    from sdgq.api.options import collect_options, submit_options, worker_settings
    from sdgq.api.run import run
    from sdgq.cli import progress, reports

    with progress.bar() as show:
        summary = run(
            submit_options(given),
            worker_settings(given),
            workers or 1,
            Path(output),
            collect_options(given),
            redis_url,
            show,
        )
    reports.summary(summary)
    raise SystemExit(INCOMPLETE if summary.is_incomplete else 0)


@click.command()
@options.together(options.inputs, options.submit, options.model("Only workers with this model may take the run."))
@options.together(options.deterministic, options.flag("--wait", "Stay until the run is over."), options.redis)
def submit(wait: bool, redis_url: str | None, **given: Any) -> None:
    """Enqueue the jobs, and print the run's id."""
    from sdgq.api import status
    from sdgq.api.errands import Errands
    from sdgq.api.options import submit_options
    from sdgq.api.plan import make_plan
    from sdgq.api.session import session
    from sdgq.api.submit import submit
    from sdgq.cli import progress, reports

    with progress.bar() as show:
        plan = make_plan(submit_options(given), Errands(redis_url, None, show).look)
    with session(redis_url) as opened:
        run = submit(plan, opened)
        click.echo(run)
        if wait:
            with progress.bar() as show:
                last = status.wait(opened, run, show)
            reports.say("\n".join(reports.run_lines(last)), err=True)
            raise SystemExit(0 if last.state == "done" else INCOMPLETE if last.state.startswith("done") else 1)


@click.command()
@click.argument("runs", metavar="[RUN]...", nargs=-1, type=options.PATH)
@options.together(options.collect, options.embedding_model, options.flag("--wait", "Wait for unfinished runs."))
@options.together(options.flag("--partial", "Write what an unfinished run has so far."), options.redis)
def collect(runs: tuple[str, ...], output: str, wait: bool, redis_url: str | None, **given: Any) -> None:
    """Write the dataset.

    RUN is an id, a name, or an earlier output folder. The default is the last run submitted from here.
    """
    from sdgq.api.collect import collect
    from sdgq.api.options import collect_options
    from sdgq.cli import progress, reports

    with progress.bar() as show:
        summary = collect(runs, Path(output), collect_options(given), redis_url, show if wait else None)
    reports.summary(summary)
    raise SystemExit(INCOMPLETE if summary.is_incomplete else 0)


@click.command()
@options.together(options.inputs, options.submit, options.model(_RUN_MODEL), options.worker)
@options.together(options.collect, options.redis)
def preview(**given: Any) -> None:
    """Show a few rows and rejections, and how long the run would take.

    It takes the options of `run`, so that one can stand in for the other, but writes nothing. It needs no Redis, unless
    --vision-model has pictures to read.
    """
    from sdgq.api.options import submit_options, worker_settings
    from sdgq.api.preview import preview
    from sdgq.cli import reports

    found = preview(submit_options(given), worker_settings(given), given["redis_url"])
    reports.preview(found)
    raise SystemExit(0 if found.rows else 1)


@click.command()
@options.together(options.inputs, options.flag("--no-documents", "Do not fetch or read the documents."))
@options.flag("--json as_json", "Print the report as JSON.")
def validate(no_documents: bool, as_json: bool, **given: Any) -> None:
    """Check inputs and estimate the work, with no model and no Redis."""
    from sdgq.api.options import submit_options
    from sdgq.api.validate import validate
    from sdgq.cli import reports

    report = validate(submit_options(given), not no_documents)
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        reports.validation(report)
    raise SystemExit(2 if report["errors"] else 0)


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=options.PATH)
@options.together(
    options.documents,
    options.flag("--chunks in_full", "After the summary, print every span and every skipped passage."),
    options.flag("--json as_json", "Print each chunk as a line of JSON."),
)
def inspect(in_full: bool, as_json: bool, **given: Any) -> None:
    """Show how much of the documents a model would be given, and what was skipped and why.

    It needs no model and no Redis.
    """
    from sdgq.api import inspect
    from sdgq.api.options import submit_options
    from sdgq.cli import inspection, reports

    chunks, sensitive, error = inspect.inspect(submit_options(given))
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


@click.command("eval")
@click.argument("source", metavar="DIR|FILE", type=options.PATH)
@click.option(
    "--model", "models", metavar="M", multiple=True, required=True, help="A model to score. Repeat it to compare."
)
@click.option(
    "--lora", "adapters", metavar="FILE", multiple=True, help="Also score the last model with this GGUF adapter."
)
@options.together(
    options.worker, options.flag("--json as_json", "Print the scores, and every miss, as JSON."), options.redis
)
def evaluate(source: str, models: tuple[str, ...], adapters: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Ask models the held-out questions, with no source, and score their answers.

    DIR is an output folder with a test split. FILE is a dataset with `question` and `answer` columns.
    """
    from sdgq.api.evaluate import evaluate
    from sdgq.api.options import worker_settings
    from sdgq.cli import progress, reports

    if adapters and given["endpoint_url"]:
        raise click.UsageError("--lora is for a local model. Give the endpoint's name for the adapter as a --model.")
    chosen = [{"model": model} for model in models] + [{"model": models[-1], "lora": lora} for lora in adapters]
    with progress.bar() as show:
        report = evaluate(
            source, [worker_settings(given | one) for one in chosen], given["workers"] or 1, given["redis_url"], show
        )
    if as_json:
        click.echo(json.dumps(report, indent=2))
    else:
        reports.evaluation(report)


@click.command()
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--port", metavar="N", default=0, type=click.IntRange(0, 65535), help="On loopback. Default: a free one.")
@options.flag("--no-browser", "Only print the page's address.")
def review(folder: str, port: int, no_browser: bool) -> None:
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
        review(Path(folder), port, announce)
    click.echo(f"To apply the verdicts, repeat the command that wrote {folder}.", err=True)


COMMANDS = (run, submit, collect, review, preview, inspect, validate, evaluate)
