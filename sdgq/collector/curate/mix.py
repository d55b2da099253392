"""Samples the training split to a recipe's proportions. Test rows are never sampled or repeated."""

from collections import Counter
from fractions import Fraction

from sdgq.collector.curate.recipe import MAX_ROWS, Recipe, RecipePart
from sdgq.collector.curate.step import Curation, Dropped, Sorted
from sdgq.collector.store import RowRef
from sdgq.errors import InputError
from sdgq.hashing import fraction
from sdgq.planning.shares import apportion


def mix(refs: list[RowRef], curation: Curation, recipe: Recipe, runs: list[list[str]]) -> Sorted:
    """Keeps the rows in their order, each as often as it was drawn."""
    members: list[list[RowRef]] = [[] for _ in recipe.parts]
    drawn: Counter[RowRef] = Counter()
    unnamed = []
    for ref in refs:
        run, leaf = ref.provenance.run.progress.run, ref.leaf.name
        part = next((i for i, part in enumerate(recipe.parts) if run in runs[i] and part.takes(leaf)), None)
        if part is None:
            unnamed.append(ref)
        elif ref.is_test:
            drawn[ref] = 1
        else:
            members[part].append(ref)
    dropped, warnings = [Dropped(ref, "not in the recipe", "mix") for ref in unnamed], curation.warnings
    if leaves := sorted({ref.leaf.name for ref in unnamed}):
        warnings.append(f"The recipe leaves out {', '.join(leaves)}.")

    sizes = _sizes(recipe, [len(rows) for rows in members])
    for asked, rows, size in zip(recipe.parts, members, sizes, strict=True):
        if not rows:
            warnings.append(f"The recipe's part {asked.name} has no training rows, so the mix lacks it.")
            continue
        if size > len(rows):
            warnings.append(f"The recipe asks {size} rows of {asked.name}, which has {len(rows)}. Some repeat.")
        rounds, extra = divmod(size, len(rows))
        shuffled = sorted(rows, key=lambda ref: fraction("mix", recipe.seed, ref.id))
        drawn.update({ref: rounds + (n < extra) for n, ref in enumerate(shuffled)})
        dropped += (Dropped(ref, "not sampled", "mix") for ref in rows if not drawn[ref])
    return [ref for ref in refs for _ in range(drawn[ref])], dropped


def _sizes(recipe: Recipe, available: list[int]) -> list[int]:
    sizes = [_fixed_size(part, rows) for part, rows in zip(recipe.parts, available, strict=True)]
    weights = {i: Fraction(str(part.weight)) for i, part in enumerate(recipe.parts) if part.weight and available[i]}
    if weights:
        whole = sum(weights.values())
        most_without_repeats = int(min(available[i] * whole / weight for i, weight in weights.items()))
        total = most_without_repeats if recipe.rows is None else recipe.rows - sum(sizes)
        if total < 0:
            raise InputError.at(recipe.path, f"has {sum(sizes)} rows in its unweighted parts. Raise `rows`.")
        for i, size in zip(weights, apportion(list(weights.values()), total), strict=True):
            sizes[i] = size
    if sum(sizes) > MAX_ROWS:
        raise InputError.at(recipe.path, f"asks for more than {MAX_ROWS:,} rows. Lower its amounts.")
    return sizes


def _fixed_size(part: RecipePart, available: int) -> int:
    if part.weight is not None or not available:
        return 0
    if part.count is not None:
        return part.count
    # As in InstructLab, a whole number other than 1 is a count, and any other number is a factor.
    size = 1 if part.sampling_size is None else part.sampling_size
    return size if isinstance(size, int) and size != 1 else int(available * Fraction(str(size)))
