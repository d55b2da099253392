"""The runs behind an output folder, kept inside it so that it can be remixed and refreshed without Redis."""

import gzip
import json
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from sdgq.collector.export.folder import HIDDEN, check_readable
from sdgq.errors import InputError
from sdgq.records import Attempt, JobInput, JobResult, Record, RunSpec
from sdgq.run_state import Missing, Outcome, Progress, StoredRun


def _split_text(stored: Any) -> Any:
    """Format 1 has `failed: <cause>`."""
    return stored.split(": ", 1) if isinstance(stored, str) else stored


class _Line(Record):
    unit: JobInput
    results: tuple[JobResult, ...] = ()
    missing: tuple[Annotated[Missing, BeforeValidator(_split_text)], ...] = ()
    attempts: tuple[Attempt, ...] = ()


class _Index(Record):
    runs: list[tuple[RunSpec, Progress]]
    removed: list[str]
    """Ids of the rows that were excluded or decontaminated. A remix leaves them out too."""
    paraphrases: list[str] = []  # noqa: RUF012 (pydantic copies defaults)
    """So that a remix needs no embedding model."""


def recorded(run: StoredRun, output: Path, number: int) -> Generator[Outcome, None, None]:
    """The run's outcomes, each saved as it passes."""
    (output / HIDDEN).mkdir(exist_ok=True)
    with gzip.GzipFile(_path(output, number), "wb", compresslevel=1, mtime=0) as file:
        for outcome in run.outcomes():
            attempts = tuple(one._replace(asked=()) for one in outcome.attempts)  # Those may quote what is excluded.
            line = _Line(unit=outcome.unit, results=outcome.results, missing=outcome.missing, attempts=attempts)
            file.write(line.model_dump_json(exclude_defaults=True).encode() + b"\n")
            yield outcome


def write_index(output: Path, runs: list[StoredRun], removed: set[str], paraphrases: set[str]) -> None:
    index = _Index(
        runs=[(run.spec, run.progress) for run in runs], removed=sorted(removed), paraphrases=sorted(paraphrases)
    )
    (output / HIDDEN / "index.json").write_bytes(index.model_dump_json().encode())


def read(output: Path) -> tuple[list[StoredRun], list[str], list[str]]:
    """The folder's runs, and the ids of the rows that were removed from them, and of their paraphrases."""
    check_readable(output, "Name an earlier output, or a run.")
    try:
        index = _Index.model_validate(json.loads((output / HIDDEN / "index.json").read_bytes()))
    except (OSError, ValueError) as error:
        raise _damaged(output) from error
    runs = [_stored_run(output, number, *run) for number, run in enumerate(index.runs)]
    return runs, index.removed, index.paraphrases


def progress_in(output: Path) -> list[Progress]:
    """That of each of its runs. Empty where there is no folder that can be read."""
    try:
        return [run.progress for run in read(output)[0]]
    except InputError:
        return []


def _stored_run(output: Path, number: int, spec: RunSpec, progress: Progress) -> StoredRun:
    def outcomes() -> Iterator[Outcome]:
        try:
            with gzip.open(_path(output, number)) as file:
                for line in map(_Line.model_validate_json, file):
                    yield Outcome(line.unit, line.results, line.missing, line.attempts)
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise _damaged(output) from error

    # Format 1 has no field for it.
    outside = spec.outside or (spec.pipeline == "outside" and not spec.pipelines)
    return StoredRun(spec.model_copy(update={"outside": outside}), progress, outcomes)


def _path(output: Path, number: int) -> Path:
    return output / HIDDEN / f"run-{number}.gz"


def _damaged(output: Path) -> InputError:
    return InputError.at(
        output / HIDDEN, "is missing or damaged. Copy the whole output folder, or collect its runs again."
    )
