"""The folder that `sdgq train` writes. Its files are replaced as a dataset's are: all of them or none."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from sdgq.collector.export import folder
from sdgq.config.options import TrainOptions
from sdgq.errors import InputError, SdgqError
from sdgq.files import manifests
from sdgq.files.text import printable
from sdgq.records import Columns

FORMAT_VERSION = 1
_WORK = f"{folder.HIDDEN}/training"


def check(options: TrainOptions) -> None:
    """Raises now what would stop the model from being written after a long training."""
    output = options.output
    if output.is_file():
        raise InputError.at(output, "is a file. Give -o a new folder.")
    folder.check_writable(output, output)
    earlier = manifests.read(output)
    if (earlier and not manifests.is_of_a_model(earlier)) or output.resolve() == Path(options.base).resolve():
        raise InputError.at(output, "holds a dataset or the base. Give -o another folder.")
    if not options.overwrite and (problem := _in_the_way(earlier, options)):
        raise InputError.at(output, f"{problem}. Give -o another name, or add --overwrite to replace it.")


def _in_the_way(earlier: Columns | None, options: TrainOptions) -> str | None:
    if earlier is None:
        is_moving_in = (options.output / folder.READY).exists()
        return "has files that sdgq did not write" if folder.has_files(options.output) and not is_moving_in else None
    if earlier["format_version"] > FORMAT_VERSION:
        return "was written by a newer sdgq"
    if earlier["inputs"] != _inputs(options):
        return "was trained from other inputs: {base} on {dataset}".format(**earlier["inputs"])
    return None


def _inputs(options: TrainOptions) -> Columns:
    """Paths start at the output, so that they hold in a copy of the project."""

    def named(path: str | Path) -> str:
        return printable(
            os.path.relpath(Path(path).resolve(), options.output.resolve()) if Path(path).exists() else path
        )

    return {"dataset": named(options.source), "base": named(options.base)}


@contextmanager
def workspace(output: Path, key: str) -> Iterator[Path]:
    """Keeps the training that `key` stands for until the block ends well. An earlier, unfinished one is given up."""
    work = output / _WORK
    try:
        work.mkdir(parents=True, exist_ok=True)
        with FileLock(work.with_suffix(".lock"), timeout=0):
            for other in (other for other in work.iterdir() if other.name != key):
                shutil.rmtree(other)
            yield work / key
            shutil.rmtree(work)
    except Timeout:
        raise InputError.at(output, "is being written by another `sdgq train`. Wait, or choose another -o.") from None
    except OSError as error:
        raise SdgqError(f"Training stopped: {error}. Remove the cause, and repeat the command to go on.") from error


def trained_weights(output: Path, key: str) -> list[Path]:
    """Those that the same training left in the folder, if they are all there and unchanged."""
    earlier = manifests.read(output) or {}
    names = earlier["weights"] if earlier.get("training") == key else []
    is_whole = all(
        (output / name).is_file() and folder.sha256(output / name) == earlier["sha256"][name] for name in names
    )
    return [output / name for name in names] if is_whole else []


def write_manifest(draft: Path, options: TrainOptions, key: str, weights: list[Path]) -> None:
    own = {"format_version": FORMAT_VERSION, "generator": manifests.GENERATOR, "sdgq_version": version("sdgq")}
    made = {"holds": manifests.MODEL, "inputs": _inputs(options), "training": key}
    folder.write_manifest(draft, own | made | {"weights": [path.name for path in weights]})
