"""The Arrow types of a configuration's columns: as stated where they are, and otherwise found from the values."""

import base64
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa

from sdgq.collector.export.writers import batches
from sdgq.records import Columns

KeyPath = tuple[str | None, ...]
"""The keys that lead to a value, with None for an item of a list."""


class Schema:
    def __init__(self, records: Iterable[Columns], stated: pa.Schema) -> None:
        found: dict[str, pa.DataType | None] = {}
        shapes: dict[str, _Shapes] = defaultdict(_Shapes)
        for batch in batches(records):
            for name in dict.fromkeys(name for record in batch for name in record):
                if name in stated.names:
                    found[name] = stated.field(name).type
                    continue
                values = [record.get(name) for record in batch]
                for value in values:
                    shapes[name].add(value)
                if (so_far := found.get(name, pa.null())) is not None:
                    found[name] = _widened(so_far, values)
        for name, seen in shapes.items():
            found[name] = pa.json_() if seen.keys_differ else None if seen.flags_meet_numbers else found[name]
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


class _Shapes:
    """What Arrow would hide in a column's values: it pads objects with each other's keys, and reads true as 1.0."""

    def __init__(self) -> None:
        self._keys: dict[KeyPath, frozenset[str]] = {}
        self._types: dict[KeyPath, set[type]] = defaultdict(set)
        self._is_ragged = False

    def add(self, value: object, path: KeyPath = ()) -> None:
        if isinstance(value, dict):
            self._is_ragged |= self._keys.setdefault(path, frozenset(value)) != value.keys()
            for key in () if self._is_ragged else value:
                self.add(value[key], (*path, key))
        elif isinstance(value, list):
            for item in value:
                self.add(item, (*path, None))
        elif value is not None:
            self._types[path].add(type(value))

    @property
    def keys_differ(self) -> bool:
        """In a column that has only objects and lists."""
        return self._is_ragged and not self._types[()]

    @property
    def flags_meet_numbers(self) -> bool:
        return any(bool in types and len(types) > 1 for types in self._types.values())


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
