"""A seeded run through kills, freezes, Redis restarts, cut links and endpoint errors: python -m benchmarks.chaos"""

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

from sdgq.broker.jobs import LEASE_SECONDS
from sdgq.broker.local import LocalServer
from sdgq.broker.reading import Reader
from tests.support.endpoint import Failure, ScriptedEndpoint, prompt_of
from tests.support.processes import data_files, own_home, until
from tests.support.teachers import able, facts

WORKERS = 3
SETBACKS = (Failure(500), Failure(503), Failure(429, headers=(("retry-after", 1),)), "")


class Chaos:
    def __init__(self, sdgq, endpoint, rng):
        self.sdgq, self.endpoint, self.rng = sdgq, endpoint, rng
        self.setbacks, self.thaws, self.allowed = [], [], threading.Semaphore(0)
        self.script = able()
        endpoint.script = self.reply
        self.workers = [self.start() for _ in range(WORKERS)]

    def reply(self, body):
        self.allowed.acquire()
        return self.setbacks.pop() if self.setbacks else self.script(prompt_of(body))

    def start(self):
        return self.sdgq.start("worker", *self.endpoint.flags, "--concurrency", 4)

    def kill_a_worker(self):
        victim = self.rng.randrange(WORKERS)
        self.workers[victim].kill()
        self.workers[victim] = self.start()

    def freeze_a_worker(self):
        """Sometimes for longer than a lease, so that it wakes to find its jobs gone."""
        victim = self.rng.choice(self.workers)
        victim.send_signal(signal.SIGSTOP)
        self.thaws.append(
            threading.Timer(self.rng.choice([1, LEASE_SECONDS + 3]), victim.send_signal, [signal.SIGCONT])
        )
        self.thaws[-1].start()

    def kill_redis(self):
        with LocalServer().open() as redis:
            os.kill(redis.info("server")["process_id"], signal.SIGKILL)
        time.sleep(self.rng.uniform(0.2, 1.5))
        LocalServer().open().close()

    def cut_connections(self):
        with LocalServer().open() as redis:
            redis.client_kill_filter(_type="normal", skipme=True)

    def upset_the_endpoint(self):
        self.setbacks += self.rng.sample(SETBACKS, 3)


FAULTS = (Chaos.kill_a_worker, Chaos.freeze_a_worker, Chaos.kill_redis, Chaos.cut_connections, Chaos.upset_the_endpoint)


def run_with_faults(folder, jobs, faults, seed=0):
    """Write the dataset to `folder/out`, and return how often each fault was done."""
    folder.mkdir()
    rng, done = random.Random(seed), Counter()
    with own_home(folder) as sdgq, ScriptedEndpoint() as endpoint:
        run = sdgq("submit", sdgq.write("depot.md", facts(jobs, per_section=1))).stdout.strip()
        chaos = Chaos(sdgq, endpoint, rng)
        until(lambda: endpoint.bodies)
        for fault in rng.sample([FAULTS[n % len(FAULTS)] for n in range(faults)], faults):
            # Replies are doled out, four to a job, so that the work lasts through all the faults.
            chaos.allowed.release(max(1, 4 * jobs // faults))
            time.sleep(rng.uniform(0, 1.5))
            with LocalServer().open() as redis:
                assert not Reader(redis, run).progress().over
            fault(chaos)
            done[fault.__name__] += 1
        chaos.allowed.release(1000 * jobs)
        sdgq("collect", "--wait", "-o", "out")
        for thaw in chaos.thaws:
            thaw.join()
        assert json.loads((folder / "out/manifest.json").read_text())["counts"]["splits"]["train"] == jobs
        assert all(worker.poll() is None for worker in chaos.workers)
    return done


@click.command()
@click.option("--jobs", default=1000)
@click.option("--faults", default=100)
@click.option("--seed", default=0)
def main(jobs, faults, seed):
    with tempfile.TemporaryDirectory() as scratch:
        quiet, chaos = Path(scratch, "quiet"), Path(scratch, "chaos")
        run_with_faults(quiet, jobs, 0)
        click.echo(f"Faults: {dict(run_with_faults(chaos, jobs, faults, seed))}")
        if data_files(quiet / "out") != data_files(chaos / "out"):
            raise SystemExit("The data files differ.")
        click.echo(f"The data files of {jobs} jobs are the same as those of the undisturbed run.")


if __name__ == "__main__":
    main()
