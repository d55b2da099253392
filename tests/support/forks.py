"""Commands that start at once, as forks of a process that has done their imports. For starting thousands."""

import contextlib
import multiprocessing
import os
import signal
import sys

from sdgq.cli import main
from tests.support.kills import kill_before

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.warm"])


class Fork:
    """`killed_at` is a step and a folder, as for `kill_before`."""

    def __init__(self, sdgq, *arguments, env=None, killed_at=None):
        self.log = sdgq.write(f"process-{len(sdgq.started)}.log", "")
        given = (list(map(str, arguments)), sdgq.folder, dict(env or os.environ), self.log, killed_at)
        self._process = _FORKS.Process(target=_command, args=given)
        self._process.start()
        self.pid, self.returncode = self._process.pid, None
        sdgq.started.append(self)

    def poll(self):
        if self.returncode is None and self._process.exitcode is not None:
            self.returncode = self._process.exitcode
            self._process.close()
        return self.returncode

    def wait(self):
        if self.poll() is None:
            self._process.join()
        return self.poll()

    def send_signal(self, number):
        """From any thread, so it does not poll: the exit code can be read only once."""
        if self.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        if self.poll() is None:
            self.send_signal(signal.SIGKILL)
        self.wait()


def _command(arguments, folder, env, log, killed_at):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    with log.open("a") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    if killed_at:
        kill_before(*killed_at)
    main(arguments)
