"""What is tested once for a build of llama.cpp on this machine, and then remembered."""

import json
from collections.abc import Callable
from pathlib import Path

import llama_cpp
from filelock import FileLock

from sdgq import paths
from sdgq.hashing import digest


def remembered(measure: Callable[[], bool], *key: object) -> bool:
    installed = Path(llama_cpp.__file__).stat().st_mtime  # Tells one build of a version from another.
    memo = paths.cache() / "tuning" / f"{digest(installed, instruction_sets(), *key)}.json"
    memo.parent.mkdir(exist_ok=True)
    with FileLock(memo.with_suffix(".lock")):
        if not (memo.exists() and memo.stat().st_size):
            memo.write_text(json.dumps(measure()))
        return bool(json.loads(memo.read_text()))


def instruction_sets() -> str:
    return str(llama_cpp.llama_print_system_info().decode())
