"""The cells of a user's table that were masked. They wait on this machine, not in Redis, to go back into the output."""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

from sdgq import paths
from sdgq.errors import SdgqError
from sdgq.files import replacing
from sdgq.records import JobInput, TableInput
from sdgq.run_state import Outcome, StoredRun


def line_for(unit: JobInput) -> bytes:
    return json.dumps(unit.originals).encode() + b"\n" if isinstance(unit, TableInput) and unit.is_masked else b""


def keep(run: str, lines: IO[bytes]) -> None:
    """`lines` has been written up to its position."""
    if not lines.tell():
        return
    lines.seek(0)
    _file(run).parent.mkdir(mode=0o700, exist_ok=True)
    draft = _file(run).with_suffix(f".{os.getpid()}")
    with draft.open("wb") as file:
        shutil.copyfileobj(lines, file)
    replacing.replace(draft, _file(run))


def forget(run: str) -> None:
    _file(run).unlink(missing_ok=True)


def put_back(run: StoredRun, or_leave_masked: bool) -> StoredRun:
    def unmasked(outcome: Outcome, lines: Iterator[bytes]) -> Outcome:
        if not (isinstance(unit := outcome.unit, TableInput) and unit.is_masked):
            return outcome
        if line := next(lines, None):
            rows = tuple(row | cells for row, cells in zip(unit.rows, json.loads(line), strict=True))
            return replace(outcome, unit=unit.model_copy(update={"rows": rows, "is_masked": False}))
        if not or_leave_masked:
            raise SdgqError(
                f"Run {run.progress.run} has masked cells, and only the machine that submitted it has what they "
                "held. Collect it there, or repeat its submit here first, or add --partial to keep the masks."
            )
        return outcome

    def outcomes() -> Iterator[Outcome]:
        lines = _lines(run.progress.run)
        return (unmasked(outcome, lines) for outcome in run.outcomes())

    return replace(run, outcomes=outcomes)


def _lines(run: str) -> Iterator[bytes]:
    if _file(run).exists():
        with _file(run).open("rb") as file:
            yield from file


def _file(run: str) -> Path:
    return paths.home() / "originals" / f"{run}.jsonl"
