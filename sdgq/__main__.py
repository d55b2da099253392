"""The `sdgq` command. It takes over Ctrl-C before it imports anything that is slow to load."""

import os
import signal

INTERRUPTED = 130


def main() -> None:
    # Nothing has begun, so there is nothing to unwind. A command sets its own handler as it starts.
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    from sdgq import cli

    cli.main(prog_name="sdgq")


if __name__ == "__main__":
    main()
