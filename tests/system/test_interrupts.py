"""Ctrl-C while the command is still loading."""

import os

import pytest

# Python runs `sitecustomize` as it starts. This one presses Ctrl-C as a module is about to be imported.
PRESS = """
import os, signal, sys

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, of: event == "import" and of[0] == {module!r} and os.kill(os.getpid(), signal.SIGINT))
"""


@pytest.mark.parametrize("module", ["sdgq.errors", "click", "sdgq.output", "pydantic", "redis"])
def test_it_ends_with_130_and_no_traceback(sdgq, module):
    hook = sdgq.write("hook/sitecustomize.py", PRESS.format(module=module))
    path = os.pathsep.join(filter(None, (str(hook.parent), os.environ.get("PYTHONPATH"))))
    sdgq("status", code=130, env=os.environ | {"PYTHONPATH": path})
