"""Meeting a quota of rows in rounds. A round depends only on the results before it, never on their timing."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple, TypeVar

from sdgq.hashing import fraction
from sdgq.records import Attempt, Quota, Row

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
    """A hopeful guess, for the first round."""
    case: str = ""
    is_chunk: bool = False


Part = tuple[int, int]
"""A unit, and which of its parts."""


class PlannedJob(NamedTuple):
    unit: int
    attempts: tuple[Attempt, ...] | None
    """None is every part, once."""


@dataclass
class History:
    """What came of a run's attempts so far."""

    part_of: dict[int, Part] = field(default_factory=dict)
    """By each attempt's rank."""
    rows: defaultdict[Part | None, float] = field(default_factory=lambda: defaultdict(float))
    fruitful: Counter[Part | None] = field(default_factory=Counter)
    """How many attempts gave a row."""
    asked: defaultdict[Part | None, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))
    closed: set[Part] = field(default_factory=set)
    """Those of which the user wants no row."""

    def add_attempts(self, unit: int, attempts: Iterable[Attempt]) -> None:
        self.part_of |= {attempt.rank: (unit, attempt.part) for attempt in attempts}

    def add_rows(self, kept: Sequence[Row], refused: Sequence[Row]) -> None:
        for row in kept:
            self.rows[self.part_of.get(row.rank)] += 1
        self.fruitful.update(self.part_of.get(rank) for rank in {row.rank for row in kept})
        for row in sorted((row for row in (*kept, *refused) if row.fact), key=attrgetter("rank", "variant", "fact")):
            self.asked[self.part_of.get(row.rank)].append((row.fact, row.question))


def first_round(summaries: Sequence[UnitSummary], quotas: Sequence[Quota], seed: int) -> list[PlannedJob]:
    counted = {leaf for quota in quotas for leaf in quota.leaves}
    free = (one for one in summaries if one.parts and one.leaf not in counted)
    # A run that is stopped halfway should not have only the first chapters. A table goes from its top.
    whole = [PlannedJob(one.unit, None) for one in sorted(free, key=lambda one: one.is_chunk * one.unit * _GOLDEN % 1)]
    return _in_turns(whole, summaries) + next_round(summaries, quotas, seed, History())


def next_round(
    summaries: Sequence[UnitSummary], quotas: Sequence[Quota], seed: int, history: History
) -> list[PlannedJob]:
    """Empty when the quotas are met, or no more attempts would help."""
    tries, rank = Counter(history.part_of.values()), max([0, *history.part_of])
    changed = {unit for own_rank, (unit, _) in history.part_of.items() if own_rank < 0}  # A refresh asks these first.
    planned: dict[int, list[Attempt]] = defaultdict(list)
    for quota, own in _units_by_quota(quotas, summaries):
        parts = _seeded_order(own, seed)
        have, spent = sum(history.rows.get(part, 0) for part in parts), sum(tries[part] for part in parts)
        if have >= quota.rows or not parts:
            continue
        # A mix may have many shares of one row, and one miss must not cost each of them ten more tries.
        least = max(0.1, 1 / (spent + 1)) if quota.case else 0.1
        rate = max(have / spent, least) if spent else max(summary.rows_per_attempt for summary in own)
        count = math.ceil((quota.rows - have) / rate * (1.1 if spent else 1))
        parts = sorted((part for part in parts if part not in history.closed), key=lambda part: part[0] not in changed)
        for (unit, part), round in _choose(parts, count, tries, history.fruitful):
            asked = tuple(history.asked[unit, part][-_QUESTIONS_SHOWN:])
            planned[unit].append(Attempt(part, round, rank := rank + 1, asked))
    return _in_turns(_as_jobs(planned), summaries)


def share_of_changed(
    summaries: Sequence[UnitSummary], quotas: Sequence[Quota], seed: int, made: Mapping[int, Sequence[Attempt]]
) -> list[PlannedJob]:
    """In a refresh, asks the changed units as densely as the others were. `made` has the attempts of those others.

    The new attempts rank below zero, so that their rows take the place of the earlier run's last.
    """
    chosen: list[tuple[Part, int]] = []
    for _, own in _units_by_quota(quotas, summaries):
        same, changed = ([one for one in own if (one.unit in made) is wanted] for wanted in (True, False))
        density = sum(len(made[one.unit]) for one in same) / max(sum(one.parts for one in same), 1)
        parts = _seeded_order(changed, seed)
        chosen += _choose(parts, math.ceil(density * len(parts)), Counter(), Counter())
    lowest = min(0, *(attempt.rank for own in made.values() for attempt in own))
    planned = defaultdict(list)
    for rank, ((unit, part), round) in enumerate(chosen, lowest - len(chosen)):
        planned[unit].append(Attempt(part, round, rank))
    return _in_turns(_as_jobs(planned), summaries)


def _units_by_quota(quotas: Sequence[Quota], summaries: Iterable[UnitSummary]) -> list[tuple[Quota, list[UnitSummary]]]:
    return by_quota(quotas, ((one, one.leaf, one.case, one.source) for one in summaries if one.parts))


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


def _as_jobs(planned: dict[int, list[Attempt]]) -> list[PlannedJob]:
    """A unit's attempts go together, so that they share its prefix, in jobs small enough to spread over workers."""
    return [
        PlannedJob(unit, tuple(attempts[first : first + _ATTEMPTS_PER_JOB]))
        for unit, attempts in planned.items()
        for first in range(0, len(attempts), _ATTEMPTS_PER_JOB)
    ]


def _in_turns(jobs: list[PlannedJob], summaries: Sequence[UnitSummary]) -> list[PlannedJob]:
    """Documents, and the cases of a mix, take turns, so that a run that is stopped halfway has rows of them all."""
    group_of = {one.unit: (one.leaf, one.source, one.case) for one in summaries}
    sizes, seen = Counter(group_of[job.unit] for job in jobs), Counter[tuple[str, str, str]]()

    def turn(job: PlannedJob) -> float:
        seen[group := group_of[job.unit]] += 1
        return (seen[group] - 1) / sizes[group]

    return sorted(jobs, key=turn)
