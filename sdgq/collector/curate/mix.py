"""Samples the training split to a recipe's proportions. Test rows are never sampled or repeated."""

import math
from collections import Counter
from fractions import Fraction

from sdgq.collector.curate.recipe import MAX_ROWS, Part, Recipe
from sdgq.collector.pool import Entry, Pool
from sdgq.errors import InputError
from sdgq.hashing import fraction


def mix(pool: Pool, entries: list[Entry], recipe: Recipe, runs: list[list[str]]) -> tuple[list[Entry], list[str]]:
    """The entries in their order, each as often as it was drawn, and warnings."""
    members: list[list[Entry]] = [[] for _ in recipe.parts]
    drawn: Counter[Entry] = Counter()
    unnamed = []
    for entry in entries:
        run, leaf = entry.place.run.progress.run, entry.place.leaf.name
        part = next((i for i, part in enumerate(recipe.parts) if run in runs[i] and part.takes(leaf)), None)
        if part is None:
            unnamed.append(entry)
        elif entry.test:
            drawn[entry] = 1
        else:
            members[part].append(entry)
    pool.drop(unnamed, "mix", "not in the recipe")
    leaves = sorted({entry.place.leaf.name for entry in unnamed})
    warnings = [f"The recipe leaves out {', '.join(leaves)}."] if leaves else []

    sizes = _sizes(recipe, [len(rows) for rows in members])
    for asked, rows, size in zip(recipe.parts, members, sizes, strict=True):
        if not rows:
            warnings.append(f"The recipe's part {asked.name} has no training rows, so the mix lacks it.")
            continue
        if size > len(rows):
            warnings.append(f"The recipe asks {size} rows of {asked.name}, which has {len(rows)}. Some repeat.")
        rounds, extra = divmod(size, len(rows))
        shuffled = sorted(rows, key=lambda entry: fraction("mix", recipe.seed, entry.id))
        drawn.update({entry: rounds + (place < extra) for place, entry in enumerate(shuffled)})
        pool.drop([entry for entry in rows if not drawn[entry]], "mix", "not sampled")
    return [entry for entry in entries for _ in range(drawn[entry])], warnings


def _sizes(recipe: Recipe, available: list[int]) -> list[int]:
    sizes = [_fixed_size(part, rows) for part, rows in zip(recipe.parts, available, strict=True)]
    weights = {i: Fraction(str(part.weight)) for i, part in enumerate(recipe.parts) if part.weight and available[i]}
    if weights:
        whole = sum(weights.values())
        most_without_repeats = int(min(available[i] * whole / weight for i, weight in weights.items()))
        total = most_without_repeats if recipe.rows is None else recipe.rows - sum(sizes)
        if total < 0:
            raise InputError.at(recipe.path, f"has {sum(sizes)} rows in its unweighted parts. Raise `rows`.")
        exact = {i: total * weight / whole for i, weight in weights.items()}
        spare = total - sum(map(math.floor, exact.values()))
        for place, i in enumerate(sorted(exact, key=lambda i: -(exact[i] % 1))):
            sizes[i] = math.floor(exact[i]) + (place < spare)
    if sum(sizes) > MAX_ROWS:
        raise InputError.at(recipe.path, f"asks for more than {MAX_ROWS:,} rows. Lower its amounts.")
    return sizes


def _fixed_size(part: Part, available: int) -> int:
    if part.weight is not None or not available:
        return 0
    if part.count is not None:
        return part.count
    # As in InstructLab, a whole number other than 1 is a count, and any other number is a factor.
    size = 1 if part.sampling_size is None else part.sampling_size
    return size if isinstance(size, int) and size != 1 else int(available * Fraction(str(size)))
