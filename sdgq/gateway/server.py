"""Binding the endpoint's socket, and serving on it."""

import asyncio
import ipaddress
import socket
from collections.abc import Callable

import uvicorn
from redis import Redis

from sdgq.broker.connection import Link
from sdgq.errors import InputError
from sdgq.gateway.app import Gateway
from sdgq.gateway.dispatch import Dispatcher


def listen(host: str, port: int, api_key: str | None) -> socket.socket:
    try:
        family, _, _, _, address = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)[0]
        if not api_key and not ipaddress.ip_address(address[0]).is_loopback:
            raise InputError(f"Other machines could reach {host}, so a key is needed. Set SDGQ_API_KEY.")
        return socket.create_server((str(address[0]), port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from error


async def serve(redis: Redis, listener: socket.socket, api_key: str | None, check: Callable[[], None]) -> None:
    """Serve until a signal comes, or until `check` raises."""
    dispatcher = Dispatcher(Link(redis))
    config = uvicorn.Config(Gateway(dispatcher, api_key).app(), log_level="warning", lifespan="off")
    tasks = [asyncio.create_task(dispatcher.run()), asyncio.create_task(uvicorn.Server(config).serve([listener]))]
    try:
        while not (done := (await asyncio.wait(tasks, timeout=0.5, return_when=asyncio.FIRST_COMPLETED))[0]):
            check()
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
