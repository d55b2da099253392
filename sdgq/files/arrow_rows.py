"""Datasets that state their types: Parquet, a saved `datasets` folder, and the Hub."""

import base64
import glob
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sdgq.errors import InputError
from sdgq.files.arrow_values import json_safe
from sdgq.records import Columns

if TYPE_CHECKING:
    import pyarrow as pa

log = logging.getLogger(__name__)

_BATCH_ROWS = 256


@dataclass(frozen=True)
class ArrowRows:
    name: object
    schema: "pa.Schema"
    batches: Callable[[], Iterable["pa.Table | pa.RecordBatch"]]

    def rows(self) -> Iterator[Columns]:
        names = self.schema.names
        with _reading(self.name, "Check that it is complete, and try again."):
            for batch in self.batches():
                for row in batch.to_pylist():
                    yield {name: json_safe(row.get(name)) for name in names}

    def serialized_schema(self) -> str:
        return base64.b64encode(self.schema.serialize().to_pybytes()).decode()


def from_parquet(paths: list[Path]) -> ArrowRows:
    """Files may differ in their columns, and in a column that one of them has only nulls in."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def batches() -> Iterator["pa.Table"]:
        for path in paths:
            with path.open("rb") as raw, pq.ParquetFile(raw, buffer_size=2**20, pre_buffer=False) as file:
                for batch in file.iter_batches(_BATCH_ROWS):
                    yield pa.concat_tables([schema.empty_table(), pa.table(batch)], promote_options="permissive")

    schemas = []
    for path in paths:
        with _reading(path, "Write the Parquet file again."), path.open("rb") as raw:
            schemas.append(pq.read_schema(raw))
    with _reading(paths[0].parent, "Give its files the same types, or name one of them."):
        schema = pa.unify_schemas(schemas, promote_options="permissive")
    # What `datasets` noted of the first file's types no longer holds if they have changed.
    return ArrowRows(paths[0], schema if schema == schemas[0] else schema.remove_metadata(), batches)


def _train_files(folder: Path) -> list[Path]:
    """The Parquet files of the folder's training split, as `datasets` would find it."""
    from datasets.data_files import get_data_patterns

    if not any(folder.rglob("*.parquet")):
        raise InputError.at(folder, "holds no saved dataset and no Parquet files. Name one file in it.")
    with _reading(folder, "Name one file in it."):
        patterns = get_data_patterns(glob.escape(str(folder.resolve())))
    splits = {}
    for split, own in patterns.items():
        found = {path for pattern in own for path in folder.glob(f"{pattern}/*" if pattern.endswith("**") else pattern)}
        if files := sorted(path for path in found if path.suffix == ".parquet" and path.is_file()):
            # Deeper ones are of other configurations, which have other rows.
            splits[str(split)] = [path for path in files if path.parent == folder] or files
    return list(_one_split(splits, folder, "Name the file of one."))


def from_folder(path: Path) -> ArrowRows:
    """What `save_to_disk` wrote, or a folder of Parquet shards such as sdgq's own output."""
    if not any((path / marker).is_file() for marker in ("state.json", "dataset_dict.json")):
        return from_parquet(_train_files(path))
    import datasets

    with _reading(path, "Write it again with `save_to_disk`."):
        dataset = _one_split(datasets.load_from_disk(str(path)), path, "Name the folder of one.")
    return ArrowRows(path, dataset.features.arrow_schema, lambda: dataset.with_format("arrow").iter(_BATCH_ROWS))


def from_hub(name: str) -> ArrowRows:
    """`org/name`, `org/name:split` or `org/name:config:split`."""
    import datasets

    repo, *choices = name.split(":")
    split = choices.pop() if choices else None
    remedy = "It is no local file either. Check the id, as org/name[:config][:split], and your `hf auth login`."
    with _reading(name, remedy):
        loaded = datasets.load_dataset(repo, *choices, split=split, streaming=True)
        dataset = _one_split(loaded, name, f"Choose one, as {repo}:SPLIT.").with_format("arrow")
        # A dataset of CSV or JSON files has no stated features until its first rows are read.
        schema = dataset.features.arrow_schema if dataset.features else next(dataset.iter(_BATCH_ROWS)).schema
    return ArrowRows(name, schema, lambda: dataset.iter(_BATCH_ROWS))


def _one_split(loaded: Any, name: object, remedy: str) -> Any:
    if not isinstance(loaded, dict):
        return loaded
    if "train" in loaded and len(loaded) > 1:
        log.warning("%s has the splits %s. Only train is used.", name, ", ".join(loaded))
    if "train" in loaded or len(loaded) == 1:
        return loaded["train"] if "train" in loaded else next(iter(loaded.values()))
    raise InputError.at(name, f"has the splits {', '.join(loaded)}, and none is train. {remedy}")


@contextmanager
def _reading(name: object, remedy: str) -> Iterator[None]:
    """Arrow, `datasets` and the HTTP client have no common base class for their errors."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
        raise InputError.at(name, f"cannot be read as a dataset: {cause}. {remedy}") from error
