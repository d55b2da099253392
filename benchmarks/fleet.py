"""Routing, and what Redis can bear: python -m benchmarks.fleet --help"""

import contextlib
import heapq
import json
import random
import resource
import statistics
import subprocess
import sys
import time
from datetime import datetime

import click

from benchmarks.crowd import fresh_crowd
from sdgq.api.status import overview
from sdgq.broker import rq
from sdgq.broker.local import LocalServer
from sdgq.broker.reading import Reader
from sdgq.records import Identity
from sdgq.routing import Requirements, StageWork, Work, WorkerStatus, cheapest_route, grouped, should_take
from tests.support.endpoint import ScriptedEndpoint
from tests.support.processes import own_home, until
from tests.support.teachers import facts

SPEEDS = (1, 1, 4, 20)
REQUESTS_PER_JOB = 16
SETTLING_SECONDS = 5
FIRST_COME = "import sdgq.worker.selector as c; c.should_take = lambda *_: True; import sdgq.cli; sdgq.cli.main()"


@click.group()
def main():
    pass


@contextlib.contextmanager
def fresh():
    with own_home() as sdgq:
        yield sdgq, LocalServer().open()


@main.command()
@click.option("--jobs", default=66)
@click.option("--seconds", default=1.5, help="What one request takes at speed 1.")
def speeds(jobs, seconds):
    """Real workers of speeds 1, 1, 4 and 20, with routing and first come, first served."""
    ideal = jobs * REQUESTS_PER_JOB * seconds / sum(SPEEDS)
    for name, command in (("routing", ["-m", "sdgq"]), ("first come, first served", ["-c", FIRST_COME])):
        with fresh() as (sdgq, redis), contextlib.ExitStack() as stack:
            for speed in SPEEDS:
                endpoint = stack.enter_context(ScriptedEndpoint(lambda _, s=speed: time.sleep(seconds / s) or "Done"))
                sdgq.started.append(
                    subprocess.Popen([sys.executable, *command, "worker", *endpoint.flags, "--concurrency", "1"])
                )
            until(lambda redis=redis: len(rq.workers(redis)) == len(SPEEDS))
            reader = Reader(redis, sdgq("submit", *sdgq.numbers(jobs * REQUESTS_PER_JOB)).stdout.strip())
            submitted = redis.hget(f"rq:job:{reader.run}-0", "created_at").decode()
            until(lambda reader=reader: reader.progress().over, 600)
            took = time.time() - datetime.fromisoformat(submitted).timestamp()
            click.echo(f"{name}: {took:.1f} s, {took / ideal:.2f} times the ideal {ideal:.1f} s")


@main.command()
@click.option("--jobs", default=100_000)
def enqueue(jobs):
    """Submit that many jobs of a dataset, and time `status`."""
    with fresh() as (sdgq, redis):
        with (sdgq.folder / "many.jsonl").open("w") as file:
            file.writelines(json.dumps({"n": f"Row {n} of the data."}) + "\n" for n in range(jobs * REQUESTS_PER_JOB))
        before, started = redis.info("memory")["used_memory"], time.perf_counter()
        sdgq("submit", "--dataset", "many.jsonl", "--prompt", sdgq.write("prompt.txt", "{{ n }}"))
        submitted, peak = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3
        queued = sdgq.status()["runs"][0]["queued"]
        click.echo(f"{queued} jobs of {jobs * REQUESTS_PER_JOB} rows in {submitted - started:.1f} s and {peak:.0f} MB.")
        click.echo(f"status: {time.perf_counter() - submitted:.2f} s.")
        click.echo(f"Redis: {(redis.info('memory')['used_memory'] - before) / jobs:.0f} bytes for each queued job.")


@main.command()
@click.option("--workers", default=100)
@click.option("--jobs", default=200)
def cost(workers, jobs):
    """What Redis spends on a worker that is idle, on one that holds a job, and on a `grounded` job of six spans."""
    with fresh_crowd() as crowd:
        crowd.start(workers, request_seconds=3600, over=workers / 50)
        crowd.watch(workers / 50 + 10)
        click.echo(f"An idle worker, each second: {_each(crowd.watch(10), 10 * workers)}.")
        run = crowd.bench.submit(crowd.bench.write("depot.md", facts(workers, per_section=1)))
        until(lambda: not run.progress().queued)
        click.echo(f"A worker with a job, each second: {_each(crowd.watch(10), 10 * workers)}.")
        started = time.perf_counter()
        overview(crowd.bench.session)
        click.echo(f"The status of {workers} workers: {time.perf_counter() - started:.2f} s.")
    with fresh_crowd() as crowd:
        before = crowd.spent()
        run = crowd.bench.submit(crowd.bench.write("depot.md", facts(6 * jobs, per_section=6)))
        crowd.start(1, request_seconds=0, over=0)
        while not run.progress().over:
            time.sleep(1)
        spent = crowd.spent().since(before)
        click.echo(f"A job: {_each(spent, jobs)}; {spent.memory / jobs / 1000:.1f} KB with its replies.")


