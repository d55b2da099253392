"""Routing, and what Redis can bear: python -m benchmarks.fleet --help"""

import contextlib
import heapq
import json
import random
import resource
import subprocess
import sys
import time
from datetime import datetime

import click

from sdgq.broker import rq
from sdgq.broker.local import LocalServer
from sdgq.broker.reading import Reader
from sdgq.records import Identity
from sdgq.routing import Requirements, StageWork, Work, WorkerStatus, cheapest_route, should_take
from tests.support.endpoint import ScriptedEndpoint, prompt_of
from tests.support.processes import own_home, until
from tests.support.teachers import able, facts

SPEEDS = (1, 1, 4, 20)
REQUESTS_PER_JOB = 16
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
@click.option("--jobs", default=200)
def cost(jobs):
    """What Redis spends on an idle worker, and on a `grounded` job of six spans."""

    def spent(redis):
        info = redis.info()
        return (info["total_commands_processed"], info["used_cpu_sys"] + info["used_cpu_user"], info["used_memory"])

    def a_second(redis):
        before = spent(redis)
        time.sleep(10)
        return [(after - start) / 10 for start, after in zip(before, spent(redis), strict=True)]

    with fresh() as (sdgq, redis), ScriptedEndpoint(lambda body: able()(prompt_of(body))) as endpoint:
        alone = a_second(redis)
        sdgq.start("worker", *endpoint.flags)
        until(lambda: rq.workers(redis))
        commands, seconds, _ = (more - base for base, more in zip(alone, a_second(redis), strict=True))
        click.echo(f"An idle worker, each second: {commands:.0f} commands, {seconds * 1000:.2f} ms of CPU.")
        idle = spent(redis)
        sdgq("submit", sdgq.write("depot.md", facts(6 * jobs, per_section=6)))
        reader = Reader(redis, redis.zrange("sdgq:runs", 0, 0)[0].decode())
        while not reader.progress().over:
            time.sleep(2)
        commands, seconds, memory = ((after - before) / jobs for before, after in zip(idle, spent(redis), strict=True))
        click.echo(
            f"A job: {commands:.0f} commands, {seconds * 1000:.1f} ms of CPU, {memory / 1000:.1f} KB with its replies."
        )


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
    for name, routed in (("routing", True), ("first come, first served", False)):
        ends, asking, queued = [0.0] * workers, [(0.0, n) for n in range(workers)], jobs
        while queued:
            now, n = heapq.heappop(asking)
            backlogs = (Work(generated=max(0.0, end - now) * rate) for end, rate in zip(ends, rates, strict=True))
            others = (
                c.model_copy(update={"backlog": b}) for c, b in zip(statuses, backlogs, strict=True) if c.name != str(n)
            )
            if not routed or rates[n] == max(rates) or should_take(statuses[n], list(others), work, queued):
                queued, ends[n] = queued - 1, now + work.generated / rates[n]
            heapq.heappush(asking, (max(ends[n], now + 10), n) if ends[n] <= now else (ends[n], n))
        click.echo(f"{name}: {max(ends) / ideal:.2f} times the ideal {ideal:.0f} s")
    started = time.perf_counter()
    cheapest_route([StageWork(Requirements(), work)], statuses)
    click.echo(f"One route among {workers} workers takes {1000 * (time.perf_counter() - started):.1f} ms.")


if __name__ == "__main__":
    main()
