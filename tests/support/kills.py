"""A real SIGKILL at a chosen step, where a step is any change to the files under a folder."""

import itertools
import multiprocessing
import os
import signal
import sys

_CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.chown", "shutil.rmtree"}


def kill_before(step, folder):
    steps, folder = itertools.count(1), os.path.realpath(folder)

    def watch(event, arguments):
        is_change = event in _CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if is_change and os.path.abspath(str(arguments[0])).startswith(folder) and next(steps) == step:  # noqa: PTH100
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


def was_killed(step, folder, function, *arguments):
    """Calls the function in a fork. False if it ended well before that step."""
    child = multiprocessing.get_context("fork").Process(
        target=lambda: kill_before(step, folder) or function(*arguments)
    )
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL)
    return bool(child.exitcode)
