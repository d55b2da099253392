"""Meeting a quota of rows in waves. A wave depends only on the results before it, never on their timing."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

from sdgq.hashing import fraction
from sdgq.records import Attempt, Quota, Row
from sdgq.samples import find_repeats, row_type, type_name

T = TypeVar("T")

_GOLDEN = (math.sqrt(5) - 1) / 2
_ATTEMPTS_PER_JOB = 24
_QUESTIONS_SHOWN = 12
_PATIENCE = 3
"""A part is given up after this many attempts without a row, and as many again for each row that it gave."""


class UnitSummary(NamedTuple):
    """A unit, as far as planning needs it."""

    unit: int
    leaf: str
    source: str
    parts: int
    rows_per_attempt: float
    """A hopeful guess, for the first wave."""
    case: str = ""


Part = tuple[int, int]
"""A unit, and which of its parts."""
Job = tuple[int, tuple[Attempt, ...] | None]
"""A unit and its attempts. None is every part, once."""


def next_wave(
    summaries: Sequence[UnitSummary],
    quotas: Sequence[Quota],
    seed: int,
    made: Iterable[tuple[int, Attempt]] = (),
    rows: Sequence[Row] = (),
    dropped: Collection[str] = (),
) -> dict[int, list[Attempt]]:
    """The attempts for each unit, given the earlier attempts and all the run's rows. Empty when no more would help."""
    part_of = {attempt.rank: (unit, attempt.part) for unit, attempt in made}
    tries = Counter(part_of.values())
    repeats = find_repeats([type_name(row) for row in rows], rows.__getitem__)
    distinct = [row for n, row in enumerate(rows) if n not in repeats]
    wanted = (row for row in distinct if not dropped or row_type(type_name(row)).id(row) not in dropped)
    yields = Counter(part_of.get(row.rank) for row in wanted)
    fruitful = Counter(part_of.get(rank) for rank in {row.rank for row in distinct})
    asked = defaultdict(list)
    for row in sorted((row for row in distinct if row.fact), key=lambda row: (row.rank, row.variant, row.fact)):
        asked[part_of.get(row.rank)].append((row.fact, row.question))
    wave: dict[int, list[Attempt]] = defaultdict(list)
    rank = max(part_of, default=0)
    for quota, own in by_quota(quotas, ((one, one.leaf, one.case, one.source) for one in summaries if one.parts)):
        parts = _seeded_order(own, seed)
        have, spent = sum(yields[part] for part in parts), sum(tries[part] for part in parts)
        if have >= quota.rows or not parts:
            continue
        # A mix may have many shares of one row, and one miss must not cost each of them ten more tries.
        least = max(0.1, 1 / (spent + 1)) if quota.case else 0.1
        rate = max(have / spent, least) if spent else max(summary.rows_per_attempt for summary in own)
        count = math.ceil((quota.rows - have) / rate * (1.1 if spent else 1))
        for (unit, part), round in _choose(parts, count, tries, fruitful):
            wave[unit].append(Attempt(part, round, rank := rank + 1, tuple(asked[unit, part][-_QUESTIONS_SHOWN:])))
    return dict(wave)


def by_quota(quotas: Iterable[Quota], items: Iterable[tuple[T, str, str, str]]) -> list[tuple[Quota, list[T]]]:
    """Each quota, with the items that count towards it. An item comes with its leaf, its case and its document."""
    counted = defaultdict(list)
    for item, leaf, case, document in items:
        for source in {"", document}:
            counted[case, source].append((item, leaf))
    return [(one, [item for item, leaf in counted[one.case, one.source] if leaf in one.leaves]) for one in quotas]


def _choose(
    parts: list[Part], count: int, tries: Counter[Part], fruitful: Counter[Part | None]
) -> Iterable[tuple[Part, int]]:
    """Parts never tried, then those that have no row yet, then the rest."""

    def turn(part: Part, round: int) -> tuple[int, bool]:
        return round + bool(fruitful[part]), bool(fruitful[part])

    waiting = [(turn(part, tries[part]), place, tries[part]) for place, part in enumerate(parts)]
    heapq.heapify(waiting)
    while waiting and count:
        _, place, round = heapq.heappop(waiting)
        part = parts[place]
        if round - fruitful[part] < _PATIENCE * (1 + fruitful[part]):
            yield part, round
            count -= 1
            heapq.heappush(waiting, (turn(part, round + 1), place, round + 1))


def _seeded_order(summaries: Sequence[UnitSummary], seed: int) -> list[Part]:
    """Any first so many are spread over the documents in proportion, and evenly along each."""
    documents: dict[tuple[str, str], list[UnitSummary]] = defaultdict(list)
    for summary in summaries:
        documents[summary.leaf, summary.source].append(summary)
    keyed = []
    for name, units in documents.items():
        offset = fraction(seed, name)
        parts = _along_document(units, offset)
        # A document's first part goes ahead of every second one, so that a short document is not left out.
        keyed += [(place / len(parts), offset, part) for place, part in enumerate(parts)]
    return [part for *_, part in sorted(keyed)]


def _along_document(units: Sequence[UnitSummary], offset: float) -> list[Part]:
    """Each unit spaces out its own parts, so that a sentence more in one leaves the others' order as it was."""
    keyed = []
    for number, (summary, start) in enumerate(zip(units, _spread(len(units), offset), strict=True)):
        own = sorted(zip(_spread(summary.parts, fraction(offset, number)), range(summary.parts), strict=True))
        keyed += [((start + place) / summary.parts, (summary.unit, part)) for place, (_, part) in enumerate(own)]
    return [part for _, part in sorted(keyed)]


def _spread(count: int, offset: float) -> list[float]:
    """Steps of the golden ratio never bunch up."""
    return [(offset + n * _GOLDEN) % 1 for n in range(count)]


def as_jobs(wave: dict[int, list[Attempt]]) -> Iterable[Job]:
    """A unit's attempts go together, so that they share its prefix, in jobs small enough to spread over workers."""
    for unit, attempts in wave.items():
        for first in range(0, len(attempts), _ATTEMPTS_PER_JOB):
            yield unit, tuple(attempts[first : first + _ATTEMPTS_PER_JOB])
