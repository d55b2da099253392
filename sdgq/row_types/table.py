"""A row of the user's dataset: its own columns, `input_row`, then the pipeline's."""

import json
from collections.abc import Iterable

from sdgq.hashing import digest
from sdgq.records import Columns, Leaf, Row, RunSpec
from sdgq.row_types.base import RowType, Stored, beside, strings

CONFIDENCE = "_confidence"
"""The ending of the scores that become columns. As scores, they are no part of a row's id."""


class TableRow(RowType):
    keeps_input = True

    def id(self, row: Row) -> str:
        """The same wherever it stands. `variant` says which of several equal rows it is."""
        return digest(cells_id(row.columns), row.variant)

    def texts(self, row: Row) -> list[str]:
        return list(strings(row.columns))

    def repeats(self, rows: Iterable[Row]) -> dict[int, int]:
        return {}

    def split_key(self, row: Row, spec: RunSpec) -> object:
        return [row.columns.get(name) for name in spec.columns]

    def shown(self, row: Row) -> tuple[str, str]:
        return f"Input row {row.input_row}", super().shown(row)[1]

    def editable(self, row: Row, spec: RunSpec) -> dict[str, str]:
        """The answer is what the model added: one text, or else a JSON object of its columns."""
        return {"answer": _as_text({name: value for name, value in row.columns.items() if name not in spec.columns})}

    def corrected(self, row: Row, spec: RunSpec, texts: dict[str, str]) -> Row:
        added = {name: value for name, value in row.columns.items() if name not in spec.columns}
        new = dict.fromkeys(added, texts["answer"]) if _is_one_text(added) else _as_columns(texts["answer"], added)
        return row.model_copy(update={"columns": row.columns | new, "scores": {}})

    def record(self, stored: Stored, system_prompt: str | None) -> Columns:
        number, columns = "input_row", stored.row.columns
        while number in columns:
            number = f"sdgq_{number}"
        return dict.fromkeys(stored.spec.columns) | {number: stored.row.input_row} | columns | _confidences(stored)


class Varied(TableRow):
    """A row from no source: the values that `--vary` gave it, and the pipeline's columns. `answer` has all of those."""

    def fill(self, row: Row, columns: Columns, leaf: Leaf) -> Row:
        return row.model_copy(update={"answer": _as_text(row.columns)})

    def id(self, row: Row) -> str:
        return digest(row.answer)

    def texts(self, row: Row) -> list[str]:
        return [row.answer]

    def repeats(self, rows: Iterable[Row]) -> dict[int, int]:
        return RowType.repeats(self, rows)

    def split_key(self, row: Row, spec: RunSpec) -> object:
        return row.answer

    def shown(self, row: Row) -> tuple[str, str]:
        return "", RowType.shown(self, row)[1]

    def record(self, stored: Stored, system_prompt: str | None) -> Columns:
        return dict.fromkeys(stored.spec.columns) | stored.row.columns | _confidences(stored)


def cells_id(columns: Columns) -> str:
    """An empty cell does not count, since another row may have brought its column."""
    return digest({name: value for name, value in columns.items() if value is not None})


def _confidences(stored: Stored) -> Columns:
    scores = stored.origin["scores"] or {}
    return beside(stored.row.columns, {name: value for name, value in scores.items() if name.endswith(CONFIDENCE)})


def _is_one_text(columns: Columns) -> bool:
    return len(columns) == 1 and isinstance(next(iter(columns.values())), str)


def _as_text(columns: Columns) -> str:
    return str(*columns.values()) if _is_one_text(columns) else json.dumps(columns, ensure_ascii=False)


def _as_columns(text: str, added: Columns) -> Columns:
    try:
        new = dict(json.loads(text))
    except (ValueError, TypeError):
        new = {}
    if not new or (added and not new.keys() <= added.keys()):
        raise ValueError(f"the answer must be a JSON object with keys from: {', '.join(added) or 'the schema'}")
    return new
