"""Datasets in any common format, as streams of JSON-safe rows."""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sdgq.errors import InputError
from sdgq.files import arrow_rows, csv_rows, json_rows
from sdgq.files.arrow_values import to_arrow
from sdgq.files.text import doubt_about, open_text, printable, read_start
from sdgq.records import Columns

__all__ = ["InputTable", "open_table", "to_arrow"]

log = logging.getLogger(__name__)

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*(:[\w.-]+){0,2}")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_FILE_SUFFIXES = (*_JSON_SUFFIXES, ".csv", ".tsv", ".txt", ".parquet", ".arrow", ".xlsx", ".xls", ".gz")


@dataclass(frozen=True)
class InputTable:
    name: str
    """The file's name or the Hub id, the same on any machine."""
    columns: tuple[str, ...]
    rows: Callable[[], Iterator[Columns]]
    """Streams from the first row each time that it is called. Every row has every column."""
    arrow_schema: str = ""
    """The serialized Arrow schema in base64, where the source states its types."""


def open_table(name: str, fits: Callable[[Sequence[str]], bool] = lambda columns: False) -> InputTable:
    """Open a file, a saved `datasets` folder, or a Hub dataset as `org/name[:config][:split]`.

    Where a file can be read in two ways, `fits` says whether a reading has the columns that are needed.
    """
    path = Path(name)
    if _is_hub_id(name):
        return _typed_table(name, arrow_rows.from_hub(name))
    if path.is_dir():
        return _typed_table(path.resolve().name, arrow_rows.from_folder(path))
    start = read_start(path, 4)
    if start == b"PAR1" or path.suffix.lower() == ".parquet":
        return _typed_table(path.name, arrow_rows.from_parquet([path]))
    if start in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        raise InputError.at(path, "is a spreadsheet or an archive. Save the sheet as CSV, or unpack it.")
    columns, rows = (json_rows if _is_json(path) else csv_rows).read(path, fits)
    if not columns or next(rows(), None) is None:
        raise InputError.at(path, "is empty. A dataset needs named columns and at least one row.")
    with open_text(path) as file:
        if doubt := doubt_about(file.encoding):
            log.warning("%s: %s", path, doubt)
    return InputTable(printable(path.name), columns, rows)


def _is_hub_id(name: str) -> bool:
    """A mistyped local path should be reported as one, not looked up on the Hub."""
    if not _HUB_ID.fullmatch(name) or name.lower().endswith(_FILE_SUFFIXES):
        return False
    return not Path(name).exists()


def _is_json(path: Path) -> bool:
    with open_text(path) as file:
        start = file.read(4096)
    return path.suffix.lower() in _JSON_SUFFIXES or bool(re.match(r'\s*(\[\s*)?\{\s*"', start))


def _typed_table(name: str, source: arrow_rows.ArrowRows) -> InputTable:
    return InputTable(printable(name), tuple(source.schema.names), source.rows, source.serialized_schema())
