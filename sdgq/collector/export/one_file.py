"""An output that is one plain file: the train split of a folder that is then thrown away."""

from dataclasses import replace
from pathlib import Path

from sdgq.collector.options import CollectOptions
from sdgq.errors import InputError

_FILE_TYPES = {".jsonl": "jsonl", ".json": "jsonl", ".csv": "csv", ".parquet": "parquet"}


def is_named(output: Path) -> bool:
    return output.suffix.lower() in _FILE_TYPES and not output.is_dir()


def options_for(output: Path, options: CollectOptions) -> CollectOptions:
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


def move_out(folder: Path, output: Path) -> None:
    [file] = (folder / "data").iterdir()
    if output.suffix.lower() == ".json":
        with file.open("rb") as lines, (file := folder / "array.json").open("wb") as array:
            array.writelines((b",\n" if number else b"[\n") + line.rstrip() for number, line in enumerate(lines))
            array.write(b"\n]\n")
    output.parent.mkdir(parents=True, exist_ok=True)
    file.replace(output)
