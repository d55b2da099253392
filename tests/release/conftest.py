import subprocess

import pytest
import redis

from sdgq.broker.local import _binary
from tests.support.processes import free_port, until


@pytest.fixture
def stored(user, monkeypatch):
    """A Redis that has loaded the release's file."""
    port, log = free_port(), user.write("redis.log", "")
    flags = ["--bind", "127.0.0.1", "--port", str(port), "--dbfilename", "redis.rdb", "--logfile", log]
    user.started.append(subprocess.Popen([_binary(), *flags], cwd=user.folder))
    until(lambda: "Ready to accept" in log.read_text())
    monkeypatch.setenv("SDGQ_REDIS_URL", f"redis://127.0.0.1:{port}")
    with redis.Redis("127.0.0.1", port) as connection:
        yield connection
