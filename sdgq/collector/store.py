"""The accepted rows of the runs being collected. Their text waits in a file, so memory stays small."""

import sys
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import IO

from sdgq.files.image_cells import as_given
from sdgq.files.inert import inert
from sdgq.hashing import digest
from sdgq.records import Columns, JobInput, Leaf, Rejection, Row, RunSpec, as_chunk, images_of, input_rows
from sdgq.row_types import type_name, type_of
from sdgq.row_types.base import strings
from sdgq.run_state import Outcome, StoredRun

SPLITS = ("train", "validation", "test")


class Spool:
    """A file of texts. Each is known by its offset and its length, packed into one number."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size, self._is_at_end = file, 0, True
        self.row: Callable[[int], Row] = lru_cache(16)(lambda at: Row.model_validate_json(self.get(at)))

    def put(self, text: str) -> int:
        if not self._is_at_end:
            self._file.seek(self._size)
        length = self._file.write(text.encode())
        self._size, self._is_at_end = self._size + length, True
        return (self._size - length) << 32 | length

    def get(self, at: int) -> bytes:
        offset, length = divmod(at, 2**32)
        self._file.seek(offset)
        self._is_at_end = False
        return self._file.read(length)


@dataclass(slots=True, eq=False)
class Provenance:
    """What the rows of one job's input share."""

    store: "RowStore"
    run: StoredRun
    leaf: Leaf
    source: str
    section: str
    text_at: int
    text_id: str
    """Empty where the input has no text."""
    read_by: str
    case: str
    spans: tuple[tuple[str, slice], ...] = ()
    """The id of each, and its place in the text."""
    facts: int = 0
    language: str = ""

    @property
    def chunk_id(self) -> str:
        """Its name among what was left out. There, the bare hash of a text means an excluded span."""
        return f"chunk-{self.text_id}"

    @property
    def text(self) -> str:
        return self.store.spool.get(self.text_at).decode()

    def context_of(self, row: Row) -> str:
        return self.text if row.context is None else row.context


@dataclass(slots=True, eq=False)
class RowRef:
    """A handle on an accepted row."""

    provenance: Provenance
    model: str
    id: str
    type: str
    at: int
    original_at: int
    has_columns: bool
    """Whether it may add columns to those that every row of its leaf has."""
    facts: tuple[int, ...]
    """Those that it asks for. Each is equal for all the wordings of its fact."""
    split: str = "train"

    @property
    def row(self) -> Row:
        return self.provenance.store.spool.row(self.at)

    @property
    def original(self) -> Row:
        """As the pipeline made it."""
        return self.provenance.store.spool.row(self.original_at)

    @property
    def spec(self) -> RunSpec:
        return self.provenance.run.spec

    @property
    def leaf(self) -> Leaf:
        return self.provenance.leaf

    @property
    def is_test(self) -> bool:
        return self.split == "test"

    @property
    def context(self) -> str:
        return self.provenance.context_of(self.row)

    @property
    def questions(self) -> list[str]:
        """What its user says, in every turn."""
        row = self.row
        if self.spec.outside:
            return list(strings([turn["content"] for turn in row.columns["messages"] if turn["role"] == "user"]))
        return [*type_of(row).texts(row), *(pair.question for pair in row.follow_ups)]

    @property
    def origin(self) -> Columns:
        """The columns that say where it came from."""
        where, row, context = self.provenance, self.row, self.context
        # The places are those in the context as it will be written.
        start, end = [len(inert(context[:at])) for at in row.evidence] if row.evidence else (None, None)
        context = inert(context)
        origin: Columns = {"kind": "outside" if self.spec.outside else self.leaf.kind, "leaf": self.leaf.name}
        origin |= {"source": where.source, "section": where.section, "context": context}
        origin |= {"evidence": context[start:end] if row.evidence else "", "evidence_start": start, "evidence_end": end}
        scores = {name: row.scores.get(name) for name in sorted(where.store.score_names)}
        origin |= {"model": self.model, "pipeline": self.spec.pipeline, "scores": scores or None}
        return origin | ({"read_by": where.read_by} if where.store.has_readings else {})

    def update(self, row: Row) -> None:
        """It keeps its id, under which a review knows it."""
        self.at = self.provenance.store.spool.put(row.model_dump_json(exclude_defaults=True))
        self.has_columns = _has_columns(row)


