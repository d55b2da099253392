"""What is measured once for a build of llama.cpp on this machine, and then remembered."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import llama_cpp
from filelock import FileLock

from sdgq import paths
from sdgq.hashing import digest

T = TypeVar("T", bool, float)


def remembered(measure: Callable[[], T], *key: object) -> T:
    installed = Path(llama_cpp.__file__).stat().st_mtime  # Tells one build of a version from another.
    memo = paths.cache() / "tuning" / f"{digest(installed, instruction_sets(), *key)}.json"
    memo.parent.mkdir(exist_ok=True)
    # One lock for all, since workers that measured side by side would measure each other.
    with FileLock(memo.parent / "lock"):
        if not (memo.exists() and memo.stat().st_size):
            memo.write_text(json.dumps(measure()))
        result: T = json.loads(memo.read_text())
        return result


def instruction_sets() -> str:
    return str(llama_cpp.llama_print_system_info().decode())
