"""The Redis that commands share when no URL is given: a private socket and an append-only file."""

import contextlib
import json
import logging
import os
import re
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import psutil
import redis
from filelock import FileLock

from sdgq import paths
from sdgq.broker.connection import OLDEST, await_answer, client, explain
from sdgq.broker.power_cut import trim_zeros
from sdgq.errors import InputError, SdgqError
from sdgq.files.text import read_start
from sdgq.hashing import digest

log = logging.getLogger(__name__)

_LONGEST_SOCKET_PATH = 100
_MOST_CLIENTS = 50_000
"""Redis lowers it to the number of files that the system lets it open."""
_INSTALL = {"apt": "sudo apt install redis-server", "dnf": "sudo dnf install valkey", "brew": "brew install valkey"}
_INSTALL_ANYWHERE = "conda install -c conda-forge redis-server"


class LocalServer:
    def __init__(self) -> None:
        self._folder = _private(paths.home() / "redis")
        self._lock = FileLock(self._folder / "lock")
        self._network = self._folder / "network.json"
        self._temporary = self._folder / "temporary"
        """Exists while the server is up only for the sake of `sdgq run` commands."""
        self._socket = self._folder / "redis.sock"
        if len(bytes(self._socket)) > _LONGEST_SOCKET_PATH:
            short = Path(tempfile.gettempdir() if len(tempfile.gettempdir()) < 60 else "/tmp")
            self._socket = _private(short / f"sdgq-{digest(str(self._folder))}") / "redis.sock"

    @property
    def url(self) -> str:
        password = self._settings().get("password")
        return f"unix://{f':{password}@' if password else ''}{quote(str(self._socket))}"

    def open(self, temporary: bool = False) -> redis.Redis:
        """A connection to the server, which is started if need be."""
        with self._lock:
            # Connecting under the lock is what lets `stop_if_unused` see every user.
            if connection := self._running():
                return connection
            if temporary:
                self._temporary.touch()
            else:
                self._temporary.unlink(missing_ok=True)
            return self._start()

    def up(self, listen: tuple[str, int] | None) -> str | None:
        """Start the server to stay. With `listen`, open it to the network, and return its password."""
        with self._lock:
            before = self._settings()
            if listen and (before.get("host"), before.get("port")) != listen:
                if not before and (connection := self._running()) and _others(connection):
                    raise SdgqError("Other commands are using the local Redis. Stop them, then repeat this one.")
                self._stop()
                password = before.get("password") or secrets.token_urlsafe(24)
                _write_secret(self._network, json.dumps({"host": listen[0], "port": listen[1], "password": password}))
            self._temporary.unlink(missing_ok=True)
            try:
                self.open().close()
            except SdgqError:
                self._network.unlink(missing_ok=True)  # An address that cannot be bound must not stick.
                raise
            return str(self._settings()["password"]) if listen else None

    def down(self) -> bool:
        """Stop the server, and close it to the network. False if it was not running."""
        with self._lock:
            stopped = self._stop()
            self._network.unlink(missing_ok=True)
            return stopped

    def stop_if_unused(self) -> None:
        with self._lock:
            connection = self._running() if self._temporary.exists() else None
            if connection and not _others(connection):
                self._stop()

    def compact(self, connection: redis.Redis) -> None:
        """Rewrite the append-only file. Redis does so itself only when it has grown, never when keys have gone."""
        with contextlib.suppress(redis.ResponseError):  # It is at it already.
            connection.bgrewriteaof()
        while any(map(connection.info("persistence").get, ("aof_rewrite_in_progress", "aof_rewrite_scheduled"))):
            time.sleep(0.05)

    def _settings(self) -> dict[str, str | int]:
        return dict(json.loads(self._network.read_text())) if self._network.exists() else {}

    def _running(self) -> redis.Redis | None:
        connection = client(self.url)
        try:
            await_answer(connection)
        except redis.ConnectionError:
            return None
        return connection

    def _start(self) -> redis.Redis:
        self._refuse_if_listening()
        network, logfile = self._settings(), self._folder / "redis.log"
        config = {"unixsocket": self._socket, "unixsocketperm": 600, "appendonly": "yes", "save": "", "port": 0}
        config |= {"maxclients": _MOST_CLIENTS}
        if network:
            config |= {"bind": network["host"], "port": network["port"], "requirepass": network["password"]}
        lines = (f"{key} {json.dumps(str(value), ensure_ascii=False)}\n" for key, value in config.items())
        _write_secret(self._folder / "redis.conf", "".join(lines))
        trim_zeros(self._folder)
        with logfile.open("w") as output:
            server = psutil.Popen(
                [self._server(), "./redis.conf"],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is for the command, which has jobs to hand back.
            )
        while server.poll() is None:
            if connection := self._running():
                return connection
            time.sleep(0.02)
        reason = " ".join(logfile.read_text().splitlines()[-2:])
        raise SdgqError(f"The local Redis did not start: {reason} Its log is {logfile}.")

    def _refuse_if_listening(self) -> None:
        """A server with too many clients hangs up as a dead one does, and a second must not write to its files."""
        for _ in range(20):  # One that was just killed may listen for a moment more.
            with socket.socket(socket.AF_UNIX) as probe:
                if probe.connect_ex(str(self._socket)):
                    return
            time.sleep(0.1)
        raise SdgqError(
            "The local Redis is running, but refuses new connections. It may have all that it can take: "
            "stop some workers, or raise `ulimit -Hn` and start it again."
        )

    def _server(self) -> str:
        """From version 9 on, Valkey writes files that neither Redis nor an earlier Valkey reads."""
        if not any(read_start(path, 6) == b"VALKEY" for path in self._folder.glob("appendonlydir/*.rdb")):
            return _binary()
        if (found := paths.program("valkey-server")) and _version(found) >= (9, 0):
            return found
        raise SdgqError(
            f"The runs in {self._folder} were stored by Valkey 9 or later, and none is on PATH. "
            "Install it: conda install -c conda-forge valkey-server"
        )

    def _stop(self) -> bool:
        connection = self._running()
        if connection is None:
            return False
        server = psutil.Process(connection.info("server")["process_id"])
        try:
            connection.shutdown()
        except redis.ResponseError as error:
            log.warning("%s The local Redis stays up.", explain(error))
            return False
        try:
            while server.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.02)
        except psutil.NoSuchProcess:
            pass
        return True


def _others(connection: redis.Redis) -> bool:
    return len(connection.client_list()) > 1


def _binary() -> str:
    installed = list(filter(None, map(paths.program, ("redis-server", "valkey-server"))))
    if found := next((one for one in installed if _version(one) >= OLDEST), None):
        return found
    # Where the system's own package is too old, its package manager is no help.
    commands = (command for manager, command in _INSTALL.items() if not installed and shutil.which(manager))
    raise SdgqError(
        f"sdgq needs Redis or Valkey {OLDEST[0]}.{OLDEST[1]} or later, and none is on PATH. "
        f"Give one with --redis-url, or install it: {next(commands, _INSTALL_ANYWHERE)}"
    )


def _version(binary: str) -> tuple[int, int]:
    found = re.search(r"v=(\d+)\.(\d+)", subprocess.run([binary, "--version"], capture_output=True, text=True).stdout)
    return (int(found[1]), int(found[2])) if found else (0, 0)


def _private(folder: Path) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise InputError.at(folder, "belongs to another user. Set SDGQ_HOME to a folder of your own.")
    return folder


def _write_secret(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    path.write_text(text)
