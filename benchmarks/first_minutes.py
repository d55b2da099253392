"""A real `sdgq run`'s first row, its speed, and how true its time left is: python -m benchmarks.first_minutes"""

import re
import subprocess
import time

import click

from benchmarks.engine import against_a_bare_loop
from benchmarks.learning import TEACHER
from sdgq.output import duration
from tests.support.processes import COMMAND, own_home, rows_of, usage_of

PROGRESS = re.compile(r"\d+ of \d+ jobs?, (?P<rows>\d+) rows?(, (?P<share>[\d.]+)% done)?")
LEFT = re.compile(r"about (?:(\d+) h )?(?:(\d+) min|(\d+) s) left")
# The same command, but with a line of progress each second.
TALKATIVE = "from sdgq import __main__, waits; waits.LOG_EVERY_SECONDS = 1; __main__.main()"
PROMISED_FROM, LINES_SHOWN = 120, 20


def timed_lines(arguments):
    """What the command writes to stderr, by the second since its start, and what it made. No reply is cached."""
    with own_home() as sdgq:
        command, started = [COMMAND[0], "-c", TALKATIVE, "run", "-o", sdgq.folder / "out", *arguments], time.monotonic()
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            lines = [(time.monotonic() - started, line.rstrip()) for line in process.stderr]
        if process.returncode:
            raise SystemExit("\n".join(line for _, line in lines[-20:]))
        return lines, time.monotonic() - started, rows_of(sdgq.folder / "out"), usage_of(sdgq.folder / "out")


def first(lines, pattern):
    return next((at for at, line in lines if re.match(pattern, line)), float("nan"))


def seconds_left(line):
    hours, minutes, seconds = (int(part or 0) for part in LEFT.search(line).groups())
    return 3600 * hours + 60 * minutes + seconds


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, required=True, type=click.UNPROCESSED)
@click.option("--model", default=TEACHER)
def main(arguments, model):
    """ARGUMENTS are those of `sdgq run`."""
    lines, total, rows, usage = timed_lines([*arguments, "--model", model])
    shown = [(at, line) for at, line in lines if PROGRESS.match(line)]
    # A worker names its model when that is loaded, and the run stops waiting for it when it takes a job.
    loaded, began, ended = first(lines, "Model: "), first(shown, r"(?!.*(waiting for|so far))"), shown[-1][0]
    click.echo(f"The whole command: {duration(total)}, for {len(rows)} rows. The model is loaded after {loaded:.0f} s.")
    click.echo(f"From then to the first request: {max(0, began - loaded):.0f} s.")
    marks = {"a share done": r".*% done", "a time left": r".* left", "the first row": r"\d+ of \d+ jobs?, [1-9]"}
    for name, pattern in marks.items():
        click.echo(f"From the first request to {name}: {first(shown, pattern) - began:.0f} s.")
    errors = [(at, line, seconds_left(line) / (ended - at) - 1) for at, line in shown[:-1] if LEFT.search(line)]
    for at, line, error in errors[:: len(errors) // LINES_SHOWN + 1]:
        click.echo(f"{at - began:6.0f} s  {error:+5.0%}  {line}")
    if promised := [abs(error) for at, _, error in errors if at - began >= PROMISED_FROM]:
        within = sum(error <= 1 / 3 for error in promised) / len(promised)
        early = max(promised[: len(promised) * 9 // 10 + 1])
        click.echo(f"After two minutes, {within:.0%} of the estimates are within a third.")
        click.echo(f"The worst before the last tenth is off by {early:.0%}.")
    click.echo(f"A bare loop, against the whole command's {total:.0f} s: {against_a_bare_loop(model, usage, total)}")


if __name__ == "__main__":
    main()
