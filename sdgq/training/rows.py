"""The training split of an output folder: its chat, text and preference rows."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from sdgq.collector.export import folder
from sdgq.errors import InputError
from sdgq.files.arrow_values import decoded
from sdgq.files.tables import open_table
from sdgq.records import Columns

log = logging.getLogger(__name__)

_PREFERENCE = ("prompt", "chosen", "rejected")
_NESTED = ("messages", "tools", *_PREFERENCE)
"""A CSV file has these as JSON."""


@dataclass
class TrainingRows:
    manifest: Columns
    checksum: str
    chats: list[Columns] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    preferences: list[Columns] = field(default_factory=list)

    @property
    def system_prompt(self) -> str | None:
        return self.manifest["options"].get("system_prompt") or None

    def conversations(self) -> list[Columns]:
        """A preference row's chosen answer is taught too: DPO ranks answers, and teaches no fact."""
        return self.chats + [row | {"messages": row["prompt"] + row["chosen"]} for row in self.preferences]


def read(source: Path) -> TrainingRows:
    remedy = (
        "Give the folder that `sdgq run` or `sdgq collect` wrote. For other rows, collect a recipe that names them."
    )
    folder.check_readable(source, remedy)
    manifest = folder.read_manifest(source) or {}
    if (format := manifest["options"]["format"]) in ("alpaca", "sharegpt"):
        raise InputError.at(source, f"has {format} rows. Make a copy to train on: sdgq collect {source} -o COPY")
    names = sorted(name for name in manifest["files"] if name == "train.jsonl" or Path(name).match("*/train-*"))
    for name in (name for name in names if not (source / name).is_file()):
        raise InputError.at(source / name, f"is missing. Write it again: sdgq collect {source} -o {source}")
    rows = TrainingRows(manifest, folder.checksum(source, names))
    others = [name for name in names if not _add(rows, source / name)]
    if not (rows.chats or rows.texts or rows.preferences):
        remedy = "If a table has `question` and `answer`, give its data file as a recipe's `path`, and collect that."
        raise InputError.at(source, f"has no chat, text or preference rows. {remedy}")
    for name in others:
        log.warning("%s has no chat, text or preference rows, and is not trained on.", source / name)
    return rows


def _add(rows: TrainingRows, file: Path) -> bool:
    table = open_table(str(file))
    found = (row | {name: decoded(row[name]) for name in _NESTED if name in row} for row in table.rows())
    if "input_row" in table.columns:  # A user's own columns, whatever their names.
        return False
    if "messages" in table.columns:
        rows.chats += found
    elif set(_PREFERENCE) <= set(table.columns):
        rows.preferences += found
    elif "text" in table.columns:
        rows.texts += (row["text"] for row in found)
    else:
        return False
    return True
