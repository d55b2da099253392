"""What every type of row can do. A new type needs only to name the values that it requires."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import ClassVar, Protocol

from sdgq.hashing import digest
from sdgq.records import Columns, Leaf, Row, RunSpec
from sdgq.text.words import words


class Stored(Protocol):
    """A row as the collector holds it. `origin` has the columns that say where it came from."""

    id: str

    @property
    def row(self) -> Row: ...
    @property
    def leaf(self) -> Leaf: ...
    @property
    def spec(self) -> RunSpec: ...
    @property
    def origin(self) -> Columns: ...


class RowType:
    required: ClassVar[tuple[str, ...]] = ()
    is_conversation: ClassVar[bool] = False
    """Only then do --format and --system-prompt apply."""
    keeps_input: ClassVar[bool] = False
    """Whether its rows are the user's own, with columns added."""
    has_turns: ClassVar[bool] = False
    """--system-prompt applies, though it is no conversation."""
    negatives: ClassVar[int] = 0
    """How many chunks that do not answer a row the collector adds to it."""

    def needs(self, columns: Collection[str]) -> tuple[str, ...]:
        return self.required

    def fill(self, row: Row, columns: Columns, leaf: Leaf) -> Row:
        return row.model_copy(update={"columns": {name: columns.get(name) for name in self.required} | row.columns})

    def fault(self, row: Row) -> str | None:
        return next((f"no {name}" for name in self.required if row.columns[name] in (None, "")), None)

    def id(self, row: Row) -> str:
        return digest(row.type, *map(row.columns.get, self.required))

    def texts(self, row: Row) -> list[str]:
        """What says which row this is. Rows with the same words here are copies, and stay on one side of a split."""
        return list(strings([row.columns.get(name) for name in self.required]))

    def repeats(self, rows: Iterable[Row]) -> dict[int, int]:
        """For the position of each row to drop, the position of the kept row that it repeats."""
        # The earliest attempt stays, so that a later round takes no row away from another share of a mix.
        keyed = sorted((row.rank, n, digest(*map(_wording, self.texts(row)))) for n, row in enumerate(rows))
        return later_copies((n, key) for _, n, key in keyed)

    def split_key(self, row: Row, spec: RunSpec) -> object:
        """Rows that come from no chunk stay on one side if this is equal."""
        return [words(text) for text in self.texts(row)[:1]]

    def shown(self, row: Row) -> tuple[str, str]:
        """A headline and a body, for the report."""
        body = "\n".join(f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in row.columns.items())
        return next(iter(self.texts(row)), ""), body

    def editable(self, row: Row, spec: RunSpec) -> dict[str, str]:
        """Those of `question` and `answer` that a review can correct, with their texts."""
        return {}

    def corrected(self, row: Row, spec: RunSpec, texts: dict[str, str]) -> Row:
        """Raises `ValueError` for a text that cannot stand there."""
        return row.model_copy(update=texts)

    def record(self, stored: Stored, system_prompt: str | None) -> Columns:
        own, origin = {"id": stored.id, "span_id": stored.row.span_id}, stored.origin
        return own | beside(own | origin, stored.row.columns) | origin


def _wording(text: str) -> object:
    """Texts without a word, such as emoji, are not all alike."""
    return words(text) or text


def beside(taken: Collection[str], columns: Columns) -> Columns:
    """The columns, under names that are not taken."""
    renamed: Columns = {}
    for name, value in columns.items():
        while name in taken or name in renamed:
            name += "_generated"
        renamed[name] = value
    return renamed


def strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def later_copies(keyed: Iterable[tuple[int, str]]) -> dict[int, int]:
    """For each position whose key came before, the position that had it first."""
    first: dict[str, int] = {}
    return {n: first[key] for n, key in keyed if first.setdefault(key, n) != n}
