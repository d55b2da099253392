"""A worker's resident memory, over time and beside the formula: python -m benchmarks.memory --help"""

import json
import random

import click
import psutil

from benchmarks.workloads import WORDS
from sdgq.broker.local import LocalServer
from sdgq.broker.reading import Reader
from sdgq.teachers.llama.load import plan
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.shape import read_shape
from sdgq.teachers.llama.sizing import RequestedLayout, memory_needed
from tests.support.processes import TEST_MODEL, own_home, until

READINGS = 10


def submit(sdgq, requests, words):
    """One request for each row. No two have the same text, so none is answered from the cache."""
    rng = random.Random(0)
    rows = ({"n": n, "text": " ".join(rng.choices(WORDS, k=words))} for n in range(requests))
    dataset = sdgq.write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    config = {
        "prompt": {"generation": "Give a title to this: {{ text }}"},
        "output_cols": ["title"],
        "regex": "[a-z]{3,8} [a-z]{3,8}",
        "gen_kwargs": {"temperature": 1.0},
    }
    pipeline = sdgq.write("p.yaml", json.dumps({"blocks": [{"name": "title", "type": "LLMBlock", "config": config}]}))
    return sdgq("submit", pipeline, "--dataset", dataset).stdout.strip()


def readings(worker, reader):
    """The share of the jobs that is finished and the worker's resident bytes, at even steps."""
    process, jobs = psutil.Process(worker.pid), reader.progress().jobs
    for finished in sorted({-(-jobs * step // READINGS) for step in range(1, READINGS + 1)}):
        until(lambda n=finished: worker.poll() is not None or reader.progress().finished >= n, seconds=600)
        if worker.poll() is not None:
            raise SystemExit(worker.log.read_text())
        yield finished / jobs, process.memory_info().rss


@click.command()
@click.option("--model", default=TEST_MODEL)
@click.option("--requests", default=2000)
@click.option("--words", default=8, help="Of each request's own text.")
@click.option("--deterministic", is_flag=True)
def main(model, requests, words, deterministic):
    file = locate(model)
    planned = memory_needed(read_shape(file), plan(file, RequestedLayout(batch_invariant=deterministic)))
    with own_home() as sdgq:
        run = submit(sdgq, requests, words)
        worker = sdgq.start("worker", "--model", file.parts[0], *["--deterministic"] * deterministic)
        with LocalServer().open() as redis:
            for share, resident in readings(worker, Reader(redis, run)):
                click.echo(f"{share * requests:.0f} requests: {resident / 1e6:.0f} MB")
    click.echo(f"The formula gives {planned / 1e6:.0f} MB. The worker took {resident / planned:.0%} of that.")


if __name__ == "__main__":
    main()
