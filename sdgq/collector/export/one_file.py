"""An output that is one plain file: the train split of a folder that is then thrown away."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import psutil

from sdgq import paths
from sdgq.collector import origin
from sdgq.collector.export import folder
from sdgq.collector.export.files import Configuration
from sdgq.collector.origin import Origin
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError
from sdgq.files import replacing
from sdgq.files.tables import open_table
from sdgq.hashing import digest

_FILE_TYPES = {".jsonl": "jsonl", ".json": "jsonl", ".csv": "csv", ".parquet": "parquet"}


def is_named(output: Path) -> bool:
    return output.suffix.lower() in _FILE_TYPES and not output.is_dir()


def options_for(options: DatasetOptions) -> DatasetOptions:
    output = options.output
    file_type = _FILE_TYPES[output.suffix.lower()]
    needs_folder = {
        "--test-size": options.test_size,
        "--push-to-hub": options.push_to_hub,
        f"--format {options.format}": options.format in ("instructlab", "mlx"),
    }
    for flag in filter(needs_folder.get, needs_folder):
        raise InputError.at(output, f"is one file, and {flag} needs several. Give -o a folder.")
    if options.file_type not in (None, file_type) or (options.format == "openai" and file_type != "jsonl"):
        raise InputError.at(output, f"would be written as {options.extension}. End its name in .{options.extension}.")
    return replace(options, file_type=file_type)


def made_from(output: Path) -> Origin | None:
    """None if there is nothing to lose. Raises for a file that is the user's, or that the user has changed."""
    if not output.exists() or (output.is_file() and not output.stat().st_size):
        return None
    if output.is_file() and (found := origin.load(_memo(output, output), output.resolve())):
        return found
    remedy = "Give -o another name, or add --overwrite to replace it."
    raise InputError.at(output, f"is a file that sdgq did not write, or that was changed since. {remedy}")


def count_rows(output: Path) -> int:
    return sum(1 for _ in open_table(str(output)).rows()) if output.is_file() and output.stat().st_size else 0


def _memo(output: Path, content: Path) -> Path:
    """The file has no room for where it came from, so that is kept here, under its name and content."""
    return paths.home() / "outputs" / digest(output.resolve().name, folder.sha256(content))


@contextmanager
def scratch_beside(output: Path) -> Iterator[Path]:
    prefix = f".{digest(output.name, length=8)}.sdgq-"
    scratch = folder.nearest(output.parent) / f"{prefix}{os.getpid()}"
    with folder.explained(output):
        for other in scratch.parent.glob(glob.escape(prefix) + "*"):
            pid = other.name.removeprefix(prefix)
            if pid.isdigit() and (other == scratch or not psutil.pid_exists(int(pid))):
                shutil.rmtree(other, ignore_errors=True)
        try:
            scratch.mkdir(mode=0o700)
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def move_out(draft: Path, configurations: list[Configuration], output: Path, made: Origin) -> None:
    if others := [one.name for one in configurations[1:] if one.name != "text"]:
        raise InputError.at(output, f"is one file, and the {others[0]} rows need another. Give -o a folder.")
    file = draft / configurations[0].files["train"]
    if output.suffix.lower() == ".json":
        with file.open("rb") as lines, (file := file.with_name("array.json")).open("wb") as array:
            array.writelines((b",\n" if number else b"[\n") + line.rstrip() for number, line in enumerate(lines))
            array.write(b"\n]\n")
    memo, final = _memo(output, file), output.resolve()
    memo.parent.mkdir(exist_ok=True)
    made.save(note := memo.with_suffix(f".{os.getpid()}"), final)
    replacing.replace(note, memo)
    final.parent.mkdir(parents=True, exist_ok=True)
    replacing.replace(file, final)
