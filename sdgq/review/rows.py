"""A folder's rows, with the verdicts on them. Each call reads the files anew, since a run may replace them."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Literal

from sdgq.collector import renamed, verdicts
from sdgq.collector.curate.review import corrected
from sdgq.collector.verdicts import Verdict
from sdgq.errors import InputError
from sdgq.records import Columns, Record, Row, RunSpec
from sdgq.row_types import type_of
from sdgq.text.scoring import interval

BATCH = 20
_ROW = "SELECT * FROM rows JOIN places USING (place) JOIN runs USING (run) WHERE id = ?"
_spec = lru_cache(maxsize=8)(RunSpec.model_validate_json)


class Filter(Record):
    show: Literal["open", "rejected", "judged"] = "open"
    source: str = ""
    order: Literal["chance", "doubt"] = "chance"
    after: str = ""
    """The id of the last row that the page has."""


@dataclass(frozen=True)
class Review:
    folder: Path
    index: Path

    def summary(self) -> Columns:
        """A row is good if it passed the checks and was kept as it was."""
        judged = self._verdicts()
        with self._open() as index:
            counts = [dict(one) for one in index.execute("SELECT * FROM counts")]
            found = (index.execute("SELECT id, passed FROM rows WHERE id = ?", (id,)).fetchone() for id in judged)
            passed = [judged[one["id"]] for one in found if one and one["passed"]]
        good = sum(verdict.verdict == "keep" and not verdict.corrections for verdict in passed)
        shares = {"judged": len(passed), "good": good, "interval": interval(good, len(passed)) if passed else None}
        return {"name": self.folder.resolve().name, "counts": counts, **shares}

    def batch(self, wanted: Filter) -> list[Columns]:
        judged = self._verdicts()
        with self._open() as index:
            ids = (
                self._judged(index, wanted, judged)
                if wanted.show == "judged"
                else self._open_ids(index, wanted, judged)
            )
            return [_shown(index.execute(_ROW, (id,)).fetchone(), judged.get(id)) for id in list(islice(ids, BATCH))]

    def judge(self, verdict: Verdict) -> Columns:
        found = self._find(verdict.id)
        try:
            shown = _shown(found, verdict, is_strict=True)
        except ValueError as error:
            raise InputError(f"This row cannot be kept as it is: {error}.") from error
        verdicts.add(self.folder, verdict)
        return shown

    def undo(self, id: str) -> Columns:
        found = self._find(id)
        verdicts.take_back(self.folder, id, self._renamed())
        return _shown(found, self._verdicts().get(id))

    def _verdicts(self) -> dict[str, Verdict]:
        return verdicts.latest(verdicts.of_folder(self.folder), self._renamed())

    def _renamed(self) -> dict[str, str]:
        """Those of the folder that the index is in, whose ids the page shows."""
        return renamed.read(self.index.parents[1])

    def _open_ids(self, index: sqlite3.Connection, wanted: Filter, judged: dict[str, Verdict]) -> Iterator[str]:
        clauses = ["passed = :passed", *["source = :source"] * bool(wanted.source)]
        by_doubt, last = wanted.order == "doubt", "(SELECT doubt FROM rows WHERE id = :after)"
        if wanted.after:
            clauses.append(f"doubt <= {last} AND (doubt < {last} OR id > :after)" if by_doubt else "id > :after")
        query = f"SELECT id FROM rows WHERE {' AND '.join(clauses)} ORDER BY {'doubt DESC, ' * by_doubt}id"
        found = index.execute(query, wanted.model_dump() | {"passed": wanted.show == "open"})
        return (id for (id,) in found if id not in judged)

    def _judged(self, index: sqlite3.Connection, wanted: Filter, judged: dict[str, Verdict]) -> Iterator[str]:
        """The latest first."""
        ids = list(reversed(judged))
        for id in ids[ids.index(wanted.after) + 1 if wanted.after in judged else 0 :]:
            found = index.execute("SELECT source FROM rows WHERE id = ?", (id,)).fetchone()
            if found and wanted.source in ("", found["source"]):
                yield id

    def _find(self, id: str) -> sqlite3.Row:
        with self._open() as index:
            found: sqlite3.Row | None = index.execute(_ROW, (id,)).fetchone()
        if found is None:
            raise InputError("The folder no longer has this row. Reload the page.")
        return found

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(f"{self.index.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as index:
            index.row_factory = sqlite3.Row
            yield index


def _shown(found: sqlite3.Row, verdict: Verdict | None, is_strict: bool = False) -> Columns:
    row, spec = Row.model_validate_json(found["row"]), _spec(found["spec"])
    kind, scores = type_of(row), row.scores
    original = kind.editable(row, spec)
    try:
        row = corrected(row, spec, verdict) if verdict and verdict.verdict == "keep" else row
    except ValueError:
        if is_strict:
            raise
    context, (start, end) = found["text"] if row.context is None else row.context, row.evidence or (0, 0)
    headline, body = kind.shown(row)
    return {name: found[name] for name in ("id", "source", "section", "reason", "detail")} | {
        "headline": headline,
        "body": body,
        "original": original,
        "editable": kind.editable(row, spec),
        # In pieces, since JavaScript counts characters otherwise.
        "passage": [context[:start], context[start:end], context[end:]],
        "scores": scores,
        "verdict": verdict and ("corrected" if verdict.corrections and verdict.verdict == "keep" else verdict.verdict),
    }