@dataclass(eq=False)
class RowStore:
    spool: Spool
    kept_ids: Collection[str] = ()
    """Those of the rows that a review keeps, even if the pipeline rejected them."""
    accepted: list[RowRef] = field(default_factory=list)
    rescued: dict[RowRef, Rejection] = field(default_factory=dict)
    passages: list[RowRef] = field(default_factory=list)
    """The chunks that have spans, as rows of plain text."""
    provenances: list[Provenance] = field(default_factory=list)
    score_names: set[str] = field(default_factory=set)
    has_readings: bool = False
    """Whether any text was read from a picture."""
    _first_cases: dict[tuple[int, str], str] = field(default_factory=dict)

    def add(self, run: StoredRun, leaf: Leaf, outcome: Outcome) -> tuple[Provenance, list[Rejection]]:
        """Stores its rows, and returns what did not become one."""
        unit, rejections = outcome.unit, []
        provenance = self._provenance(run, leaf, unit)
        inputs = {number: as_given(row, images_of(unit)) for number, row in input_rows(unit).items()}
        for result in outcome.results:
            self.accepted += (self._ref(provenance, result.model, _with_input(row, inputs)) for row in result.rows)
            for rejection in result.rejections:
                row = _with_input(rejection.candidate, inputs)
                rejection = rejection.model_copy(update={"candidate": row})
                if self.kept_ids and type_of(row).id(row) in self.kept_ids:
                    self.rescued[self._ref(provenance, result.model, row)] = rejection
                else:
                    rejections.append(rejection)
        return provenance, [*rejections, *_lost(outcome, inputs)]

    def chunks_in(self, ids: set[str]) -> set[str]:
        """The text ids of the chunks that `ids` name, themselves or as passages."""
        passages = {passage.provenance.text_id for passage in self.passages if passage.id in ids}
        return passages | {one.text_id for one in self.provenances if one.chunk_id in ids}

    def _provenance(self, run: StoredRun, leaf: Leaf, unit: JobInput) -> Provenance:
        chunk = as_chunk(unit)
        text = (self.spool.put(chunk.text), chunk.text_id or (digest(chunk.text) if chunk.text else ""))
        provenance = Provenance(self, run, leaf, unit.source, unit.section, *text, chunk.read_by, unit.case)
        self.has_readings |= bool(chunk.read_by)
        self.provenances.append(provenance)
        # A mix has each chunk once for every case, and its spans count once.
        if chunk.spans and self._first_cases.setdefault((id(run), leaf.name), unit.case) == unit.case:
            places = (slice(span.start, span.end) for span in chunk.spans)
            provenance.spans, provenance.language = tuple((digest(chunk.text[at]), at) for at in places), chunk.language
            headings = "".join(f"{'#' * level} {heading}\n\n" for level, heading in enumerate(chunk.headings[:6], 1))
            if not chunk.text_id:  # What is left of a chunk after an exclusion may not read as a whole.
                self.passages.append(
                    self._ref(provenance, "", Row(type="text", columns={"text": headings + chunk.text}))
                )
        return provenance

    def _ref(self, provenance: Provenance, model: str, row: Row) -> RowRef:
        self.score_names.update(row.scores)
        at, type = self.spool.put(row.model_dump_json(exclude_defaults=True)), sys.intern(type_name(row))
        facts = tuple(hash((provenance.text_at, row.span_id, fact)) for fact in (row.fact, *row.also_facts) if fact)
        return RowRef(provenance, model, type_of(row).id(row), type, at, at, _has_columns(row), facts)


def _has_columns(row: Row) -> bool:
    return bool(row.columns or row.follow_ups)


def _lost(outcome: Outcome, inputs: dict[int, Columns]) -> Iterator[Rejection]:
    """One for each job that has no result or, in a table, for each row of such a job."""
    if not outcome.missing:
        return
    rows = (row for one in outcome.results for row in (*one.rows, *(no.candidate for no in one.rejections)))
    unanswered = sorted(inputs.keys() - {row.input_row for row in rows})
    candidates = [_with_input(Row(input_row=number), inputs) for number in unanswered] if inputs else [Row()]
    for state, cause in outcome.missing[:1] if inputs else outcome.missing:
        yield from (
            Rejection(stage="job", reason=state, candidate=row, detail=cause, code="lost") for row in candidates
        )


def _with_input(row: Row, inputs: dict[int, Columns]) -> Row:
    """A dataset run's row, with the user's own columns before the pipeline's."""
    if row.input_row is None or row.input_row not in inputs or not type_of(row).keeps_input:
        return row
    return row.model_copy(update={"columns": {**inputs[row.input_row], **row.columns}})
