"""Several worker processes on one machine. One that crashes is started again, later each time."""

import contextlib
import json
import logging
import subprocess
import sys
import threading
import time

from sdgq.errors import SdgqError
from sdgq.worker.settings import Settings

log = logging.getLogger(__name__)

CRASHED = 70
FATAL_MARK = "sdgq-fatal: "
EVENT_MARK = "sdgq-event: "
_LONGEST_PAUSE = 60.0
_MOST_QUICK_CRASHES = 10


class Supervisor:
    def __init__(self, url: str, settings: Settings, count: int, first_pause: float = 0.5) -> None:
        self.processes: dict[int, subprocess.Popen[bytes]] = {}
        self._orders = json.dumps({"url": url, "settings": settings.model_dump()}).encode() + b"\n"
        self._first_pause = first_pause
        self._ending = threading.Event()
        self._lock = threading.Lock()
        self._failure: SdgqError | None = None
        # Not `Thread.join`: after a Ctrl-C in it, Python 3.11 takes the thread for ended.
        self._ended = [threading.Event() for _ in range(count)]
        for number in range(count):
            threading.Thread(target=self._keep, args=(number,), daemon=True).start()

    def check(self) -> None:
        """Raise the reason that made a worker stop for good, if one has."""
        if self._failure:
            raise self._failure

    def has_ended(self) -> bool:
        return all(ended.is_set() for ended in self._ended)

    def join(self) -> None:
        for ended in self._ended:
            ended.wait()
        self.check()

    def drain(self) -> None:
        self._tell(close=False)

    def stop(self) -> None:
        self._tell(close=True)

    def close(self) -> None:
        self.stop()
        for number, ended in enumerate(self._ended):
            if not ended.wait(20):
                self.processes[number].kill()

    def _tell(self, close: bool) -> None:
        with self._lock:
            self._ending.set()
            for process in self.processes.values():
                assert process.stdin is not None
                with contextlib.suppress(OSError, ValueError):  # It has ended already.
                    process.stdin.close() if close else process.stdin.write(b"\n")

    def _keep(self, number: int) -> None:
        try:
            self._restart_while_it_crashes(number)
        finally:
            self._ended[number].set()

    def _restart_while_it_crashes(self, number: int) -> None:
        crashes = 0
        while True:
            started = time.monotonic()
            code, events = self._run(number)
            if code == 0 or self._ending.is_set():
                return
            if "ended" in events or time.monotonic() - started > _LONGEST_PAUSE:
                crashes = 0
            # A job that runs alone is to blame, and it fails once it has done this often enough.
            is_jobs_fault = events[-1:] == ["alone"]
            crashes += not is_jobs_fault
            if crashes > _MOST_QUICK_CRASHES:
                self._failure = SdgqError(f"A worker crashed {crashes} times in a row. Its messages are above.")
                return
            pause = min(_LONGEST_PAUSE, self._first_pause * (1 if is_jobs_fault else 2 ** (crashes - 1)))
            log.warning("Worker %d crashed (exit code %d). It starts again in %g s.", number + 1, code, pause)
            if self._ending.wait(pause):
                return

    def _run(self, number: int) -> tuple[int, list[str]]:
        """Its exit code, and the kinds of event that it told of, the latest last."""
        events: list[str] = []
        with self._lock:
            if self._ending.is_set():
                return 0, events
            # In a session of its own, so that a Ctrl-C reaches it once, through the supervisor.
            process = self.processes[number] = subprocess.Popen(
                [sys.executable, "-P", "-m", "sdgq.worker"],
                stdin=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
            assert process.stdin is not None and process.stderr is not None
            process.stdin.write(self._orders)
        with process:
            for raw in process.stderr:
                line = raw.decode(errors="replace").rstrip()
                if line.startswith(EVENT_MARK):
                    event = line.removeprefix(EVENT_MARK)
                    events = [*(one for one in events if one != event), event]
                else:
                    self._relay(line)
        return process.returncode, events

    def _relay(self, line: str) -> None:
        if not line.startswith(FATAL_MARK):
            log.info("%s", line)
            return
        # No restart mends a bad key or a broken model, and the other workers have the same one.
        self._failure = SdgqError(json.loads(line.removeprefix(FATAL_MARK)))
        self.stop()