def _each(spent, count):
    redis, workers = (1000 * seconds / count for seconds in (spent.redis_cpu, spent.workers_cpu))
    return f"{spent.commands / count:.0f} commands, {redis:.2f} ms of Redis's CPU, {workers:.2f} ms of the worker's"


@main.command()
@click.option("--workers", default=1000)
@click.option("--seconds", default=60.0, help="What the teacher takes for a job.")
@click.option("--rounds", default=3)
def scale(workers, seconds, rounds):
    """The rate of that many workers against that of a tenth of them, by turns, and the leases that they lose."""
    rates = [[_rate(count, seconds) for count in (workers // 10, workers)] for _ in range(rounds)]
    few, many = map(statistics.median, zip(*rates, strict=True))
    click.echo(f"Medians: {few:.2f} and {many:.2f} jobs a second, which is {many / few / 10:.1%} of ten times.")


def _rate(workers, seconds):
    """A job is one sentence and one request. The workers join in one job's time, and are then timed for another."""
    jobs = workers * int(4 + SETTLING_SECONDS / seconds)
    with fresh_crowd() as crowd:
        run = crowd.bench.submit(crowd.bench.write("depot.md", facts(jobs, per_section=1)))
        crowd.start(workers, seconds, over=seconds)
        crowd.watch(seconds + SETTLING_SECONDS, run.run)
        before, spent = run.progress().finished, crowd.watch(seconds, run.run)
        rate = (run.progress().finished - before) / spent.seconds
        click.echo(
            f"{workers} workers: {rate:.2f} jobs a second, {rate * seconds / workers:.1%} of their teachers' rate. "
            f"{len(crowd.lost)} leases lost; the least time left on one was {crowd.least_left:.1f} s. "
            f"{crowd.bench.redis.info()['connected_clients']} connections. Of one core, Redis took "
            f"{spent.redis_cpu / spent.seconds:.1%} and the workers {spent.workers_cpu / spent.seconds:.1%}."
        )
        return rate


@main.command()
@click.option("--workers", default=500)
@click.option("--jobs", default=12_000)
def simulate(workers, jobs):
    """Many workers of the same four speeds, on a simulated clock. Each asks the real routing module."""
    work, identity = Work(generated=100), Identity(name="m", fingerprint="m")
    rates = [random.Random(n).choice(SPEEDS) for n in range(workers)]
    statuses = [
        WorkerStatus(name=str(n), identity=identity, concurrency=1, decode_rate=rate) for n, rate in enumerate(rates)
    ]
    ideal = jobs * work.generated / sum(rates)

    def at(now, n):
        left = max(0.0, ends[n] - now) * rates[n]
        return statuses[n].model_copy(update={"backlog": Work(generated=left), "jobs": int(left > 0)})

    for name, routed in (("routing", True), ("first come, first served", False)):
        ends, asking, queued = [0.0] * workers, [(0.0, n) for n in range(workers)], jobs
        summed_at = -1
        while queued:
            now, n = heapq.heappop(asking)
            if routed and now >= summed_at + 1:
                summed_at, groups = now, grouped([at(now, other) for other in range(workers)])
            if not routed or should_take(statuses[n], groups, work, queued):
                queued, ends[n] = queued - 1, now + work.generated / rates[n]
            heapq.heappush(asking, (max(ends[n], now + 10), n) if ends[n] <= now else (ends[n], n))
        click.echo(f"{name}: {max(ends) / ideal:.2f} times the ideal {ideal:.0f} s")
    started = time.perf_counter()
    cheapest_route([StageWork(Requirements(), work)], statuses)
    click.echo(f"One route among {workers} workers takes {1000 * (time.perf_counter() - started):.1f} ms.")


if __name__ == "__main__":
    main()
