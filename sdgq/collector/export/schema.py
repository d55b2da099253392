"""The Arrow types of a configuration's columns: as stated where they are, and otherwise found from the values."""

import base64
import json
from collections.abc import Iterable, Iterator

import pyarrow as pa

from sdgq.collector.export.writers import batches
from sdgq.records import Columns


class Schema:
    def __init__(self, records: Iterable[Columns], stated: pa.Schema) -> None:
        found: dict[str, pa.DataType | None] = {}
        for batch in batches(records):
            for name in dict.fromkeys(name for record in batch for name in record):
                if name in stated.names:
                    found[name] = stated.field(name).type
                elif (so_far := found.get(name, pa.null())) is not None:
                    found[name] = _widened(so_far, [record.get(name) for record in batch])
        self.mixed = sorted(name for name, kind in found.items() if kind is None or _has_empty_struct(kind))
        """Columns that no one type fits. Their values become JSON text."""
        # The metadata holds what `datasets` adds to Arrow's types, such as the names of class labels.
        self.arrow = pa.schema(found | dict.fromkeys(self.mixed, pa.string()), stated.metadata)

    def fitted(self, records: Iterable[Columns]) -> Iterator[Columns]:
        names = self.arrow.names
        for record in records:
            for name in self.mixed:
                if not isinstance(record.get(name), str | None):
                    record[name] = json.dumps(record[name], ensure_ascii=False)
            yield {name: record.get(name) for name in names}


def users_schema(serialized: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(serialized))) if serialized else pa.schema({})


def own_schema(score_names: Iterable[str], turn: dict[str, bool], has_tools: bool) -> pa.Schema:
    """The types of those of sdgq's columns whose first values may not show them. `turn` says which keys are text."""
    # Tools and their calls differ in shape from row to row. As structs, each would gain the others' keys.
    keys = {key: pa.string() if is_text else pa.json_() for key, is_text in turn.items()}
    scores = dict.fromkeys(sorted(score_names), pa.float64())
    types = {"evidence_start": pa.int64(), "evidence_end": pa.int64()} | ({"tools": pa.json_()} if has_tools else {})
    types |= {"messages": pa.list_(pa.struct(keys))} if keys else {}
    return pa.schema(types | {"scores": pa.struct(scores) if scores else pa.null()})


def _widened(kind: pa.DataType, values: list[object]) -> pa.DataType | None:
    try:
        schemas = [pa.schema({"value": one}) for one in (kind, pa.array(values).type)]
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except (pa.ArrowException, OverflowError):
        return None


def _has_empty_struct(kind: pa.DataType) -> bool:
    """Parquet cannot hold one."""
    return kind == pa.struct([]) or any(_has_empty_struct(kind.field(i).type) for i in range(kind.num_fields))
