"""The CPU time that reading takes, for many files and for long ones: python -m benchmarks.reading_speed --help"""

import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from benchmarks.inputs import WORDS, checked_out
from tests.support.pdfs import pdf
from tests.support.processes import ROOT

FILES, PAGES = 2000, 200


def sentence(rng):
    return f"{' '.join(rng.choices(WORDS, k=11)).capitalize()} at {rng.randrange(900)} turns."


def page(rng):
    """About 300 words of a manual: prose, a table, steps, a command and a warning."""
    prose = [" ".join(sentence(rng) for _ in range(4)) for _ in range(4)]
    rows = "".join(f"\n| Part {rng.randrange(900)} | {rng.randrange(90)} kg | {n} |" for n in range(6))
    steps = "\n".join(f"{n}. {sentence(rng)}" for n in (1, 2, 3))
    command = f"To stop the mill, run:\n\n```sh\nmill stop {rng.randrange(900)}\n```\n\n**Warning:** {sentence(rng)}"
    parts = [f"## Mill {rng.randrange(10**6)}", *prose, f"| Name | Mass | Count |\n|-|-|-|{rows}", steps, command]
    return "\n\n".join(parts) + "\n\n"


def write_inputs(folder):
    rng = random.Random(0)
    (folder / "files").mkdir()
    for number in range(FILES):
        (folder / "files" / f"{number}.md").write_text(page(rng))
    for pages in (1, PAGES, 10 * PAGES):
        (folder / f"{pages}.md").write_text("".join(page(rng) for _ in range(pages)))
        lines = ([(72, 720 - 24 * n, 10, sentence(rng)) for n in range(25)] for _ in range(pages))
        (folder / f"{pages}.pdf").write_bytes(pdf(*lines))


def seconds_for(path, code):
    """Of `sdgq validate` and the processes that it starts, with an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        env, before = os.environ | {"PYTHONPATH": str(code), "SDGQ_CACHE": cache}, _used()
        command = [sys.executable, "-m", "sdgq", "validate", path]
        subprocess.run(command, env=env, cwd=cache, check=True, capture_output=True)
        return _used() - before


def _used():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def medians(cases, rounds):
    """The cases take turns, so that a busy minute weighs on all alike."""
    times = [{name: seconds_for(*case) for name, case in cases.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in times) for name in cases}


@click.command()
@click.option("--against", metavar="COMMIT", help="Also time this commit, whose dependencies must be installed.")
@click.option("--rounds", default=3)
def main(against, rounds):
    with tempfile.TemporaryDirectory() as name:
        write_inputs(folder := Path(name))
        seconds_for(folder / "1.md", ROOT)  # The secret scanner compiles its rules once for a machine.
        systems = {"this tree": ROOT} | ({against: checked_out(against, folder)} if against else {})
        for system, seconds in medians(
            {one: (folder / "files", code) for one, code in systems.items()}, rounds
        ).items():
            click.echo(f"{FILES} files, {system}: {seconds:.1f} s")
        for suffix in ("md", "pdf"):
            cases = {pages: (folder / f"{pages}.{suffix}", ROOT) for pages in (1, PAGES, 10 * PAGES)}
            start, short, long = medians(cases, rounds).values()
            click.echo(
                f"{suffix}: 1 page {start:.1f} s, {PAGES} pages {short:.1f} s, {10 * PAGES} pages {long:.1f} s:"
                f" {long / short:.1f} times, or {(long - start) / (short - start):.1f} without the start"
            )


if __name__ == "__main__":
    main()
