"""What a whole run will take, from a few pieces of it."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import StatisticsError, fmean, linear_regression
from typing import NamedTuple

from sdgq.planning.rounds import History, PlannedJob, UnitSummary, next_round
from sdgq.records import Quota

_MOST_ROUNDS = 8


class Size(NamedTuple):
    """Of a piece of a run."""

    stratum: str
    """Pieces of one stratum are the same kind of work, as an assistant's answers are, and its refusals."""
    asked: int
    """What its rows and its time grow with."""
    sent: int
    """What its prompts grow with."""
    attempts: int


def choose_sample(sizes: Sequence[Size], count: int) -> set[int]:
    """The positions of about `count` pieces: small and large, of every stratum, and from all along the input."""
    strata, chosen = defaultdict(list), set[int]()
    for position in sorted(range(len(sizes)), key=lambda at: sizes[at].asked):
        strata[sizes[position].stratum].append(position)
    for own in strata.values():
        parts = min(len(own), max(2, math.ceil(count * len(own) / len(sizes))))
        chosen |= {_typical(own[n * len(own) // parts : (n + 1) * len(own) // parts], sizes) for n in range(parts)}
    return chosen


def _typical(positions: list[int], sizes: Sequence[Size]) -> int:
    mean = fmean(sizes[at].asked for at in positions)
    return min((abs(sizes[at].asked - mean), abs(n - len(positions) // 2), at) for n, at in enumerate(positions))[2]


def total(
    sample: Sequence[tuple[Size, float]], sizes: Sequence[Size], by: Callable[[Size], int] = lambda size: size.asked
) -> float:
    """The sum of a value over all `sizes`, given that of a few."""
    sums = []
    for stratum in {size.stratum for size in sizes}:
        own = [(by(size), value) for size, value in sample if size.stratum == stratum]
        sums.append(_scaled_up(own, [by(size) for size in sizes if size.stratum == stratum]))
    return math.fsum(sums)


def _scaled_up(sample: list[tuple[int, float]], sizes: list[int]) -> float:
    """A value is part fixed, and part in proportion to the size. A sample of different sizes shows the parts."""
    size, value = fmean(x for x, _ in sample), fmean(y for _, y in sample)
    steepest = value / max(size, 1)
    try:
        slope = min(max(linear_regression([x for x, _ in sample], [y for _, y in sample]).slope, 0), steepest)
    except StatisticsError:
        slope = steepest
    return len(sizes) * value + slope * (sum(sizes) - len(sizes) * size)


def later_rounds(
    first: list[PlannedJob],
    summaries: Sequence[UnitSummary],
    quotas: Sequence[Quota],
    seed: int,
    rates: Sequence[float],
) -> tuple[list[PlannedJob], float]:
    """The top-up's jobs if each attempt gave its unit's rate of rows, and the rows beyond the quotas."""
    history, jobs, found = History(), first, []
    for _ in range(_MOST_ROUNDS if any(rates) else 0):
        for unit, attempts in jobs:
            history.add_attempts(unit, attempts or ())
            for attempt in attempts or ():
                history.rows[unit, attempt.part] += rates[unit]
                history.fruitful[unit, attempt.part] += bool(rates[unit])
        if not (jobs := next_round(summaries, quotas, seed, history)):
            break
        found += jobs
    return found, max(sum(history.rows.values()) - sum(quota.rows for quota in quotas), 0)
