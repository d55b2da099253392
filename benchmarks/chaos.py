"""A seeded run through the faults of workers, Redis, the endpoint, collect and review: python -m benchmarks.chaos"""

import json
import os
import random
import signal
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import click

from benchmarks.reviewer import Reviewer
from sdgq.broker.local import LocalServer
from sdgq.broker.reading import Reader
from sdgq.broker.rq import LEASE_SECONDS
from sdgq.broker.runs import Runs
from tests.support import redis_faults
from tests.support.endpoint import Drip, Failure, ScriptedEndpoint, prompt_of
from tests.support.forks import Fork
from tests.support.leaks import leaks
from tests.support.processes import data_files, own_home, rows_of, until
from tests.support.teachers import able, facts

WORKERS = 3
KEY = "planted-5f3a9c71e2"
"""It is in the endpoint's URL and in SDGQ_ENDPOINT_KEY, and every error quotes it."""
SPELLS = {
    "400": Failure(400, f"Bad request for {KEY}."),
    "403": Failure(403, f"No entry for {KEY}."),
    "429": Failure(429, f"Slow down, {KEY}.", (("retry-after", 1),)),
    "500": Failure(500, f"Could not look up {KEY}."),
    "no credit": Failure(429, f"{KEY} is over its quota.", code="insufficient_quota"),
}
MISHAPS = {"a reply that drips": Drip(0.3), "an empty reply": ""}
AILMENTS = {
    "Redis full": redis_faults.full,
    "Redis cannot save": redis_faults.cannot_save,
    "Redis busy": redis_faults.busy,
}


class Weather:
    """The endpoint's script. Replies are doled out, so that the work lasts through all the faults."""

    def __init__(self):
        self.allowed, self.met = threading.Semaphore(0), threading.Event()
        self.spell, self.mishaps, self.total = None, [], 0
        self._teacher = able()

    def __call__(self, body):
        while not (failure := self.spell):
            if self.allowed.acquire(timeout=0.05):
                return self.mishaps.pop() if self.mishaps else self._reply(prompt_of(body))
        self.met.set()
        return failure

    def allow(self, replies):
        self.total += replies
        if replies:
            self.allowed.release(replies)

    def allow_one_at_a_time(self):
        self.total -= self.allowed.acquire(blocking=False)
        self.allow(1)

    def _reply(self, prompt):
        """One section is always refused, so that the endpoint's words are stored too."""
        is_flagged = "crate number 0 " in prompt
        return Failure(403, f"Flagged by moderation for {KEY}.") if is_flagged else self._teacher(prompt)


class Chaos:
    def __init__(self, sdgq, endpoint, run, rng):
        self.sdgq, self.endpoint, self.run, self.rng, self.thaws = sdgq, endpoint, run, rng, []
        self.weather = endpoint.script = Weather()
        self.workers = [self.start() for _ in range(WORKERS)]
        until(lambda: progress(run).rows or self.weather.allow_one_at_a_time())
        self.reviewer = Reviewer(sdgq, rng)

    def start(self):
        flags = ("--endpoint-url", f"{self.endpoint.url}?key={KEY}", "--model", "scripted", "--timeout", 3)
        return Fork(self.sdgq, "worker", *flags, "--concurrency", 2, env=os.environ | {"SDGQ_ENDPOINT_KEY": KEY})

    def restart_the_stopped(self):
        """As a user does who is told to. No worker may stop for any other reason."""
        for number, worker in enumerate(self.workers):
            if worker.poll() is not None:
                said = worker.log.read_text()
                assert worker.returncode == 1 and "repeat the command to continue" in said, (worker.returncode, said)
                self.workers[number] = self.start()

    def is_over(self):
        """Does first what a user is told to."""
        self.restart_the_stopped()
        if (now := progress(self.run)).failed:
            self.retry_the_failed(now.failed)
        return now.over and not now.failed

    def retry_the_failed(self, count):
        """A job may meet so many deaths or timeouts in a row that it is blamed. None may fail for another reason."""
        with LocalServer().open() as redis:
            reader = Reader(redis, self.run)
            for cause in reader.failures(count):
                assert "Its worker died" in cause or "Raise --timeout" in cause, cause
                click.echo(f"Retrying a job: {cause}")
            Runs(redis).retry(self.run, reader.spec())

    def pause(self, mean_seconds):
        """Most are short, and a few are long."""
        time.sleep(self.rng.expovariate(1 / mean_seconds))

    def strike(self, fault):
        if fault in SPELLS:
            self.refuse_everything(SPELLS[fault])
        elif fault in MISHAPS:
            self.weather.mishaps.append(MISHAPS[fault])
        elif fault in AILMENTS:
            with LocalServer().open() as redis, AILMENTS[fault](redis):
                self.pause(0.2)
        else:
            BLOWS[fault](self)

    def refuse_everything(self, failure):
        self.weather.met.clear()
        self.weather.spell = failure
        until(lambda: self.restart_the_stopped() or self.weather.met.is_set())
        self.pause(0.1)
        self.weather.spell = None

    def kill_a_worker(self):
        victim = self.rng.randrange(WORKERS)
        self.workers[victim].kill()
        self.workers[victim] = self.start()

    def freeze_a_worker(self):
        """Sometimes for longer than a lease, so that it wakes to find its jobs gone."""
        victim, seconds = self.rng.choice(self.workers), self.rng.choice([1, LEASE_SECONDS + 3])
        victim.send_signal(signal.SIGSTOP)
        self.thaws.append(threading.Timer(seconds, victim.send_signal, [signal.SIGCONT]))
        self.thaws[-1].start()

    def kill_redis(self):
        with LocalServer().open() as redis:
            os.kill(redis.info("server")["process_id"], signal.SIGKILL)
        self.pause(0.2)
        LocalServer().open().close()

    def cut_connections(self):
        with LocalServer().open() as redis:
            redis.client_kill_filter(_type="normal", skipme=True)


