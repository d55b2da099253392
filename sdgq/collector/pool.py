"""Every row and rejection of the runs being collected. The text waits on disk, so memory stays small."""

import json
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from sdgq.collector.verdicts import Verdict
from sdgq.errors import InputError
from sdgq.files.image_cells import as_given
from sdgq.files.inert import all_inert, inert
from sdgq.hashing import digest
from sdgq.records import Columns, Leaf, Outcome, Rejection, Row, StoredRun
from sdgq.samples import find_repeats, row_type, type_name
from sdgq.samples.base import RowType, Sample, strings
from sdgq.samples.paraphrases import Embed, find_paraphrases
from sdgq.text.facts import facts_in
from sdgq.text.language import language

SAMPLES_PER_REASON = 200
SPLITS = ("train", "validation", "test")
EXCLUDED = "excluded"
_UNESCAPED = re.compile("[\x7f-\x9f\u2028\u2029]")
"""JSON lets these stand, but terminals obey some and readers split lines on others."""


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
    spans: tuple[tuple[str, slice], ...] = ()
    """The id of each, and its place in the text."""
    facts: int = 0
    language: str = ""
    read_by: str = ""
    case: str = ""

    @property
    def chunk_id(self) -> str:
        """Its name among what was left out. There, the bare hash of a text means an excluded span."""
        return f"chunk-{self.text_id}"


@dataclass(slots=True, eq=False)
class Entry:
    """A handle on an accepted row."""

    place: Place
    model: str
    at: int
    id: str
    type: str
    has_columns: bool
    """Whether it may add columns to those that every row of its leaf has."""
    facts: tuple[int, ...]
    """Those that it asks for. Each is equal for all the wordings of its fact."""
    test: bool = False
    validation: bool = False

    @property
    def split(self) -> str:
        return "test" if self.test else "validation" if self.validation else "train"


