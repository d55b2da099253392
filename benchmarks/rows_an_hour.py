"""Times `sdgq run` beside an earlier commit's, and keeps the rows to be read: python -m benchmarks.rows_an_hour -h"""

import json
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

import click

from benchmarks.inputs import checked_out
from benchmarks.learning import TEACHER
from sdgq.teachers.llama.locate import locate
from tests.support.processes import ROOT, own_home, rows_of


def timed_run(code, model, *arguments):
    """The whole command, with no cached reply."""
    with own_home() as sdgq:
        sdgq.numbers(1)
        started = time.perf_counter()
        sdgq("run", *arguments, "--model", model, "-o", "out", env=os.environ | {"PYTHONPATH": str(code)})
        return time.perf_counter() - started, rows_of(sdgq.folder / "out")


def write_blind(path, runs):
    """All runs' distinct rows, shuffled, with nothing to tell whose they are."""
    rows = {row["id"]: {name: row[name] for name in ("id", "question", "answer")} for run in runs for row in run}
    path.write_text("".join(json.dumps(row) + "\n" for row in random.Random(0).sample(list(rows.values()), len(rows))))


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
        systems = {"this tree": (ROOT, file), against: (checked_out(against, Path(folder)), file)}
        for system in systems.values():  # What a release does once for each model is not timed.
            timed_run(*system, "--dataset", "rows.jsonl", "--prompt", "prompt.txt")
        runs = []
        for seed in range(rounds):
            for name, system in systems.items():
                seconds, rows = timed_run(*system, document, "--seed", seed)
                click.echo(f"{name}: {len(rows)} rows in {seconds:.0f} s", err=True)
                runs.append((name, seconds, rows))
    write_blind(output / "blind.jsonl", [rows for *_, rows in runs])
    (output / "runs.json").write_text(json.dumps([(*run, [row["id"] for row in rows]) for *run, rows in runs]))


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
