"""A caller's rows, written to a file, so that they are read as any dataset is."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from sdgq.errors import InputError

_KINDS = "Give a file's path, a list of dicts, a DataFrame or a `datasets.Dataset`."


@contextmanager
def as_file(dataset: Any) -> Iterator[Any]:
    if dataset is None or isinstance(dataset, str | PathLike):
        yield dataset
        return
    with tempfile.TemporaryDirectory() as folder:
        try:
            path = _write(dataset, Path(folder))
        except (TypeError, ValueError) as error:
            raise InputError(f"The dataset cannot be stored: {error}. {_KINDS}") from error
        yield path


def _write(dataset: Any, folder: Path) -> Path:
    import datasets
    import pandas

    if isinstance(dataset, datasets.DatasetDict):
        raise TypeError(f"it has the splits {', '.join(map(str, dataset))}, and one is needed")
    if isinstance(dataset, pandas.DataFrame):
        # An index with a name is a column, and one without only counts the rows.
        dataset = datasets.Dataset.from_pandas(dataset.rename(columns=str), preserve_index=any(dataset.index.names))
    if isinstance(dataset, datasets.Dataset):
        dataset.to_parquet(path := folder / "rows.parquet")
        return path
    if isinstance(dataset, Mapping) or not isinstance(dataset, Iterable):
        raise TypeError(f"it is a {type(dataset).__name__}")
    with (path := folder / "rows.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, default=_plain) + "\n" for row in dataset)
    return path


def _plain(value: Any) -> Any:
    """NumPy's values, dates, and whatever else JSON lacks."""
    return next((getattr(value, name)() for name in ("tolist", "isoformat") if hasattr(value, name)), str(value))
