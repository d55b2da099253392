"""A pipe table's rows, each with the headers that give its cells their meaning."""

import re

_CELL_BORDER = re.compile(r"(?<!\\)\|")
_QUANTITY = r"[$€£]?\d[\d.,]*\s?(?:%|[^\W\d]{1,4}(?:/\w+)?)?"
# Conversion has run several cells together if quantities follow each other with no word between.
_RUN_TOGETHER = re.compile(
    rf"(?!\d{{1,3}}( \d{{3}})+\b)({_QUANTITY})(?<!\bto)(?<!\bor)(?<!\band)(?<!\bof)(?<!x)\s+{_QUANTITY}"
)
_DATE = re.compile(r"\d{1,2}\.? \w+ \d{4}|\w+ \d{1,2}, \d{4}")
_YEAR = re.compile(r"(FY ?)?(19|20)\d\d\b.*")


def cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [cell.strip().replace("\\|", "|") for cell in _CELL_BORDER.split(inner)]


def headers(rows: list[list[str]]) -> tuple[list[str], int]:
    """The columns' names, and how many rows they take up: the first may be only a title, or a group's name."""
    first = rows[0]
    named = [cell for cell in first[1:] if cell]
    if (
        not any(first)
        or len(rows) < 3
        or (len(named) == len(first) - 1 and len(set(named)) == len(named) and first[0] not in named)
    ):
        return first, 1
    if any(cell[:1].isdigit() and not _YEAR.fullmatch(cell) for cell in rows[1]):
        return first, 1
    names, group = [], ""
    for above, below in zip(first, rows[1], strict=False):
        group = above or group
        names.append(f"{group} {below}".strip())
    return names, 2


def describe(names: list[str], row: list[str]) -> str | None:
    """The row as text that stands alone, or None if its cells cannot be trusted to be under their headers."""
    if not any(names):  # Keys and values.
        key, *values = filter(None, row) if any(row) else [""]
        is_sound = values and not any(map(is_run_together, row))
        return f"{key.rstrip(':：')}: {', '.join(values)}".rstrip(".") + "." if is_sound else None
    filled = [(name, cell) for name, cell in zip(names, row, strict=False) if cell]
    unnamed = any(cell and not name for name, cell in zip(names[1:], row[1:], strict=False))
    if len(row) != len(names) or len(filled) < 2 or unnamed or any(is_run_together(cell) for _, cell in filled):
        return None
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in filled).rstrip(".") + "."


def is_run_together(text: str) -> bool:
    return bool(
        _RUN_TOGETHER.fullmatch(text) or re.search(r"\d ?(\w{1,4}) \d[\d.,]* ?\1\b", text)
    ) and not _DATE.search(text)
