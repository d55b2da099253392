"""Turning shares into whole numbers of rows."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate, pairwise

from sdgq.hashing import fraction
from sdgq.records import (
    JobInput,
    Quota,
    RunSpec,
)


def apportion(weights: Sequence[float | Fraction], total: int) -> list[int]:
    """By largest remainder, so each count is within one of its share."""
    exact = [Fraction(weight) for weight in weights]
    whole = sum(exact)
    shares = [total * weight / whole for weight in exact]
    counts = [math.floor(share) for share in shares]
    for n in sorted(range(len(shares)), key=lambda n: counts[n] - shares[n])[: total - sum(counts)]:
        counts[n] += 1
    return counts


def quotas_of(mix: Mapping[str, float], leaves: Sequence[str], rows: int) -> list[Quota]:
    cases = mix or {"": 1}
    counts = zip(cases, apportion(list(cases.values()), rows), strict=True)
    return [Quota(leaves=tuple(leaves), rows=count, case=case) for case, count in counts if count]


def quotas_by_document(mix: Mapping[str, float], units: Sequence[JobInput], seed: int) -> list[Quota]:
    """A row for each part. A document's quotas depend on it alone, so its rows outlast an edit to another."""
    sizes, quotas = Counter[tuple[str, str]](), []
    for unit in units:
        sizes[unit.leaf, unit.source] += unit.parts
    for (leaf, source), size in sizes.items():
        # Each rounds up or down by its own draw. To the nearest, many short documents would give a small share nothing.
        draw = fraction(seed, "mix", leaf, source)
        edges = [math.floor(round(size * share / sum(mix.values()), 9) + draw) for share in accumulate(mix.values())]
        counts = zip(mix, (end - start for start, end in pairwise([0, *edges])), strict=True)
        quotas += [Quota(leaves=(leaf,), rows=count, case=case, source=source) for case, count in counts if count]
    return quotas


def with_wordings(spec: RunSpec, count: int) -> RunSpec:
    """A document's quotas are of its spans, so they grow with the wordings of each. `--rows` does not."""
    quotas = tuple(one.model_copy(update={"rows": one.rows * count}) if one.source else one for one in spec.quotas)
    return spec.model_copy(update={"questions_per_span": count, "quotas": quotas})


def for_each_case(mix: Mapping[str, float], units: Sequence[JobInput]) -> list[JobInput]:
    return [unit.model_copy(update={"case": case}) if case else unit for case in mix or [""] for unit in units]
