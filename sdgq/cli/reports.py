"""What the commands print. Text from users and models is never read as markup or as a terminal's commands."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from sdgq import waits
from sdgq.api.progress import pace, tokens
from sdgq.config.amounts import Price
from sdgq.errors import Problem, counted
from sdgq.output import duration, redact, safe

if TYPE_CHECKING:
    from sdgq.api.preview import Preview
    from sdgq.api.status import RunStatus
    from sdgq.collector.collect import Summary
    from sdgq.routing import WorkerStatus

_TOP_REASONS = 3
_REJECTIONS_SHOWN = 8
_MISSES_SHOWN = 3


def say(text: str = "", err: bool = False) -> None:
    click.echo(safe(text), err=err)


def _cost(price: float | None) -> str:
    return "" if price is None else f", at a price of {price:,.{2 if price >= 0.1 else 4}f}"


def summary(found: "Summary", price: str | None = None) -> None:
    for warning in found.warnings:
        say(f"Warning: {warning}", err=True)
    for line in found.conflicts:
        say(line, err=True)
    if (usage := found.endpoint_usage).evaluated:
        cost = _cost(Price.read(price).of(usage.prompt, usage.generated) if price else None)
        say(f"The endpoint has counted {tokens(usage.prompt, usage.generated)} for these rows{cost}.", err=True)
    rows = " and ".join(counted(count, f"{split} row") for split, count in found.rows.items())
    rejections = counted(found.rejected, "rejection")
    if found.output.is_file():
        hint = f" To see the {rejections} and a report, give -o a folder." if found.rejected else ""
        say(f"Wrote {rows} to {found.output}.{hint}")
    else:
        say(f"Wrote {rows} to {found.output}. rejected.jsonl has {rejections}; see report.html.")
    for line in found.closing_lines():
        say(line)


def run_lines(status: "RunStatus") -> Iterator[str]:
    from sdgq.api.status import interrupted

    progress = status.progress
    counts = {name: getattr(progress, name) for name in ("running", "queued", "failed", "cancelled")}
    others = "".join(f", {count} {name}" for name, count in counts.items() if count)
    yield f"Run {progress.run}{f' ({progress.name})' if progress.name else ''}: {status.state}"
    yield f"  {progress.finished} of {counted(progress.jobs, 'job')} finished{others}; {pace(status)}"
    if status.latest_row:
        yield f"  Latest: {status.latest_row}"
    for reason, count in list(progress.rejected.items())[:_TOP_REASONS]:
        yield f"  {count} rejected at {reason}"
    notes = (
        interrupted(progress.run) if progress.abandoned else "",
        status.outdated,
        progress.stopped,
        *status.setbacks[:1],
        *progress.notes,
        *(why for _, why in status.stuck),
        *(f"Failed: {f}" for f in status.failures),
    )
    yield from (f"  {note}" for note in notes if note)


def status(runs: Sequence["RunStatus"], workers: Sequence["WorkerStatus"], url: str) -> None:
    for run in runs:
        say("\n".join(run_lines(run)))
    if not runs:
        say("No runs. Make one with `sdgq submit`.")
    for worker in workers:
        jobs, requests = counted(worker.jobs, "job"), counted(worker.in_flight, "request")
        load = f"{jobs}, {requests}, {worker.current_rate:.0f} tokens/s"
        say(f"Worker {worker.name}: {worker.identity.name}; {load}{'' if worker.accepting else ', draining'}")
    for wait in (starting := waits.on_this_machine()):
        say(f"On this machine: {wait}")
    if not (workers or starting):
        say("No workers. Start one with `sdgq worker --model M`.")
    say(f"Redis: {redact(url)}. `sdgq dashboard` shows its queues.")


def status_json(runs: Sequence["RunStatus"], workers: Sequence["WorkerStatus"], url: str) -> dict[str, Any]:
    def run_fields(run: "RunStatus") -> dict[str, Any]:
        extra = {"state": run.state, "jobs": run.progress.jobs, "seconds_left": run.seconds_left}
        extra |= {"waiting_for": [why for _, why in run.stuck], "failures": list(run.failures)}
        extra |= {"share_done": run.share_done, "rows_so_far": run.rows, "latest_row": run.latest_row}
        extra |= {"setbacks": list(run.setbacks), "outdated": run.outdated}
        return run.progress.model_dump(mode="json", exclude={"submitted", "planning", "codes", "abandoned"}) | extra

    def worker_fields(worker: "WorkerStatus") -> dict[str, Any]:
        shown = {"name", "concurrency", "jobs", "in_flight", "prompt_rate", "decode_rate", "current_rate", "free_room"}
        return worker.model_dump(include=shown | {"round_trip", "setback"}) | {
            "model": worker.identity.name,
            "context": worker.identity.context,
        }

    listed = {"runs": list(map(run_fields, runs)), "workers": list(map(worker_fields, workers))}
    return {"redis_url": redact(url), **listed, "waits": waits.on_this_machine()}


def preview(found: "Preview") -> None:
    for row in found.rows:
        say(f"Row, from {row['source']} {row['section']}".rstrip())
        _row(row)
    for rejection in list({one["reason"]: one for one in reversed(found.rejections)}.values())[:_REJECTIONS_SHOWN]:
        say(f"Rejected at {rejection['stage']}: {rejection['reason']}")
        _row(rejection)
    for note in found.notes:
        say(note)
    whole, rows = found.estimate, counted(found.estimate.rows, "row")
    say(f"The whole run would take about {duration(whole.seconds)} on this worker, and give about {rows}.")
    used = tokens(whole.prompt_tokens, whole.generated_tokens)
    say(f"It would use about {whole.requests:,} requests, with {used}{_cost(whole.price)}.")
    if whole.share_in_budget is not None:
        say(f"The budget covers about {whole.share_in_budget:.0%} of it.")


def _row(row: dict[str, Any]) -> None:
    texts = {name.capitalize(): row[name] for name in ("context", "evidence", "question", "answer")}
    _fields(row["input"] | texts | row["columns"] | {"Detail": row.get("detail")})


def _fields(values: dict[str, Any]) -> None:
    for label, value in values.items():
        if value not in (None, ""):
            text = textwrap.shorten(str(value), 600, placeholder=" ...")
            say(textwrap.fill(f"{label}: {text}", 110, initial_indent="  ", subsequent_indent="    "))
    say()


def validation(report: dict[str, list[dict[str, Any]]]) -> None:
    for leaf in report["leaves"]:
        names = [name for name in ("seed", "document", "chunk", "span", "job") if leaf[f"{name}s"]]
        counts = ", ".join(counted(leaf[f"{name}s"], name) for name in names) or "nothing read"
        say(f"{leaf['path']}: {leaf['kind'].replace('_', ' ')}; {counts}; about {leaf['tokens']} tokens of input")
        for path, skipped in leaf["skipped"].items():
            say(f"  skipped in {path}: " + ", ".join(f"{reason} ({count})" for reason, count in skipped.items()))
    for kind, label in (("warnings", "Warning"), ("errors", "Error")):
        for problem in report[kind]:
            say(f"{label}: {Problem(**problem)}", err=True)


def evaluation(report: dict[str, Any]) -> None:
    from sdgq.evaluation import table

    say(f"{table.heading(report)}\n")
    rows = table.rows(report)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  ".join(["", *map(str.ljust, row, widths)]).rstrip())
    last = report["models"][-1]
    if missed := last["missed"]:
        say(f"\n{last['model']} missed {len(missed)}{', such as' if len(missed) > _MISSES_SHOWN else ''}:")
    say()
    for miss in missed[:_MISSES_SHOWN]:
        _fields({name.capitalize(): miss[name] for name in ("question", "answer", "reply")})
    if report["page"]:
        say(f"{report['page']} has each miss beside its evidence.")
