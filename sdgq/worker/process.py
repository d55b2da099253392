"""A worker as a process: signals, start-up and the end."""

import asyncio
import logging
import signal
from collections.abc import Callable

from redis import Redis

from sdgq.broker.connection import RetryingRedis, refuse_eviction
from sdgq.teachers.protocol import TeacherBroken
from sdgq.worker.daemon import Worker
from sdgq.worker.settings import Settings, open_teacher

log = logging.getLogger(__name__)


async def work(redis: Redis, settings: Settings, on_start: Callable[[Worker], None] = lambda worker: None) -> None:
    connection = RetryingRedis(redis)
    await connection.call(refuse_eviction, redis)
    teacher = await open_teacher(settings)
    try:
        worker = Worker(connection, teacher, settings)
        on_signals(worker.drain, worker.stop)
        on_start(worker)
        await worker.run()
    except TeacherBroken as error:
        raise TeacherBroken(f"{error} No row is lost: once that is mended, repeat the command to continue.") from error
    finally:
        await teacher.close()


def on_signals(drain: Callable[[], None], stop: Callable[[], None]) -> None:
    """The first Ctrl-C or SIGTERM drains, and the second stops."""
    loop = asyncio.get_running_loop()

    def listen(action: Callable[[], None]) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, action)

    def first() -> None:
        log.info("Finishing the running jobs. Press Ctrl-C again to hand them back at once.")
        listen(stop)
        drain()

    listen(first)
