"""An SQLite file of all a folder's rows and rejections, so that a review opens any of them at once."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from sdgq.collector.curate.review import STAGE
from sdgq.collector.rejections import RejectionLog
from sdgq.collector.store import Provenance, RowRef, RowStore
from sdgq.records import Row
from sdgq.row_types import type_of
from sdgq.text.words import words

FILE = ".sdgq/rows.sqlite"
VERSION = 1
_LONGEST_CELL = 5000
_TABLES = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA user_version = {VERSION};
CREATE TABLE runs (run INTEGER PRIMARY KEY, spec);
CREATE TABLE places (place INTEGER PRIMARY KEY, run, section, text);
CREATE TABLE rows (id UNIQUE, passed, source, doubt, reason, detail, place, row);
"""
# An id is a hash, so in its order the first rows are a fair sample of all.
_ORDERS = """
CREATE INDEX by_chance ON rows (passed, id);
CREATE INDEX by_doubt ON rows (passed, doubt DESC, id);
CREATE INDEX by_source ON rows (passed, source, id);
CREATE TABLE counts AS SELECT passed, source, count(*) AS rows FROM rows GROUP BY passed, source;
"""


def write(draft: Path, store: RowStore, rejected: RejectionLog, refs: list[RowRef]) -> None:
    """Rows are as the model made them: the page lays the verdicts over them."""
    chunks = {one: number for number, one in enumerate(store.provenances)}
    runs = {id(one.run): one.run for one in chunks}
    numbers = {key: n for n, key in enumerate(runs)}
    with closing(sqlite3.connect(draft / FILE)) as index, index:
        index.executescript(_TABLES)
        specs = (run.spec.model_dump_json(exclude={"sources", "quotas", "captions"}) for run in runs.values())
        index.executemany("INSERT INTO runs VALUES (?, ?)", enumerate(specs))
        texts = ((number, numbers[id(one.run)], one.section, one.text) for one, number in chunks.items())
        index.executemany("INSERT INTO places VALUES (?, ?, ?, ?)", texts)
        rows = (
            (
                type_of(row).id(row),
                not why,
                one.source or one.leaf.name,
                _doubt(row),
                why,
                detail,
                chunks[one],
                _stored(one, row),
            )
            for one, row, why, detail in _candidates(store, rejected, refs)
        )
        index.executemany("INSERT OR IGNORE INTO rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        index.executescript(_ORDERS)


def _candidates(
    store: RowStore, rejected: RejectionLog, refs: list[RowRef]
) -> Iterator[tuple[Provenance, Row, str, str]]:
    yield from ((ref.provenance, ref.original, "", "") for ref in refs if ref not in store.rescued)
    rescued = ((ref.provenance, rejection) for ref, rejection in store.rescued.items())
    # The latest first: a row that the review dropped passed the checks, whatever became of an earlier copy.
    for provenance, rejection in chain(rejected.rescuable(), rescued):
        row, why = rejection.candidate, f"{rejection.stage}: {rejection.reason}"
        if any(type_of(row).texts(row)):
            yield provenance, row, "" if rejection.stage == STAGE else why, rejection.detail


def _doubt(row: Row) -> float:
    """From 0 to 1: how far its worst score falls short, or else how little of the question the answer takes up."""
    if row.scores:
        return 1 - min(row.scores.values())
    asked = set(words(row.question))
    return len(asked - set(words(row.answer))) / len(asked) if asked else 0


def _stored(provenance: Provenance, row: Row) -> str:
    """The user's own cells are only shown, and may be whole images or books."""
    cells = {name: json.dumps(row.columns.get(name), ensure_ascii=False) for name in provenance.run.spec.columns}
    cut = {name: f"{text[:_LONGEST_CELL]}…" for name, text in cells.items() if len(text) > _LONGEST_CELL}
    return (row.model_copy(update={"columns": row.columns | cut}) if cut else row).model_dump_json(
        exclude_defaults=True
    )
