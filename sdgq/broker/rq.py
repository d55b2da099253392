"""All use of RQ from Python. `lua/rq.lua` is the other half, and nothing else knows RQ's keys.

RQ has no worker that runs many jobs at once, so sdgq moves the jobs itself and keeps RQ's records true.
A worker reads only a job's id: it never unpickles a job.
"""

import html
import json
import os
import socket
import time
import zlib
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from itertools import chain
from typing import NoReturn

from redis import Redis
from rq import Queue, worker_registration
from rq.job import Job
from rq.suspension import WORKERS_SUSPENDED
from rq.utils import missing_keys, now, utcformat
from rq.worker import BaseWorker

from sdgq.routing import WorkerStatus

LEASE_SECONDS = 8.0
"""A worker that is silent for so long is taken for dead. A large fleet allows longer: see `fleet.stretch`."""
_TURN = "sdgq:fleet:turn"
_HEARTBEAT = (files("sdgq.broker") / "lua" / "heartbeat.lua").read_bytes()
_STATUSES = """
local found = {}
for _, worker in ipairs(redis.call('SMEMBERS', KEYS[1])) do
  found[#found + 1] = redis.call('HGET', worker, 'sdgq') or nil
end
return found
"""


def main_queue(run: str) -> str:
    return f"sdgq-{run}"


def timestamp() -> str:
    return utcformat(now())


def job_data(redis: Redis) -> bytes:
    """What RQ expects in every job's `data` field. Only RQ's own tools read it."""
    return zlib.compress(Job.create(needs_an_sdgq_worker, connection=redis).data)


def needs_an_sdgq_worker() -> NoReturn:
    raise RuntimeError("This job needs a model. Run `sdgq worker` in place of `rq worker`.")


def exc_string(text: str) -> str:
    """A failed job's message, as RQ stores it. rq-dashboard escapes nothing."""
    return b64encode(zlib.compress(html.escape(text).encode())).decode()


def workers(redis: Redis) -> list[WorkerStatus]:
    """The live workers. A silent one's key expires, by Redis's clock."""
    found = redis.register_script(_STATUSES)(keys=[BaseWorker.redis_workers_keys])
    return sorted(map(WorkerStatus.model_validate_json, found), key=lambda worker: worker.name)


class Heartbeat(BaseWorker):
    """An RQ worker's registration, heartbeat and command channel, without its one-job-at-a-time loop."""

    def __init__(self, name: str, connection: Redis, interval: float = LEASE_SECONDS / 8) -> None:
        super().__init__([], name=name, connection=connection, prepare_for_work=False)
        self.hostname, self.pid, self.birth_date = socket.gethostname(), os.getpid(), now()
        self.round_trip = 0.0
        self.suspended = False
        self.fleet_size = 1
        self.has_turn = False
        """Whether this worker is the one, in this `interval`, to do what is needed once for the whole fleet."""
        self.stretch, self._interval = 1.0, interval
        self._script = connection.register_script(_HEARTBEAT)
        self._commands = connection.pubsub(ignore_subscribe_messages=True)

    @property
    def interval(self) -> float:
        return self._interval * self.stretch

    def _set_connection(self, connection: Redis) -> Redis:
        """RQ would raise the socket's timeout to minutes, and a cut link would then go unnoticed."""
        return connection

    def send(self, status: WorkerStatus, queues: Sequence[str], finished: int, failed: int, working: float) -> None:
        """Register in full each time, so that a Redis that has restarted knows the worker again."""
        if self.queue_names() != list(queues):
            self._serve(queues)
        self.last_heartbeat = now()
        fields = self.serialize() | {"state": "busy" if status.jobs or status.in_flight else "idle"}
        fields |= {"successful_job_count": finished, "failed_job_count": failed, "total_working_time": working}
        sets = [self.redis_workers_keys, *(worker_registration.WORKERS_BY_QUEUE_KEY % name for name in queues)]
        flat, started = json.dumps(list(map(str, chain(*fields.items())))), time.perf_counter()
        suspended, self.fleet_size, has_turn = self._script(
            keys=[self.key, self.executions_key, WORKERS_SUSPENDED, _TURN, *sets],
            args=[int(LEASE_SECONDS * self.stretch), int(1000 * self.interval), status.model_dump_json(), flat],
        )
        self.round_trip = time.perf_counter() - started
        self.suspended, self.has_turn = bool(suspended), bool(has_turn)

    def _serve(self, queues: Sequence[str]) -> None:
        for name in set(self.queue_names()) - set(queues):
            self.connection.srem(worker_registration.WORKERS_BY_QUEUE_KEY % name, self.key)
        self.queues = [Queue(name, connection=self.connection) for name in queues]

    def remove_dead_workers(self) -> None:
        """A worker that was killed leaves its name in RQ's set of workers."""
        if dead := missing_keys(self.connection, list(worker_registration.get_keys(connection=self.connection))):
            self.connection.srem(self.redis_workers_keys, *dead)

    def commands(self) -> list[dict[str, str]]:
        """What RQ's `send_shutdown_command` and `send_stop_job_command` have sent since the last call."""
        if not self._commands.subscribed:
            self._commands.subscribe(self.pubsub_channel_name)
        messages = iter(self._commands.get_message, None)
        return [json.loads(message["data"]) for message in messages if message["data"].startswith(b'{"command"')]

    def unregister(self) -> None:
        self._commands.close()
        self.register_death()  # type: ignore[no-untyped-call]
        self.connection.delete(self.key)
