"""CSV and its kin as spreadsheets save them. Every value stays the string that was typed."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from sdgq.errors import InputError
from sdgq.files.formulas import unguarded
from sdgq.files.text import MB, open_text
from sdgq.records import Columns

log = logging.getLogger(__name__)

MAX_CELL_CHARACTERS = 50 * MB
_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\x1f"
_SAMPLE_ROWS = 200
_MAX_TITLE_ROWS = 10

CsvRecord = tuple[int, list[str]]
"""A row's first line in the file, and its cells."""


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True
    padded: bool = False
    """A space follows each separator, and is no part of the cell."""


def read(path: Path, fits: Callable[[Sequence[str]], bool]) -> tuple[tuple[str, ...], Callable[[], Iterator[Columns]]]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    dialect = _dialect(path)
    sample = list(islice(_records(path, dialect), _SAMPLE_ROWS))
    if not sample:
        return (), lambda: iter(())
    (header_line, header), (first_line, first) = _header(sample), sample[0]
    # One column whose cells hold a separator looks the same as a title above a table.
    if len(first) == 1 and fits([first[0].strip()]) and (header_line == first_line or not fits(header)):
        dialect, header_line, header = _Dialect(_NO_SEPARATOR), first_line, first
    elif header_line > first_line:
        log.warning("%s: line %d is read as the header, and what is above it is skipped as a title.", path, header_line)
    if second := _second_header(sample, header_line):
        if fits(header) and not fits(second[1]):
            log.warning(
                "%s: line %d may be a second header. It is read as data; if it is none, delete it.", path, second[0]
            )
        else:
            log.warning("%s: line %d is read as the header, and line %d is skipped.", path, second[0], header_line)
            header_line, header = second
    # The whole file is read once here, so that a fault shows before any job is enqueued.
    used = _used_cells(path, dialect, header_line, header)
    names = _column_names(header, used)

    def rows() -> Iterator[Columns]:
        for line, cells in _records(path, dialect):
            if line > header_line:
                yield {name: unguarded(cells[index]) if index < len(cells) else "" for index, name in names.items()}

    return tuple(names.values()), rows


def _records(path: Path, dialect: _Dialect) -> Iterator[CsvRecord]:
    with open_text(path) as file:
        reader = csv.reader(
            file,
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.padded,
            strict=True,
        )
        line = 1
        try:
            for cells in reader:
                is_hint = line == 1 and cells and cells[0].lower() == "sep="
                is_pasted_fence = len(cells) == 1 and re.fullmatch(r"```\w*", cells[0])
                if any(map(str.strip, cells)) and not (is_hint or is_pasted_fence):
                    yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError.at(path, _fault(error), line) from error


def _fault(error: csv.Error) -> str:
    if "field limit" in str(error):
        return (
            f"has a cell over the limit of {MAX_CELL_CHARACTERS // MB} MB. Shorten it, or save the rows as JSON Lines."
        )
    return f'is not valid CSV: {error}. Close the quoted cell, and write a quote inside it as "".'


def _dialect(path: Path) -> _Dialect:
    with open_text(path) as file:
        hint = re.fullmatch(r'sep=([^"\n ])\s*', file.readline(16), re.IGNORECASE)
    # Tab-separated files are often written with no quoting at all. The first of equal fits wins.
    dialects = [_Dialect(hint[1])] if hint else [*map(_Dialect, _SEPARATORS), _Dialect("\t", quoted=False)]
    if path.suffix.lower() == ".tsv":
        dialects.sort(key=lambda dialect: dialect.separator != "\t")
    best = max(dialects, key=lambda dialect: _fit(path, dialect))
    padded = max((replace(one, padded=True) for one in dialects), key=lambda dialect: _fit(path, dialect))
    return padded if _fit(path, padded) > _fit(path, best) or _has_padded_header(path, best) else best


def _has_padded_header(path: Path, dialect: _Dialect) -> bool:
    """In a cell, spaces may be an indent. Before every name they cannot be."""
    sample, _ = _sample(path, dialect)
    names = [name for name in _header(sample)[1][1:] if name] if sample else []
    return bool(names) and all(name.startswith(" ") for name in names)


def _sample(path: Path, dialect: _Dialect) -> tuple[list[CsvRecord], bool]:
    """The first rows, and whether all could be read."""
    sample: list[CsvRecord] = []
    with suppress(InputError):
        sample.extend(islice(_records(path, dialect), _SAMPLE_ROWS))
        return sample, True
    return sample, False


def _fit(path: Path, dialect: _Dialect) -> tuple[float, bool]:
    """The share of the first rows that are as wide as the header, and whether all could be read."""
    sample, readable = _sample(path, dialect)
    width = len(_header(sample)[1]) if sample else 0
    if width < 2:
        return 0, False
    return sum(len(cells) == width for _, cells in sample) / (len(sample) + (not readable)), readable


def _header(sample: list[CsvRecord]) -> CsvRecord:
    """The first row that is no title. A title fills one cell, above rows that mostly fill several."""
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in sample]
    first_wide = next((index for index, count in enumerate(filled[:_MAX_TITLE_ROWS]) if count > 1), 0)
    below = [len(cells) for _, cells in sample[first_wide:]]
    width, rows = Counter(below).most_common(1)[0]
    if width < 2 or rows < 2 or rows < 0.8 * len(below):
        return sample[0]
    # A title with a separator in it, or a line such as "Exported,today", is still narrower than the table.
    wide_enough = (r for r in sample[first_wide:_MAX_TITLE_ROWS] if len(r[1]) >= width - (width > 3))
    return next(wide_enough, sample[0])


def _second_header(sample: list[CsvRecord], header_line: int) -> CsvRecord | None:
    """A row of names, below a header whose merged cells have left gaps."""
    below = [record for record in sample if record[0] >= header_line]
    if len(below) < 3 or len(below[0][1]) < 3:
        return None
    first, second = ([cell.strip() for cell in cells] for _, cells in below[:2])
    filled = [index for index, cell in enumerate(first) if cell]
    has_gaps = bool(filled) and (filled[-1] - filled[0] >= len(filled) or sum(map(bool, second)) > len(filled) + 1)
    names = [cell for cell in second if cell]
    are_names = len(names) > len(filled) and all(re.search(r"[^\W\d]", name) and len(name) < 40 for name in names)
    return below[1] if has_gaps and are_names else None


def _used_cells(path: Path, dialect: _Dialect, header_line: int, header: list[str]) -> set[int]:
    """The positions that have a name or a value. A spreadsheet pads its rows with cells that have neither."""
    used = {index for index, name in enumerate(header) if name.strip()}
    unnamed = set(range(len(header))) - used
    for line, cells in _records(path, dialect):
        if line <= header_line:
            continue
        if any(map(str.strip, cells[len(header) :])):
            remedy = f"Put a cell that contains {dialect.separator!r} in double quotes."
            counts = f"{len(cells)} cells, but the header on line {header_line} has {len(header)}"
            raise InputError.at(path, f"has a row of {counts}. {remedy}", line)
        used.update(index for index in unnamed if index < len(cells) and cells[index].strip())
    return used


def _column_names(header: list[str], used: set[int]) -> dict[int, str]:
    names: dict[str, int] = {}
    for index in sorted(used):
        name = " ".join(unguarded(header[index]).split()) or f"column_{index + 1}"
        while name in names:
            name = f"{name}_{index + 1}"
        names[name] = index
    return {index: name for name, index in names.items()}