@dataclass
class Pool:
    spool: IO[bytes]
    rejected: IO[bytes]
    """Becomes `rejected.jsonl`."""
    entries: list[Entry] = field(default_factory=list)
    passages: list[Entry] = field(default_factory=list)
    """The chunks that have spans, as rows of plain text."""
    places: list[Place] = field(default_factory=list)
    score_names: set[str] = field(default_factory=set)
    reasons: Counter[tuple[str, str]] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    reasons_by_leaf: defaultdict[str, Counter[tuple[str, str]]] = field(default_factory=lambda: defaultdict(Counter))
    """Each is counted under its case of a mix, and `stage: reason`."""
    samples: list[tuple[Place, Rejection]] = field(default_factory=list)
    embed: Embed | None = None
    has_readings: bool = False
    """Whether any text was read from a picture."""
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    conflicts: list[Columns] = field(default_factory=list)
    rescued: list[Entry] = field(default_factory=list)
    """Rejected by the pipeline, and kept by a review."""
    _rescuable: list[tuple[Place, int]] = field(default_factory=list)
    _originals: dict[Entry, int] = field(default_factory=dict)
    _first_cases: dict[tuple[int, str], str] = field(default_factory=dict)
    _size: int = 0

    def add(self, run: StoredRun, leaf: Leaf, outcome: Outcome) -> None:
        unit = outcome.unit
        text_id = unit.text_id or (digest(unit.text) if unit.text else "")
        place = Place(
            run, leaf, unit.source, unit.section, self._store(unit.text), text_id, read_by=unit.read_by, case=unit.case
        )
        self.has_readings |= bool(unit.read_by)
        self.places.append(place)
        # A mix has each chunk once for every case, and its facts count once.
        if unit.spans and self._first_cases.setdefault((id(run), leaf.name), unit.case) == unit.case:
            places = (slice(span.start, span.end) for span in unit.spans)
            place.spans = tuple((digest(unit.text[at]), at) for at in places)
            place.facts, place.language = _count_facts(outcome), unit.language
            headings = "".join(f"{'#' * level} {heading}\n\n" for level, heading in enumerate(unit.headings[:6], 1))
            passage = Row(type="text", columns={"text": headings + unit.text})
            # What is left of a chunk after an exclusion may not read as a whole.
            self.passages += [] if unit.text_id else [self._entry(place, "", passage)]
        inputs = {number: as_given(row, unit.images) for number, row in enumerate(unit.rows, unit.first_row)}
        unanswered = set(inputs)
        for result in outcome.results:
            for row in result.rows:
                unanswered -= {row.input_row}
                self.entries.append(self._entry(place, result.model, _with_input(row, inputs)))
            for rejection in result.rejections:
                unanswered -= {rejection.candidate.input_row}
                candidate = _with_input(rejection.candidate, inputs)
                self._reject_or_rescue(place, result.model, rejection.model_copy(update={"candidate": candidate}))
        lost = [_with_input(Row(input_row=number), inputs) for number in sorted(unanswered)]
        for state, cause in outcome.missing[:1] if inputs else outcome.missing:
            for candidate in lost if inputs else [Row()]:
                self.reject(place, Rejection(stage="job", reason=state, candidate=candidate, detail=cause, code="lost"))

    def row(self, entry: Entry) -> Row:
        return Row.model_validate_json(self._fetch(entry.at))

    def rows(self, entries: list[Entry]) -> Iterator[tuple[Entry, Row]]:
        return ((entry, self.row(entry)) for entry in entries)

    def questions(self, entry: Entry) -> list[str]:
        """What its user says, in every turn."""
        row = self.row(entry)
        if entry.place.run.spec.outside:
            return list(strings([turn["content"] for turn in row.columns["messages"] if turn["role"] == "user"]))
        return [*type_of(row).texts(row), *(pair.question for pair in row.follow_ups)]

    def replace(self, entry: Entry, row: Row) -> None:
        """It keeps its id, under which a review knows it."""
        self._originals.setdefault(entry, entry.at)
        entry.at, entry.has_columns = self._store(row.model_dump_json(exclude_defaults=True)), _has_columns(row)

    def original(self, entry: Entry) -> Row:
        return Row.model_validate_json(self._fetch(self._originals.get(entry, entry.at)))

    def chunks_in(self, ids: set[str]) -> set[str]:
        """The text ids of the chunks that `ids` name, themselves or as passages."""
        passages = {passage.place.text_id for passage in self.passages if passage.id in ids}
        return passages | {place.text_id for place in self.places if place.chunk_id in ids}

    def is_kept(self, id: str) -> bool:
        return id in self.verdicts and self.verdicts[id].verdict == "keep"

    def rescuable(self) -> Iterator[tuple[Place, Rejection]]:
        """The rejections that a review may overrule, the latest first."""
        return ((place, Rejection.model_validate_json(self._fetch(at))) for place, at in reversed(self._rescuable))

    def context(self, place: Place, row: Row) -> str:
        return self._fetch(place.text_at).decode() if row.context is None else row.context

    def sample(self, entry: Entry) -> Sample:
        place, row = entry.place, self.row(entry)
        context, spec = self.context(place, row), place.run.spec
        # The places are those in the context as it will be written.
        start, end = [len(inert(context[:at])) for at in row.evidence] if row.evidence else (None, None)
        context = inert(context)
        origin: Columns = {"kind": "outside" if spec.outside else place.leaf.kind, "leaf": place.leaf.name}
        origin |= {"source": place.source, "section": place.section, "context": context}
        origin |= {"evidence": context[start:end] if row.evidence else "", "evidence_start": start, "evidence_end": end}
        scores = {name: row.scores.get(name) for name in sorted(self.score_names)}
        origin |= {"model": entry.model, "pipeline": spec.pipeline, "scores": scores or None}
        origin |= {"read_by": place.read_by} if self.has_readings else {}
        return Sample(entry.id, row, place.leaf, spec, origin)

    def repeats(self, entries: list[Entry]) -> list[tuple[Entry, Entry]]:
        """Each entry that repeats another, with that other."""
        found = find_repeats([entry.type for entry in entries], lambda position: self.row(entries[position]))
        return [(entries[copy], entries[original]) for copy, original in sorted(found.items())]

    def paraphrases(self, entries: list[Entry]) -> list[tuple[Entry, Entry]]:
        """Each entry that asks what an earlier one does, with that other."""
        chats = [entry for entry in entries if entry.type == "chat"]
        found = (
            find_paraphrases(len(chats), lambda position: self.row(chats[position]), self.embed) if self.embed else {}
        )
        return [(chats[copy], chats[original]) for copy, original in sorted(found.items())]

    def drop(self, entries: list[Entry], stage: str, reason: str, is_final: bool = False) -> None:
        for entry in entries:
            why = Rejection(stage=stage, reason=reason, candidate=self.original(entry), code="curated")
            self.reject(entry.place, why, is_final=is_final)

    def _reject_or_rescue(self, place: Place, model: str, rejection: Rejection) -> None:
        row = rejection.candidate
        if self.verdicts and self.is_kept(type_of(row).id(row)):
            self.rescued.append(self._entry(place, model, row))
            self._rescuable.append((place, self._store(rejection.model_dump_json(exclude_defaults=True))))
        else:
            self.reject(place, rejection)

    def reject(self, place: Place, rejection: Rejection, *, is_final: bool = False, **more: object) -> None:
        if not is_final and rejection.code != "lost":
            self._rescuable.append((place, self._store(rejection.model_dump_json(exclude_defaults=True))))
        stage, reason, row = rejection.stage, rejection.reason, rejection.candidate
        self.reasons[stage, reason] += 1
        self.codes[rejection.code] += 1
        self.reasons_by_leaf[place.leaf.name][place.case, f"{stage}: {reason}"] += 1
        if self.reasons[stage, reason] <= SAMPLES_PER_REASON:
            self.samples.append((place, rejection))
        # Of an excluded span's row, only the id is left.
        id = (reason == EXCLUDED and rejection.detail) or type_of(row).id(row)
        record = {"stage": stage, "reason": reason, "detail": rejection.detail, "id": id}
        where = {"leaf": place.leaf.name, "source": place.source, "section": place.section}
        candidate = row.model_dump(exclude_defaults=True, exclude={"type", "evidence", "rank"})
        if row.evidence:
            candidate["evidence"] = self.context(place, row)[slice(*row.evidence)]
        self.rejected.write(json_line(all_inert({**record, **where, **candidate, **more})))

    def _entry(self, place: Place, model: str, row: Row) -> Entry:
        self.score_names.update(row.scores)
        at, kind = self._store(row.model_dump_json(exclude_defaults=True)), sys.intern(type_name(row))
        facts = tuple(hash((place.text_at, row.span_id, fact)) for fact in (row.fact, *row.also_facts) if fact)
        return Entry(place, model, at, type_of(row).id(row), kind, _has_columns(row), facts)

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


def _has_columns(row: Row) -> bool:
    return bool(row.columns or row.follow_ups)


def _count_facts(outcome: Outcome) -> int:
    """A run of an earlier release cut its spans finer, and its rows have the numbers to show it."""
    unit, highest = outcome.unit, Counter[str]()
    for row in (row for result in outcome.results for row in result.rows):
        highest[row.span_id] = max(highest[row.span_id], row.fact)
    found = (len(facts_in(span, language(unit.language))) for span in unit.spans)
    return sum(map(max, found, (highest[digest(unit.text[span.start : span.end])] for span in unit.spans)))


def type_of(row: Row) -> RowType:
    try:
        return row_type(type_name(row))
    except ValueError as error:
        raise InputError(f"These rows cannot be collected here: {error}.") from error


def json_line(record: object) -> bytes:
    line = _UNESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(record, ensure_ascii=False))
    return line.encode(errors="replace") + b"\n"


def _with_input(row: Row, inputs: dict[int, Columns]) -> Row:
    """A dataset run's row, with the user's own columns before the pipeline's."""
    if row.input_row is None or row.input_row not in inputs or not type_of(row).keeps_input:
        return row
    return row.model_copy(update={"columns": {**inputs[row.input_row], **row.columns}})
