"""Cuts excluded spans out of the runs before anything is made of them, so that no file of the output has their text."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from sdgq.collector.curate.step import EXCLUDED
from sdgq.hashing import digest
from sdgq.records import ChunkInput, JobResult, Leaf, Record, Rejection, Row, Seed, Span, as_chunk
from sdgq.row_types import type_of
from sdgq.row_types.base import strings
from sdgq.run_state import Outcome, StoredRun
from sdgq.text.words import words

_FEWEST_WORDS = 4
"""A shorter span is looked for only as it was written, since its words may meet by chance."""

Range = tuple[int, int]


def without_spans(runs: dict[str, StoredRun], ids: set[str], removed: set[str]) -> dict[str, StoredRun]:
    """`removed` has the ids that earlier outputs left out.

    It gains those of the spans that are found and, as the runs are read, those of their rows.
    """
    if not (wanted := ids | removed):
        return runs
    runs = {name: _without_seeds(run, lambda seed: _seed_id(seed) in wanted) for name, run in runs.items()}
    if not (texts := _texts(runs.values(), wanted, removed)):
        return runs
    cut = _SpanRemover(texts, removed)
    return {name: cut.run(run) for name, run in runs.items()}


def cutter(runs: Iterable[StoredRun], ids: set[str], removed: set[str]) -> Callable[[Outcome], Outcome]:
    """The same, for one outcome at a time."""
    texts = _texts(runs, ids, removed) if ids else set()
    return _SpanRemover(texts, removed).outcome if texts else lambda outcome: outcome


def _texts(runs: Iterable[StoredRun], ids: set[str], removed: set[str]) -> set[str]:
    outcomes = (outcome for run in runs for outcome in run.outcomes())
    texts = {text for outcome in outcomes for text in _passages(outcome) if digest(text) in ids}
    removed.update(map(digest, texts))
    return texts


def _seed_id(seed: Seed) -> str:
    """A skill's rows have this as their span id."""
    return digest(seed.model_dump_json())


def _without_seeds(run: StoredRun, is_unwanted: Callable[[Seed], bool]) -> StoredRun:
    """An empty one takes the place of each, since units know their seeds by position."""

    def cleared(leaf: Leaf) -> Leaf:
        seeds = tuple(Seed(pairs=()) if is_unwanted(seed) else seed for seed in leaf.seeds)
        return leaf.model_copy(update={"seeds": seeds})

    return replace(run, spec=run.spec.model_copy(update={"leaves": tuple(map(cleared, run.spec.leaves))}))


def _passages(outcome: Outcome) -> Iterator[str]:
    """All that a span id may be the hash of. An earlier release cut its spans otherwise, as its rows show."""
    unit = as_chunk(outcome.unit)
    rows = (row for result in outcome.results for row in (*result.rows, *(one.candidate for one in result.rejections)))
    places = {(span.start, span.end) for span in unit.spans} | {row.evidence for row in rows if row.evidence}
    whole = set() if unit.spans else {(0, len(unit.text))}
    return filter(None, (unit.text[start:end] for start, end in places | whole))


