"""Looks for a text in every file of an output folder, whatever its type."""

import gzip
import json

import pyarrow.parquet as pq


def text_of(path):
    if path.suffix == ".parquet":
        return json.dumps(pq.read_table(path).to_pylist(), ensure_ascii=False)
    content = path.read_bytes()
    return (gzip.decompress(content) if path.suffix == ".gz" else content).decode(errors="replace")


def files_with(text, folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return [str(path.relative_to(folder)) for path in paths if text in text_of(path)]
