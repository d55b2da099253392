"""A supervised worker. Its orders come on stdin, which keeps Redis's password out of the process list."""

import asyncio
import json
import logging
import os
import sys
import threading

from sdgq.broker.connection import client
from sdgq.errors import SdgqError
from sdgq.output import log_to_stderr, safe
from sdgq.worker.daemon import Worker
from sdgq.worker.process import work
from sdgq.worker.settings import Settings
from sdgq.worker.supervisor import CRASHED, EVENT_MARK, FATAL_MARK


def main() -> int:
    log_to_stderr()
    # Unbuffered, so that no later order is read along with this one.
    orders = json.loads(os.fdopen(0, "rb", buffering=0, closefd=False).readline())
    orders_for = _Orders()
    try:
        asyncio.run(work(client(orders["url"]), Settings(**orders["settings"]), orders_for.attach))
    except SdgqError as error:
        print(FATAL_MARK + json.dumps(safe(str(error))), file=sys.stderr)
        return error.exit_code
    except Exception:
        logging.getLogger("sdgq").exception("A worker met an error that is a bug.")
        return CRASHED
    return 0


class _Orders:
    """A line on stdin means drain. Its end means stop, and also comes when the supervisor dies."""

    def __init__(self) -> None:
        self._running: tuple[asyncio.AbstractEventLoop, Worker] | None = None
        threading.Thread(target=self._follow, daemon=True).start()

    def attach(self, worker: Worker) -> None:
        self._running = asyncio.get_running_loop(), worker
        worker.on_event = lambda event: print(EVENT_MARK + event, file=sys.stderr, flush=True)

    def _follow(self) -> None:
        while True:
            order = os.read(0, 1)
            if self._running is None:
                os._exit(0)  # Still loading the model, with no job to hand back.
            loop, worker = self._running
            if not loop.is_closed():
                loop.call_soon_threadsafe(worker.drain if order else worker.stop)
            if not order:
                return


if __name__ == "__main__":
    sys.exit(main())
