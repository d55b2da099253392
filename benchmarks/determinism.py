"""Make one dataset in several ways, and compare the bytes: python -m benchmarks.determinism --help"""

import time
from functools import partial

import click

from tests.support.processes import EXAMPLES, TEST_MODEL, data_files, own_home, rows_of, until


def undisturbed(sdgq, worker, concurrency, workers=1):
    sdgq(*worker, "--concurrency", concurrency, "--workers", workers, "--burst")


def killed_halfway(sdgq, worker):
    def progress():
        return sdgq.status()["runs"][0]

    first = sdgq.start(*worker, "--concurrency", 4)
    until(lambda: (run := progress())["finished"] >= run["jobs"] // 2, seconds=600)
    first.kill()
    if (run := progress())["finished"] == run["jobs"]:
        raise SystemExit("The run ended before the worker was killed. Give a longer input.")
    undisturbed(sdgq, worker, 16)


WAYS = {
    "concurrency 16": partial(undisturbed, concurrency=16),
    "concurrency 4": partial(undisturbed, concurrency=4),
    "concurrency 1": partial(undisturbed, concurrency=1),
    "2 workers": partial(undisturbed, concurrency=4, workers=2),
    "a worker killed halfway": killed_halfway,
}


def make(way, path, model):
    """The data files and their number of rows, from a Redis of its own, so that no reply is cached."""
    with own_home() as sdgq:
        sdgq("submit", path, "--deterministic")
        way(sdgq, ("worker", "--model", model, "--deterministic"))
        sdgq("collect", "-o", "out")
        return data_files(sdgq.folder / "out"), len(rows_of(sdgq.folder / "out"))


@click.command()
@click.argument("path", default=EXAMPLES / "knowledge.yaml", type=click.Path(exists=True, resolve_path=True))
@click.option("--model", default=TEST_MODEL)
def main(path, model):
    first = None
    for name, way in WAYS.items():
        started = time.perf_counter()
        files, rows = make(way, path, model)
        click.echo(f"{name}: {rows} rows in {time.perf_counter() - started:.0f} s")
        first = first or files
        if files != first:
            raise SystemExit("These data files differ from the first.")
    click.echo("All the data files are the same.")


if __name__ == "__main__":
    main()
