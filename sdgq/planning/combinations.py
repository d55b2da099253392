"""Dealing the values of `--vary` to rows, so that each has its share and no two variables move together."""

import random
from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import groupby

from sdgq.planning.shares import apportion

Row = tuple[int, ...]

_TRIES_A_ROW, _MOST_TRIES = 300, 60_000
"""Among more rows than that reaches, chance alone leaves two variables about independent."""


def combinations(variables: Sequence[Sequence[float]], total: int) -> Counter[Row]:
    """The rows for each combination, given each variable's weights. A combination has the position of each value."""
    rows: list[Row] = [()] * total
    for weights in variables:
        rows = sorted(_with_variable(rows, apportion(weights, total)))
    return Counter(rows)


def _with_variable(rows: list[Row], counts: list[int]) -> list[Row]:
    """Equal rows divide the values by their shares, as far as whole numbers go. The others take what is left."""
    dealt: list[Row] = []
    others: list[Row] = []
    whole_shares: dict[int, list[int]] = {}
    for row, equal in groupby(rows):
        if (size := len(list(equal))) not in whole_shares:
            whole_shares[size] = [v for v, count in enumerate(counts) for _ in range(size * count // len(rows))]
        dealt += ((*row, value) for value in whole_shares[size])
        others += [row] * (size - len(whole_shares[size]))
    left = list((Counter(dict(enumerate(counts))) - Counter(row[-1] for row in dealt)).elements())
    return dealt + _balanced(others, left, dealt, counts)


def _balanced(rows: list[Row], values: list[int], dealt: list[Row], counts: list[int]) -> list[Row]:
    """Deals by chance, then swaps two rows' values wherever that brings the pairs nearer to their expected counts."""
    chance, total = random.Random(0), sum(counts)
    chance.shuffle(values)
    everything = dealt + [(*row, value) for row, value in zip(rows, values, strict=True)]
    sizes = Counter(trait for row in everything for trait in _traits(row[:-1]))
    pairs = Counter((trait, row[-1]) for row in everything for trait in _traits(row[:-1]))

    def excess(trait: Hashable, value: int) -> int:
        return total * pairs[trait, value] - sizes[trait] * counts[value]

    for _ in range(min(_TRIES_A_ROW * len(rows), _MOST_TRIES)):
        i, j = chance.randrange(len(rows)), chance.randrange(len(rows))
        a, b = values[i], values[j]
        apart = [(x, y) for x, y in zip(_traits(rows[i]), _traits(rows[j]), strict=True) if x != y and a != b]
        # Half the change in the sum of the squared excesses, over `total`.
        if sum(excess(x, b) - excess(x, a) + excess(y, a) - excess(y, b) + 2 * total for x, y in apart) <= 0:
            values[i], values[j] = b, a
            for x, y in apart:
                pairs.update({(x, a): -1, (x, b): 1, (y, a): 1, (y, b): -1})
    return [(*row, value) for row, value in zip(rows, values, strict=True)]


def _traits(row: Row) -> list[Hashable]:
    """Its value of each variable, and its whole combination, so that equal rows also get different values."""
    return [*enumerate(row), (None, row)]
