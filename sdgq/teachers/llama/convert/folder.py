"""Reading a Hugging Face model's folder."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from sdgq.errors import InputError

Config = dict[str, Any]
Tensors = Iterator[tuple[str, NDArray[Any]]]


def read_json(path: Path) -> Config:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError.at(path, f"cannot be read ({error}). Download the model again.") from error


def weights(folder: Path, starts: tuple[str, ...] = ("",)) -> Tensors:
    """Those whose names begin with one of `starts`."""
    for file in _shards(folder):
        yield from ((key, file.get_tensor(key)) for key in sorted(file.keys()) if key.startswith(starts))


def count_weights(folder: Path) -> int:
    return sum(math.prod(file.get_slice(key).get_shape()) for file in _shards(folder) for key in file.keys())  # noqa: SIM118


def _shards(folder: Path) -> Iterator[Any]:
    index = folder / "model.safetensors.index.json"
    names = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    paths = sorted({folder / name for name in names})
    if missing := [path.name for path in paths if not path.is_file()]:
        raise ValueError(f"it has no {missing[0]}")
    for path in paths:
        try:
            with safe_open(path, framework="numpy") as file:
                yield file
        except SafetensorError as error:
            raise InputError.at(path, f"cannot be read ({error}). Download the model again.") from error


def gguf_name(names: gguf.TensorNameMap, key: str) -> str:
    if name := names.get_name(key, try_suffixes=(".weight", ".bias")):
        return name
    raise ValueError(f"its tensor {key} is unknown")
