"""Every row and rejection of the runs being collected. The text waits on disk, so memory stays small."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from sdgq.hashing import digest
from sdgq.records import Columns, Leaf, Outcome, Rejection, Row, StoredRun

OUTSIDE = "outside"
"""The pipeline's name for rows that sdgq did not make."""
SAMPLES_PER_REASON = 200


@dataclass(slots=True)
class Place:
    """What the rows of one unit share."""

    run: StoredRun
    leaf: Leaf
    source: str
    section: str
    text_at: int
    text_id: str
    """Empty where the unit has no text."""

    @property
    def outside(self) -> bool:
        return self.run.spec.pipeline == OUTSIDE


@dataclass(slots=True, eq=False)
class Entry:
    """A handle on an accepted row."""

    place: Place
    model: str
    at: int
    id: str
    test: bool = False


@dataclass
class Pool:
    spool: IO[bytes]
    rejected: IO[bytes]
    """Becomes `rejected.jsonl`."""
    entries: list[Entry] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    score_names: set[str] = field(default_factory=set)
    reasons: Counter[tuple[str, str]] = field(default_factory=Counter)
    reasons_by_leaf: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    samples: list[tuple[Place, Rejection]] = field(default_factory=list)
    _size: int = 0

    def add(self, run: StoredRun, leaf: Leaf, outcome: Outcome) -> None:
        unit = outcome.unit
        text_id = digest(unit.text) if unit.text else ""
        place = Place(run, leaf, unit.source, unit.section, self._store(unit.text), text_id)
        self.places.append(place)
        inputs = dict(enumerate(unit.rows, unit.first_row))
        unanswered = set(inputs)
        for result in outcome.results:
            for row in result.rows:
                unanswered -= {row.input_row}
                self._accept(place, result.model, _with_input(row, inputs))
            for rejection in result.rejections:
                unanswered -= {rejection.candidate.input_row}
                candidate = _with_input(rejection.candidate, inputs)
                self.reject(place, rejection.model_copy(update={"candidate": candidate}))
        lost = [_with_input(Row(input_row=number), inputs) for number in sorted(unanswered)]
        for why in outcome.missing[:1] if inputs else outcome.missing:
            reason, _, cause = why.partition(": ")
            for candidate in lost if inputs else [Row()]:
                self.reject(place, Rejection(stage="job", reason=reason, candidate=candidate, detail=cause))

    def row(self, entry: Entry) -> Row:
        return Row.model_validate_json(self._fetch(entry.at))

    def rows(self, entries: list[Entry]) -> Iterator[tuple[Entry, Row]]:
        return ((entry, self.row(entry)) for entry in entries)

    def context(self, place: Place, row: Row) -> str:
        return self._fetch(place.text_at).decode() if row.context is None else row.context

    def drop(self, entries: list[Entry], stage: str, reason: str) -> None:
        for entry, row in self.rows(entries):
            self.reject(entry.place, Rejection(stage=stage, reason=reason, candidate=row))

    def reject(self, place: Place, rejection: Rejection, **more: object) -> None:
        stage, reason, row = rejection.stage, rejection.reason, rejection.candidate
        self.reasons[stage, reason] += 1
        self.reasons_by_leaf[place.leaf.name][f"{stage}: {reason}"] += 1
        if self.reasons[stage, reason] <= SAMPLES_PER_REASON:
            self.samples.append((place, rejection))
        record = {"stage": stage, "reason": reason, "detail": rejection.detail, "id": row_id(row)}
        where = {"leaf": place.leaf.name, "source": place.source, "section": place.section}
        candidate = row.model_dump(exclude_defaults=True, exclude={"evidence", "rank"})
        if row.evidence:
            candidate["evidence"] = self.context(place, row)[slice(*row.evidence)]
        self.rejected.write(json_line({**record, **where, **candidate, **more}))

    def _accept(self, place: Place, model: str, row: Row) -> None:
        self.score_names.update(row.scores)
        at = self._store(row.model_dump_json(exclude_defaults=True))
        self.entries.append(Entry(place, model, at, row_id(row)))

    def _store(self, text: str) -> int:
        """Returns the offset and the length, packed into one number."""
        data = text.encode()
        self.spool.write(data)
        self._size += len(data)
        return (self._size - len(data)) << 32 | len(data)

    def _fetch(self, at: int) -> bytes:
        self.spool.flush()
        offset, length = divmod(at, 2**32)
        return os.pread(self.spool.fileno(), length, offset)


def row_id(row: Row) -> str:
    if row.input_row is None:
        return digest(row.question, row.answer, row.context)
    return digest(row.input_row, row.columns)


def json_line(record: object) -> bytes:
    """Unicode's other line breaks are escaped too, since some readers split on them."""
    line = json.dumps(record, ensure_ascii=False)
    for character in "\x85\u2028\u2029":
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line.encode(errors="replace") + b"\n"


def _with_input(row: Row, inputs: dict[int, Columns]) -> Row:
    """A dataset run's row, with the user's own columns before the pipeline's."""
    if row.input_row is None or row.input_row not in inputs:
        return row
    return row.model_copy(update={"columns": {**inputs[row.input_row], **row.columns}})
