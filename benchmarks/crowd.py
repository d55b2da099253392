"""Real workers with scripted teachers, many to a process, on one real Redis over TCP. `benchmarks.fleet` uses it."""

import asyncio
import contextlib
import gc
import multiprocessing
import sys
import time
from typing import NamedTuple

import psutil

from sdgq.broker.connection import RetryingRedis, client
from sdgq.broker.local import LocalServer
from sdgq.broker.script import key
from sdgq.records import Identity, Usage
from sdgq.teachers.protocol import Meter, Reply
from sdgq.worker.daemon import Worker
from sdgq.worker.settings import Settings
from tests.support.processes import free_port, own_home
from tests.support.teachers import Bench, able

_TO_A_PROCESS = 100  # Each has up to seven sockets, and many systems let a process open only 1,024 files.
_USAGE = Usage(prompt=120, generated=40)


class PacedTeacher:
    """It answers one request at a time, so its worker claims no job ahead, and each wait for Redis lowers its rate."""

    concurrency = 1

    def __init__(self, seconds):
        self.identity, self.meter = Identity(name="scripted", fingerprint="scripted"), Meter()
        self._seconds, self._script, self._turn = seconds, able(), asyncio.Lock()

    async def complete(self, request, on_text=None):
        async with self._turn:
            await asyncio.sleep(self._seconds)
        self.meter.generated_tokens += _USAGE.generated
        self.meter.generate_seconds += self._seconds
        return Reply(text=self._script(request.prompt[-1].content), usage=_USAGE)


class Spent(NamedTuple):
    seconds: float
    commands: float
    redis_cpu: float
    workers_cpu: float
    memory: float

    def since(self, before):
        return Spent(*(now - then for now, then in zip(self, before, strict=True)))


class Crowd:
    def __init__(self, folder):
        self._port = free_port()
        self._password = LocalServer().up(listen=("127.0.0.1", self._port))
        self.bench, self.processes = Bench(folder, LocalServer().open()), []
        self.lost = set()
        """The jobs whose leases were seen to have run out."""
        self.least_left = float("inf")
        """The fewest seconds that any lease was seen to have left."""

    def start(self, workers, request_seconds, over):
        """They join evenly in `over` seconds, as the jobs of a fleet that has run for a while end evenly."""
        url, count = f"redis://:{self._password}@127.0.0.1:{self._port}", -(-workers // _TO_A_PROCESS)
        for first in range(count):
            delays = [over * n / workers for n in range(first, workers, count)]
            process = multiprocessing.get_context("fork").Process(target=_serve, args=(url, delays, request_seconds))
            process.start()
            self.processes.append(process)

    def spent(self):
        info = self.bench.redis.info()
        workers = sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in self.processes)
        cpu = info["used_cpu_sys"] + info["used_cpu_user"]
        return Spent(time.monotonic(), info["total_commands_processed"], cpu, workers, info["used_memory"])

    def watch(self, seconds, run=""):
        """What is spent in that time. It looks at the run's leases twice a second."""
        before = self.spent()
        while (left := before.seconds + seconds - time.monotonic()) > 0:
            time.sleep(min(left, 0.5))
            self._check_leases(run)
        assert all(process.is_alive() for process in self.processes), "A worker has crashed."
        return self.spent().since(before)

    def _check_leases(self, run):
        with self.bench.redis.pipeline() as pipeline:
            pipeline.time().zrange(key(run, "leases"), 0, 0, withscores=True).hkeys(key(run, "crashes"))
            (seconds, microseconds), oldest, reaped = pipeline.execute()
        self.lost.update(reaped)
        for _, ends in oldest:
            self.least_left = min(self.least_left, ends - seconds - microseconds / 1e6)


@contextlib.contextmanager
def fresh_crowd():
    with own_home() as sdgq:
        crowd = Crowd(sdgq.folder)
        try:
            yield crowd
        finally:
            for process in crowd.processes:
                process.kill()
            for process in crowd.processes:
                process.join()


def _serve(url, delays, request_seconds):
    async def work(delay):
        await asyncio.sleep(delay)
        await Worker(RetryingRedis(client(url)), PacedTeacher(request_seconds), Settings(model="unused")).run()

    async def all_work():
        await asyncio.gather(*map(work, delays))

    # Hundreds of threads that each ask for the GIL every 5 ms are a cost of sharing a process, which no fleet has.
    sys.setswitchinterval(1)
    gc.freeze()
    asyncio.run(all_work())
