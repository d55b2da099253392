"""Times `sdgq run` beside an earlier commit's, and keeps the rows to be read: python -m benchmarks.rows_an_hour -h"""

import json
import os
import random
import statistics
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.engine import against_a_bare_loop
from benchmarks.inputs import checked_out
from benchmarks.learning import TEACHER
from sdgq.records import Usage
from sdgq.teachers.llama.locate import locate
from tests.support.processes import ROOT, own_home, rows_of, usage_of

OURS, SHOWN = "this tree", ("id", "question", "answer", "evidence")


class Run(NamedTuple):
    system: str
    seconds: float
    rows: list
    usage: Usage


def timed_run(code, model, *arguments):
    """The whole command, with no cached reply."""
    with own_home() as sdgq:
        sdgq.numbers(1)
        started = time.perf_counter()
        sdgq("run", *arguments, "--model", model, "-o", "out", env=os.environ | {"PYTHONPATH": str(code)})
        return time.perf_counter() - started, rows_of(sdgq.folder / "out"), usage_of(sdgq.folder / "out")


def save(output, runs):
    """`blind.jsonl` has all runs' distinct rows, shuffled, with nothing to tell whose they are."""
    shown = {row["id"]: {name: row[name] for name in SHOWN} for run in runs for row in run.rows}
    shuffled = random.Random(0).sample(list(shown.values()), len(shown))
    (output / "blind.jsonl").write_text("".join(json.dumps(row) + "\n" for row in shuffled))
    kept = [(run.system, run.seconds, [row["id"] for row in run.rows]) for run in runs]
    (output / "runs.json").write_text(json.dumps(kept))


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def main():
    pass


@main.command()
@click.argument("document", type=click.Path(exists=True, resolve_path=True))
@click.option("--against", metavar="COMMIT", default="5ffc215")
@click.option("--model", default=TEACHER, help="Both get the same GGUF file.")
@click.option("--rounds", default=3)
@click.option("-o", "output", default="benchmarks/output", type=click.Path(path_type=Path))
def run(document, against, model, rounds, output):
    """Write blind.jsonl to read. Then list the ids of its good rows in good.txt, and run `score`."""
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        file = locate(model).parts[0]
        systems = {OURS: (ROOT, file), against: (checked_out(against, Path(folder)), file)}
        for system in systems.values():  # What a release does once for each model is not timed.
            timed_run(*system, "--dataset", "rows.jsonl", "--prompt", "prompt.txt")
        runs = []
        for seed in range(rounds):
            for name, system in systems.items():
                runs.append(last := Run(name, *timed_run(*system, document, "--seed", seed)))
                click.echo(f"{name}: {len(last.rows)} rows, {last.seconds:.0f} s, {last.usage}", err=True)
                save(output, runs)
    ours = sorted((run for run in runs if run.system == OURS), key=lambda run: run.usage.evaluated / run.seconds)
    middle = ours[len(ours) // 2]
    click.echo(f"A bare loop, against the median run: {against_a_bare_loop(model, middle.usage, middle.seconds)}")


@main.command()
@click.argument("output", default="benchmarks/output", type=click.Path(path_type=Path))
def score(output):
    good, runs = set((output / "good.txt").read_text().split()), json.loads((output / "runs.json").read_text())
    for system in dict.fromkeys(name for name, *_ in runs):
        own = [(seconds, len(ids), len(good & set(ids))) for name, seconds, ids in runs if name == system]
        seconds, rows, kept = map(statistics.median, zip(*own, strict=True))
        rate = statistics.median(3600 * kept / seconds for seconds, _, kept in own)
        click.echo(f"{system}: {seconds:.0f} s, {rows} rows, {kept} good, {rate:.0f} good rows an hour")


if __name__ == "__main__":
    main()
