"""The output of a `--dataset` run: the user's columns with their types, `input_row`, then the pipeline's."""

import base64
import json
from collections.abc import Iterator

import pyarrow as pa

from sdgq.collector.export.writers import batches
from sdgq.collector.pool import Entry, Pool
from sdgq.records import Columns


class DatasetRows:
    def __init__(self, pool: Pool, entries: list[Entry]) -> None:
        self.pool = pool
        spec = entries[0].place.run.spec
        stated = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(spec.arrow_schema))) if spec.arrow_schema else None
        types = {field.name: field.type for field in stated or ()}
        inferred = self._infer(entries, set(types))
        self.mixed = {name for name, kind in inferred.items() if kind is None}
        """Columns that no one type fits. Their values become JSON text."""
        types |= {name: pa.string() if kind is None else kind for name, kind in inferred.items()}
        self.number = "input_row"
        while self.number in types:
            self.number = f"sdgq_{self.number}"
        own = {name: types.pop(name, pa.null()) for name in spec.columns}
        # The metadata holds what `datasets` adds to Arrow's types, such as the names of class labels.
        self.schema = pa.schema({**own, self.number: pa.int64(), **types}, stated.metadata if stated else None)

    def records(self, entries: list[Entry]) -> Iterator[Columns]:
        names = self.schema.names
        for _, row in self.pool.rows(entries):
            values = {**row.columns, self.number: row.input_row}
            for name in self.mixed:
                if not isinstance(values.get(name), str | None):
                    values[name] = json.dumps(values[name], ensure_ascii=False)
            yield {name: values.get(name) for name in names}

    def _infer(self, entries: list[Entry], known: set[str]) -> dict[str, pa.DataType | None]:
        types: dict[str, pa.DataType | None] = {}
        for batch in batches(row.columns for _, row in self.pool.rows(entries)):
            for name in dict.fromkeys(name for columns in batch for name in columns if name not in known):
                if (so_far := types.get(name, pa.null())) is not None:
                    types[name] = _widened(so_far, [columns.get(name) for columns in batch])
        return {name: None if kind is None or _has_empty_struct(kind) else kind for name, kind in types.items()}


def _widened(kind: pa.DataType, values: list[object]) -> pa.DataType | None:
    try:
        schemas = [pa.schema({"value": one}) for one in (kind, pa.array(values).type)]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except (pa.ArrowException, OverflowError):
        return None


def _has_empty_struct(kind: pa.DataType) -> bool:
    """Parquet cannot hold one."""
    return kind == pa.struct([]) or any(_has_empty_struct(kind.field(i).type) for i in range(kind.num_fields))
