"""GCC 12 miscompiles llama.cpp's AMX kernels, and the process dies at its first batch. So a child tries them first."""

import logging
import signal
import subprocess
import sys
from pathlib import Path

import llama_cpp

from sdgq.teachers.llama.context import BatchChunk, Context, Layout
from sdgq.teachers.llama.locate import ModelFile
from sdgq.teachers.llama.measurements import instruction_sets, remembered
from sdgq.teachers.llama.model import Model

log = logging.getLogger(__name__)


def may_repack(file: ModelFile) -> bool:
    """Only repacked weights reach those kernels."""
    if "AMX_INT8 = 1" not in instruction_sets():
        return True
    if remembered(lambda: _exit_code_of_a_batch(file) != -signal.SIGILL, "amx", file.fingerprint()):
        return True
    log.warning(
        "This build of llama.cpp crashes on this CPU's AMX instructions, so the model runs without them, more slowly. "
        "To use them: CXXFLAGS=-fno-dse pip install --force-reinstall --no-deps --no-cache-dir llama-cpp-python==%s",
        llama_cpp.__version__,
    )
    return False


def _exit_code_of_a_batch(file: ModelFile) -> int:
    return subprocess.run([sys.executable, "-P", "-m", __name__, file.parts[0]], capture_output=True).returncode


if __name__ == "__main__":
    layout = Layout(concurrency=1, slots=1, context=256, cells=256, threads=1)
    Context(Model(Path(sys.argv[1])), layout).decode([BatchChunk(0, 0, range(32), True)])
