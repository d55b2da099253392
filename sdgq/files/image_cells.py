"""A dataset's cells that hold an image: as `datasets` keeps one, as a data URL, or as a file's path.

On its way through a run, such a cell is a reference, and the image travels beside its row.
"""

import json
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import filetype

from sdgq.errors import InputError
from sdgq.files.images import DATA_URL, MAX_IMAGE_BYTES, SUFFIXES, add_image, from_base64
from sdgq.files.tables import InputTable
from sdgq.files.text import read_bytes
from sdgq.records import Columns

ID, FAULT, _CELL = "sdgq_image", "sdgq_fault", "sdgq_cell"
_ROWS_LOOKED_AT = 50


def image_columns(table: InputTable, folder: Path | None) -> dict[str, bool]:
    """For each, whether its cells are paths, which could also be meant as text. A Hub dataset has no `folder`."""
    found = {}
    for name, cell in (item for row in islice(table.rows(), _ROWS_LOOKED_AT) for item in row.items()):
        if encoded := _inline(cell):
            if isinstance(cell, str) or filetype.is_image(_start_of(encoded)):
                found[name] = False
        elif (path := _path(cell, folder)) and _exists(path):
            found.setdefault(name, isinstance(cell, str))
    return found


def as_reference(cell: Any, folder: Path | None, images: dict[str, str]) -> Columns:
    """The image is added to `images`. One that cannot be used costs only its row, when a prompt comes to it."""
    try:
        if not ((encoded := _inline(cell)) or (path := _path(cell, folder))):
            raise InputError(
                "is missing. sdgq takes an image's bytes, a data URL or a file's path, and fetches no URL."
            )
        id = add_image(images, from_base64(encoded) if encoded else read_bytes(Path(path or ""), MAX_IMAGE_BYTES))
    except InputError as error:
        return {FAULT: f"The image {error.problems[0].message}", _CELL: json.dumps(cell)}
    return {ID: id, _CELL: json.dumps(cell).replace(images[id], id)}


def is_reference(cell: Any) -> bool:
    return isinstance(cell, dict) and _CELL in cell


def as_given(row: Columns, images: Mapping[str, str]) -> Columns:
    def given(cell: Columns) -> Any:
        return json.loads(cell[_CELL].replace(cell[ID], images[cell[ID]]) if ID in cell else cell[_CELL])

    return {name: given(cell) if is_reference(cell) else cell for name, cell in row.items()}


def _inline(cell: Any) -> str:
    if isinstance(cell, dict) and cell.keys() <= {"bytes", "path"} and isinstance(cell.get("bytes"), str):
        return str(cell["bytes"])
    found = isinstance(cell, str) and DATA_URL.fullmatch(cell)
    return found[1] if found else ""


def _start_of(encoded: str) -> bytes:
    try:
        return from_base64(encoded[:400])
    except InputError:
        return b""


def _path(cell: Any, folder: Path | None) -> Path | None:
    name = cell.get("path") if isinstance(cell, dict) and cell.keys() <= {"bytes", "path"} else cell
    is_path = isinstance(name, str) and name.strip().lower().endswith(SUFFIXES) and "://" not in name
    return folder / str(name).strip() if folder and is_path else None


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):  # A long text that ends as a file's name does.
        return False