BLOWS = {
    "a killed worker": Chaos.kill_a_worker,
    "a frozen worker": Chaos.freeze_a_worker,
    "Redis killed": Chaos.kill_redis,
    "cut connections": Chaos.cut_connections,
    "a killed collect": lambda chaos: chaos.reviewer.kill_a_collect(),
    "a killed review": lambda chaos: chaos.reviewer.kill_a_review(),
}
FAULTS = (*BLOWS, *AILMENTS, *SPELLS, *MISHAPS)


def progress(run):
    with LocalServer().open() as redis:
        return Reader(redis, run).progress()


def submit(sdgq, jobs):
    sdgq.folder.mkdir()
    return sdgq("submit", sdgq.write("depot.md", facts(jobs, per_section=1))).stdout.strip()


def run_with_faults(folder, jobs, faults, seed=0):
    """Write the dataset to `folder/out`. Return how often each fault was done, and the verdicts that were given."""
    rng = random.Random(seed)
    chosen = rng.sample([FAULTS[n % len(FAULTS)] for n in range(faults)], faults)
    with own_home(folder) as sdgq, ScriptedEndpoint() as endpoint:
        run = submit(sdgq, jobs)
        chaos = Chaos(sdgq, endpoint, run, rng)
        spare = jobs - chaos.weather.total - 1  # A job takes a reply at least, so one is left to the end.
        for done, fault in enumerate(chosen):
            chaos.weather.allow(spare * (done + 1) // faults - spare * done // faults)
            chaos.pause(0.05)
            assert not chaos.is_over()
            chaos.strike(fault)
        chaos.weather.allow(1000 * jobs)
        until(lambda: time.sleep(0.2) or chaos.is_over(), 900)
        sdgq("collect", "-o", "out")
        for thaw in chaos.thaws:
            thaw.join()
        verdicts = list(chaos.reviewer.given.values())
        assert len(rows_of(folder / "out")) == jobs - 1 - sum(one["verdict"] == "drop" for one in verdicts)
        assert "moderation for ***" in (folder / "out/rejected.jsonl").read_text()
        with LocalServer().open() as redis:
            assert not (found := leaks(KEY, redis, folder)), found
    return Counter(chosen), verdicts


def run_quietly(folder, jobs, verdicts):
    """Write the dataset to `folder/out`, with these verdicts."""
    with own_home(folder) as sdgq, ScriptedEndpoint(weather := Weather()) as endpoint:
        weather.allow(1000 * jobs)
        submit(sdgq, jobs)
        sdgq.start("worker", *endpoint.flags)
        sdgq("collect", "--wait", "-o", "out")
        sdgq.write("out/review.jsonl", "".join(f"{json.dumps(verdict)}\n" for verdict in verdicts))
        sdgq("collect", "-o", "out")


@click.command()
@click.option("--jobs", default=2000)
@click.option("--faults", default=1000)
@click.option("--seed", default=0)
def main(jobs, faults, seed):
    with tempfile.TemporaryDirectory() as scratch:
        quiet, chaos = Path(scratch, "quiet"), Path(scratch, "chaos")
        done, verdicts = run_with_faults(chaos, jobs, faults, seed)
        click.echo(f"Faults: {dict(done)}")
        run_quietly(quiet, jobs, verdicts)
        if data_files(quiet / "out") != data_files(chaos / "out"):
            raise SystemExit("The data files differ.")
        click.echo(f"The data files of {jobs} jobs are the same as those of the undisturbed run.")
        click.echo(f"The verdicts on {len(verdicts)} rows were all kept, and obeyed.")
        click.echo("The planted key is in no log, Redis value or output file.")


if __name__ == "__main__":
    main()
