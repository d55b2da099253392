"""Where to cut a run of texts, decided by their content so that an edit moves only the cuts near it."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

from sdgq.hashing import digest

_OPENING_CHARACTERS = 24

_Rank = tuple[bool, str, str]


def partition(
    texts: Sequence[str], max_bytes: int, gap: int, is_poor_cut: Callable[[int], bool] = lambda index: False
) -> list[slice]:
    """Consecutive slices that each fit in `max_bytes` when joined by `gap` bytes, or hold one text.

    The result is that of cutting at the boundary of lowest rank, and again on each side until all parts fit.
    So a boundary is cut if the stretch between its nearest lower-ranked neighbours is too long,
    which one pass with a stack finds. A poor cut, before the text of that index, ranks after all others.
    """
    offsets = [0, *accumulate(len(text.encode()) + gap for text in texts)]
    if offsets[-1] - gap <= max_bytes:
        return [slice(0, len(texts))] if texts else []
    ranks = _ranks(texts, is_poor_cut)
    cuts = [0, len(texts)]
    stack = [0]
    for right in range(1, len(texts) + 1):
        while len(stack) > 1 and (right == len(texts) or ranks[stack[-1]] > ranks[right]):
            boundary = stack.pop()
            if offsets[right] - offsets[stack[-1]] - gap > max_bytes:
                cuts.append(boundary)
        stack.append(right)
    return [slice(start, end) for start, end in pairwise(sorted(cuts))]


def _ranks(texts: Sequence[str], is_poor_cut: Callable[[int], bool]) -> list[_Rank]:
    """Most edits leave a text's opening alone, so that decides first. Repeats of one text must not tie."""
    seen: Counter[str] = Counter()
    ranks = []
    for index, text in enumerate(texts):
        seen[text] += 1
        ranks.append((is_poor_cut(index), digest(text[:_OPENING_CHARACTERS], seen[text]), digest(text)))
    return ranks
