"""Writes the chosen rows, and all that goes with them, into a folder."""

import json
from hashlib import file_digest
from pathlib import Path

import pyarrow as pa

from sdgq.collector.export import card, instructlab, mcq, writers
from sdgq.collector.export.dataset_rows import DatasetRows
from sdgq.collector.export.folder import files_in
from sdgq.collector.export.formats import Formatter
from sdgq.collector.options import CollectOptions
from sdgq.collector.pool import Entry, Pool
from sdgq.hashing import digest
from sdgq.records import Columns


def data_file(split: str, options: CollectOptions) -> str:
    return f"data/{split}-00000-of-00001.{options.extension}"


def write_table(draft: Path, pool: Pool, entries: list[Entry], options: CollectOptions) -> tuple[pa.Schema, list[str]]:
    """For a `--dataset` run. Returns the files' schema, and warnings."""
    table = DatasetRows(pool, entries)
    for split, members in _splits(entries).items():
        if members:
            schema = writers.write(draft / data_file(split, options), table.records(members), table.schema)
    mixed = sorted(table.mixed)
    return schema, [f"No one type fits the column `{name}`, so it was written as text." for name in mixed]


def write_pairs(draft: Path, output: Path, pool: Pool, entries: list[Entry], options: CollectOptions) -> pa.Schema:
    splits = {name: Formatter(pool, members, options.system_prompt) for name, members in _splits(entries).items()}
    for name, split in splits.items():
        if split.entries:
            path = draft / data_file(name, options)
            schema = writers.write(path, split.records(options.format), split.schema(options.format))
    tasks = "mcq"
    if options.format == "instructlab":
        instructlab.write(draft, splits["train"], splits["test"])
        tasks = instructlab.NODES
    mcq.write(draft / tasks, output / tasks, pool, entries)
    return schema


def write_papers(draft: Path, title: str, manifest: Columns, schema: pa.Schema, page: str) -> None:
    checksum = digest(*map(_sha256, sorted((draft / "data").iterdir())))
    (draft / "README.md").write_text(card.render(title, manifest, schema, checksum), encoding="utf-8")
    (draft / "report.html").write_text(page, encoding="utf-8")
    listed = manifest | {"files": [*files_in(draft), "manifest.json"]}
    (draft / "manifest.json").write_text(json.dumps(listed, indent=2) + "\n", encoding="utf-8")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _splits(entries: list[Entry]) -> dict[str, list[Entry]]:
    return {"train": [one for one in entries if not one.test], "test": [one for one in entries if one.test]}