class _SpanRemover:
    def __init__(self, texts: set[str], removed: set[str]) -> None:
        longest_first = sorted(texts, key=lambda text: (-len(text), text))
        self._exact = re.compile("|".join(map(_as_whole_words, longest_first)))
        self._worded = [_worded(text) for text in texts if len(words(text)) >= _FEWEST_WORDS]
        self._removed = removed

    def run(self, run: StoredRun) -> StoredRun:
        # A taxonomy's examples often quote its documents, and a caption may be one in other markup.
        spec = _without_seeds(run, self._is_in).spec.model_copy(update={"captions": {}})
        return replace(run, spec=spec, outcomes=lambda: map(self.outcome, run.outcomes()))

    def outcome(self, outcome: Outcome) -> Outcome:
        text = as_chunk(outcome.unit).text
        cuts = [found.span() for found in self._exact.finditer(text)]
        gaps = _gaps(text, cuts)
        unit = self._unit(as_chunk(outcome.unit), cuts, gaps) if cuts else outcome.unit
        return replace(outcome, unit=unit, results=tuple(self._result(one, cuts, gaps) for one in outcome.results))

    def _unit(self, unit: ChunkInput, cuts: list[Range], gaps: list[Range]) -> ChunkInput:
        edges = [0, *(edge for gap in gaps for edge in gap), len(unit.text)]
        text = "".join(unit.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        # A span's lead and statement, and a chunk's cautions, may quote its other spans.
        spans = tuple(
            Span(_place(one.start, gaps), _place(one.end, gaps), one.shape, self._exact.sub("", one.statement))
            for one in unit.spans
            if not _meets((one.start, one.end), cuts)
        )
        text_id = (unit.text_id or digest(unit.text)) if text else ""
        return unit.model_copy(update={"text": text, "text_id": text_id, "spans": spans, "cautions": ()})

    def _result(self, result: JobResult, cuts: list[Range], gaps: list[Range]) -> JobResult:
        rows, rejections = [], []
        for row in result.rows:
            if self._rests_on(row, cuts):
                self._removed.add(id := type_of(row).id(row))
                trace = Row(span_id=row.span_id)
                why = Rejection(stage="collect", reason=EXCLUDED, candidate=trace, detail=id, code="curated")
                rejections.append(why)
            else:
                rows.append(_moved(row, gaps))
        for rejection in result.rejections:
            row = rejection.candidate
            row = Row(span_id=row.span_id) if self._rests_on(row, cuts) else _moved(row, gaps)
            # A detail may be a whole reply, on any of the chunk's spans.
            hides = rejection.reason != EXCLUDED and (cuts or self._quotes(rejection.detail))
            rejections.append(rejection.model_copy(update={"candidate": row} | ({"detail": ""} if hides else {})))
        return result.model_copy(update={"rows": tuple(rows), "rejections": tuple(rejections)})

    def _rests_on(self, row: Row, cuts: list[Range]) -> bool:
        """A context of its own is the chunk rewritten, where the span cannot be found again."""
        is_cut = cuts and (row.context or row.span_id in self._removed or _meets(row.evidence or (0, 0), cuts))
        return bool(is_cut) or self._is_in(row)

    def _is_in(self, record: Record) -> bool:
        return any(map(self._quotes, strings(record.model_dump(mode="json", exclude={"type", "span_id"}))))

    def _quotes(self, text: str) -> bool:
        said = _worded(text)
        return bool(self._exact.search(text)) or any(one in said for one in self._worded)


def _as_whole_words(text: str) -> str:
    """A pattern that does not find "costs 5" in "costs 50". Scripts without spaces have no such edges."""
    before, after = (r"\b" if edge.isascii() and edge.isalnum() else "" for edge in (text[0], text[-1]))
    return f"(?a:{before}){re.escape(text)}(?a:{after})"


def _worded(text: str) -> str:
    return f" {' '.join(words(text))} "


def _gaps(text: str, cuts: list[Range]) -> list[Range]:
    """Each cut with the white space on one side of it. The larger break stays, so that two blocks do not become one."""
    gaps: list[Range] = []
    for start, end in cuts:
        if gaps and not text[gaps[-1][1] : start].strip():
            start = gaps.pop()[0]
        before, after = len(text[:start].rstrip()), len(text) - len(text[end:].lstrip())
        goes_left = after == len(text) or (before > 0 and text[before:start].count("\n") <= text[end:after].count("\n"))
        gaps.append((before, end) if goes_left else (start, after))
    return gaps


def _meets(place: Range, cuts: list[Range]) -> bool:
    return any(place[0] < end and start < place[1] for start, end in cuts)


def _place(at: int, gaps: list[Range]) -> int:
    return at - sum(min(end, at) - start for start, end in gaps if start < at)


def _moved(row: Row, gaps: list[Range]) -> Row:
    if not (gaps and row.evidence):
        return row
    return row.model_copy(update={"evidence": (_place(row.evidence[0], gaps), _place(row.evidence[1], gaps))})
