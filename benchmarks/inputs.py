"""Times `sdgq submit` of Markdown, beside an earlier commit: python -m benchmarks.inputs --help"""

import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import click

from tests.support.processes import ROOT, own_home

WORDS = ["the", "mill", "grinds", "rye", "while", "water", "turns", "its", "wheel", "slowly"]


def markdown(size: int) -> str:
    rng = random.Random(0)
    blocks, total = [], 0
    while total < size:
        lines = [" ".join(rng.choices(WORDS, k=14)).capitalize() + "." for _ in range(rng.randint(2, 9))]
        paragraph = "\n".join(lines) + " See **this** [page](page.md)."
        forms = [paragraph, "\n".join(f"- {line}" for line in lines), f"## Part {len(blocks)}"]
        blocks += rng.choices(forms, weights=[8, 1, 1])
        total += len(blocks[-1]) + 2
    return "\n\n".join(blocks)


def checked_out(commit, folder):
    archive = subprocess.check_output(["git", "archive", commit, "sdgq", "pipelines"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


def seconds_for(text, code, times=1):
    """The whole command, with an empty cache and a running Redis. Of several times, the last."""
    with own_home() as sdgq, tempfile.TemporaryDirectory() as cache:
        sdgq("up")
        path, env = sdgq.write("document.md", text), os.environ | {"PYTHONPATH": str(code), "SDGQ_CACHE": cache}
        for _ in range(times):
            start = time.perf_counter()
            sdgq("submit", path, env=env)
        return time.perf_counter() - start


@click.command()
@click.option("--against", metavar="COMMIT", help="Also time this commit, whose dependencies must be installed.")
@click.option("--rounds", default=3)
@click.option("--large/--no-large", default=True, help="Also submit 100 MB, once.")
def main(against, rounds, large):
    text = markdown(10 * 2**20)
    with tempfile.TemporaryDirectory() as folder:
        systems = {"this tree": ROOT} | ({against: checked_out(against, Path(folder))} if against else {})
        times = [{name: seconds_for(text, code) for name, code in systems.items()} for _ in range(rounds)]
    middle = {name: statistics.median(each[name] for each in times) for name in systems}
    middle["this tree, read before"] = seconds_for(text, ROOT, times=2)
    if large:
        middle["this tree, 100 MB"] = seconds_for(markdown(100 * 2**20), ROOT)
    for name, seconds in middle.items():
        click.echo(f"{name}: {seconds:.1f} s, {seconds / middle['this tree']:.2f} times this tree's for 10 MB")


if __name__ == "__main__":
    main()
