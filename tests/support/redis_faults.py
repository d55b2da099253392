"""The states in which a real Redis is up, but takes no writes. Each lasts for a `with` block."""

import contextlib
from pathlib import Path

import redis

from tests.support.processes import until


@contextlib.contextmanager
def full(server):
    server.config_set("maxmemory", 1)
    yield
    server.config_set("maxmemory", 0)


@contextlib.contextmanager
def cannot_save(server):
    """A folder stands where its snapshot belongs."""
    snapshot = Path(server.config_get("dir")["dir"], "dump.rdb")
    snapshot.mkdir()
    server.config_set("save", "3600 1")
    with contextlib.suppress(redis.ResponseError):  # It is at it already.
        server.bgsave()
    until(lambda: server.info("persistence")["rdb_last_bgsave_status"] == "err")
    yield
    server.config_set("save", "")
    until(lambda: not server.info("persistence")["rdb_bgsave_in_progress"])
    snapshot.rmdir()


@contextlib.contextmanager
def busy(server):
    server.config_set("lua-time-limit", 50)
    runner = server.connection_pool.get_connection()
    server.ping()  # The pool's second connection is made while Redis still answers.
    runner.send_command("EVAL", "while true do end", 0)
    until(lambda: _is_busy(server))
    yield
    server.script_kill()
    with contextlib.suppress(redis.ResponseError):
        runner.read_response()
    server.connection_pool.release(runner)
    server.config_set("lua-time-limit", 5000)


def _is_busy(server):
    try:
        server.ping()
    except redis.ResponseError:
        return True
    return False
