"""A run's keys, and the Lua script whose atomic steps change them."""

import json
import zlib
from importlib.resources import files
from typing import Any, TypeVar

from pydantic import TypeAdapter
from redis import Redis
from redis.commands.core import Script

from sdgq.broker import rq
from sdgq.records import JobInput, Record

R = TypeVar("R", bound=Record)

RUNS = "sdgq:runs"
"""Every run, scored by when it was last submitted or worked on."""
ACTIVE = "sdgq:active"
"""The runs that may still need a worker."""
JOBS_A_STEP = 1000
"""Redis does nothing else while a script runs, and this many jobs take it some milliseconds."""
RUN_KEYS = (
    *("units", "images", "tasks", "results", "tally", "lanes", "pins", "models", "untried"),
    *("leases", "owners", "crashes", "errors", "failures", "checkpoints", "efforts"),
)

_JOB_INPUT: TypeAdapter[JobInput] = TypeAdapter(JobInput)
_FILES = ("prelude", "rq", "jobs", "runs", "main")
"""Each uses what those before it define."""
_SOURCE = b"".join((files("sdgq.broker") / "lua" / f"{name}.lua").read_bytes() for name in _FILES)
_SCRIPT = Script(Redis(), _SOURCE)
"""Made once, since that hashes its source. Each call names its own client."""


def key(run: str, name: str = "") -> str:
    return f"sdgq:run:{run}:{name}" if name else f"sdgq:run:{run}"


def step(redis: Redis, run: str, function: str, /, *blobs: bytes, **arguments: object) -> Any:
    """Call Lua's `steps.<function>(arguments, *blobs)` on one run."""
    named = json.dumps(arguments, ensure_ascii=False)
    return _SCRIPT(args=[function, run, rq.timestamp(), named, *blobs], client=redis)


def pack(record: Record) -> bytes:
    return zlib.compress(record.model_dump_json(exclude_defaults=True).encode(), level=1)


def unpack_input(stored: bytes) -> JobInput:
    return _JOB_INPUT.validate_json(zlib.decompress(stored))


def unpack(kind: type[R], stored: bytes) -> R:
    return kind.model_validate_json(zlib.decompress(stored))
