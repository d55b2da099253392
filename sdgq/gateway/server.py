"""Serving the endpoint on a socket."""

import asyncio
import socket
from collections.abc import Callable

import uvicorn
from redis import Redis

from sdgq.broker.connection import RetryingRedis
from sdgq.gateway.app import Gateway, error_response
from sdgq.gateway.dispatch import Dispatcher
from sdgq.gateway.guard import Guard


async def serve(redis: Redis, listener: socket.socket, guard: Guard, check: Callable[[], None]) -> None:
    """Serve until a signal comes, or until `check` raises."""
    dispatcher = Dispatcher(RetryingRedis(redis))
    config = uvicorn.Config(
        guard.around(Gateway(dispatcher).app(), error_response), log_level="warning", lifespan="off"
    )
    tasks = [asyncio.create_task(dispatcher.run()), asyncio.create_task(uvicorn.Server(config).serve([listener]))]
    try:
        while not (done := (await asyncio.wait(tasks, timeout=0.5, return_when=asyncio.FIRST_COMPLETED))[0]):
            check()
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
