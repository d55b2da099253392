"""Before format 3, a table row's id had its number in it. Such ids, in verdicts and lists, still find their rows."""

import json
from collections.abc import Collection, Iterable
from pathlib import Path

from sdgq.collector.copies import numbered
from sdgq.collector.export.folder import HIDDEN
from sdgq.errors import InputError
from sdgq.files.image_cells import as_given
from sdgq.hashing import digest
from sdgq.records import images_of, input_rows
from sdgq.row_types import row_type, type_name
from sdgq.run_state import StoredRun

FILE = f"{HIDDEN}/renamed.json"
"""Today's id for each old one that is in use. Once the table is edited, nothing else could tell."""


def find(runs: Iterable[StoredRun], ids: Collection[str]) -> dict[str, str]:
    found = {}
    for outcome in (outcome for run in runs if ids and run.spec.columns for outcome in numbered(run.outcomes())):
        unit = outcome.unit
        rows = (row for one in outcome.results for row in (*one.rows, *(no.candidate for no in one.rejections)))
        for row in rows:
            if row.input_row is not None and type_name(row) == "table":
                columns = as_given(input_rows(unit)[row.input_row], images_of(unit)) | row.columns
                if (old := digest(row.input_row, columns)) in ids:
                    found[old] = row_type("table").id(row.model_copy(update={"columns": columns}))
    return found


def read(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / FILE).read_bytes())) if (folder / FILE).exists() else {}
    except (ValueError, TypeError) as error:
        raise InputError.at(folder / FILE, "is damaged. Restore it from a copy of the folder, or delete it.") from error


def write(draft: Path, ids: dict[str, str]) -> None:
    if ids:
        (draft / FILE).write_text(json.dumps(ids, sort_keys=True), encoding="utf-8")
