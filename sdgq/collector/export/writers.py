"""Streams records into a Parquet, JSONL or CSV file."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sdgq.files.formulas import guarded
from sdgq.files.tables import to_arrow
from sdgq.records import Columns

_BATCH_ROWS, _BATCH_CHARACTERS = 2000, 16_000_000
_UNESCAPED = re.compile("[\x7f-\x9f\u2028\u2029]")
"""JSON lets these stand, but terminals obey some and readers split lines on others."""


def write(path: Path, records: Iterable[Columns], schema: pa.Schema) -> pa.Schema:
    """Returns the schema that the file has, which for CSV is flat."""
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".csv":
        _write_csv(path, records, schema.names)
        return pa.schema({_cell(field.name): _csv_type(field.type) for field in schema})
    if path.suffix == ".jsonl":
        write_jsonl(path, records)
    else:
        with pq.ParquetWriter(path, schema, compression="zstd") as writer:
            for batch in batches(records):
                writer.write_table(to_arrow(batch, schema))
    return schema


def write_jsonl(path: Path, records: Iterable[Columns]) -> int:
    """Returns how many there were. With none there is no file, since trainers fail on an empty one."""
    count = 0
    for batch in batches(records):
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.writelines(map(json_line, batch))
        count += len(batch)
    return count


def json_line(record: object) -> bytes:
    line = _UNESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(record, ensure_ascii=False))
    return line.encode(errors="replace") + b"\n"


def batches(records: Iterable[Columns]) -> Iterator[list[Columns]]:
    batch: list[Columns] = []
    size = 0
    for record in records:
        batch.append(record)
        size += _characters(record)
        if len(batch) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _characters(value: object) -> int:
    if isinstance(value, dict | list):
        return sum(map(_characters, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 8


def _write_csv(path: Path, records: Iterable[Columns], names: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, names))
        writer.writerows([_cell(record[name]) for name in names] for record in records)


def _cell(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return guarded(value) if isinstance(value, str) else value


def _csv_type(kind: pa.DataType) -> pa.DataType:
    plain = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)
    return kind if plain else pa.string()
