"""What differs between an output folder and the one that takes its place: its sources, and its rows."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

from sdgq.collector.export.folder import HIDDEN, read_manifest
from sdgq.collector.store import RowRef
from sdgq.hashing import digest
from sdgq.records import Columns
from sdgq.row_types import row_type

FILE, VERSION = f"{HIDDEN}/digests.json", 1
"""For each row, a hash of what it asks and then one of all that it says."""
_HASH = 12
_MOST_NAMED = 8


def record(draft: Path, output: Path, manifest: Columns, rows: list[RowRef]) -> list[str]:
    """Keeps the rows' hashes in the draft, and returns the lines that compare it with `output`."""
    digests, lines = list(map(_digest, rows)), []
    (draft / FILE).write_text(json.dumps({"version": VERSION, "rows": digests}), encoding="utf-8")
    if before := read_manifest(output):
        lines += [_sources(before["inputs"], manifest["inputs"])] if manifest["inputs"] else []
        with suppress(OSError, ValueError, LookupError):  # An earlier release kept no hashes.
            if (stored := json.loads((output / FILE).read_bytes()))["version"] == VERSION:
                lines.append(_rows(Counter(stored["rows"]), Counter(digests)))
    return lines


def _digest(ref: RowRef) -> str:
    row = ref.row
    said = row.model_dump_json(include={"question", "answer", "follow_ups", "columns"})
    return digest(ref.type, row_type(ref.type).split_key(row, ref.spec), length=_HASH) + digest(said, length=_HASH)


def _sources(before: list[Columns], after: list[Columns]) -> str:
    """The one folder of a project may have another name on another machine."""
    has_one_leaf = all(len({one["leaf"] for one in own}) == 1 for own in (before, after))
    old, new = ({(has_one_leaf or one["leaf"], one["path"]): one["sha256"] for one in own} for own in (before, after))
    found = {
        "changed": [path for (leaf, path), sha in new.items() if old.get((leaf, path), sha) != sha],
        "added": [path for leaf, path in new if (leaf, path) not in old],
        "removed": [path for leaf, path in old if (leaf, path) not in new],
    }
    said = "; ".join(f"{how} {_some(paths)}" for how, paths in found.items() if paths)
    return f"Sources: {said or 'none changed'}."


def _some(paths: list[str]) -> str:
    return ", ".join(paths[:_MOST_NAMED]) + f" and {len(paths) - _MOST_NAMED} more" * (len(paths) > _MOST_NAMED)


def _rows(old: Counter[str], new: Counter[str]) -> str:
    """A row has changed if it asks the same as one that is gone."""
    gone, come = (Counter(one[:_HASH] for one in own.elements()) for own in (old - new, new - old))
    changed = (gone & come).total()
    return f"Rows: {come.total() - changed} added, {changed} changed, {gone.total() - changed} removed."
