"""Chooses the test rows. A row's side depends on a hash of its content, so it is the same next week."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from sdgq.collector.curate import duplicates
from sdgq.collector.export import mcq
from sdgq.collector.store import RowRef
from sdgq.config.options import SPLIT_BY, DatasetOptions
from sdgq.hashing import fraction
from sdgq.row_types import row_type
from sdgq.row_types.paraphrases import Embed
from sdgq.text.words import words

log = logging.getLogger(__name__)

_NEVER = 1.0
"""A draw that no test size is above."""
_VALIDATION_SHARE = 0.1
_MLX_BATCH = 4
"""mlx-lm stops at a file with fewer rows than its batch, and this is its default."""


def hold_out(refs: list[RowRef], options: DatasetOptions, embed: Embed | None) -> float:
    """Sets each row's `split`. Returns the test size that it took, which a remix must inherit."""
    if not options.test_size:
        return 0.0
    size, draws = options.test_size, _draws(refs, options, embed)
    if mcq.is_wanted(ref.provenance.run for ref in refs):
        questions = map(draws.__getitem__, mcq.offered(refs))
        # The user may have given no size, so it must neither take every row nor miss every question.
        size = max(min(size, math.floor(100 * max(draws.values())) / 100), _size_for(1, questions, draws.values()))
    if options.format == "mlx":
        size = max(size, _size_for(_MLX_BATCH, draws.values(), draws.values()))
    if size > options.test_size:
        log.info("A test size of %s gave too few test rows to score on, so it is %s.", options.test_size, size)
    for ref, draw in draws.items():
        ref.split = "test" if draw < size else "train"
    return size


def _size_for(count: int, wanted: Iterable[float], draws: Collection[float]) -> float:
    """The least size that holds out so many `wanted` draws. It is 0 if that leaves too few of all for training."""
    lowest = sorted(wanted)[:count]
    size = _size_above(lowest[-1]) if len(lowest) == count else _NEVER
    left = sum(draw >= size for draw in draws)
    return size if size < _NEVER and left >= max(len(draws) / 2, 2 * count) else 0.0


def _size_above(draw: float) -> float:
    """The least size, in whole per cents, that holds the draw out."""
    return (math.floor(100 * draw) + 1) / 100


def _draws(refs: list[RowRef], options: DatasetOptions, embed: Embed | None) -> dict[RowRef, float]:
    """A row is held out at any test size above its draw."""
    by = options.split_by or SPLIT_BY[0]
    draws = _draws_of_wordings(refs) if by == "question" else _draws_of_chunks(refs, by)
    if any(ref.spec.outside for ref in refs):
        _join_copies(draws, embed)
    return draws


def _draws_of_chunks(refs: list[RowRef], by: str) -> dict[RowRef, float]:
    draws, of_chunk = {}, dict[str, float]()
    for ref in refs:
        provenance, row = ref.provenance, ref.row
        chunk = provenance.source if by == "document" and provenance.text_id else provenance.text_id
        draw = fraction("split", chunk or row_type(ref.type).split_key(row, provenance.run.spec))
        # A passage that two documents share stays on one side.
        draws[ref] = of_chunk.setdefault(provenance.text_id, draw) if provenance.text_id else draw
    return draws


def _draws_of_wordings(refs: list[RowRef]) -> dict[RowRef, float]:
    """A fact's first wording is always trained on, so the others are held out the more often."""
    first: dict[tuple[str, int], int] = {}
    follow_ups: set[tuple[str, ...]] = set()
    for row in (ref.row for ref in refs):
        first[row.span_id, row.fact] = min(row.variant, first.get((row.span_id, row.fact), row.variant))
        follow_ups.update(tuple(words(pair.question)) for pair in row.follow_ups)
    draws = {}
    for ref in refs:
        row = ref.row
        wordings, later = ref.spec.questions_per_span, row.variant - first[row.span_id, row.fact]
        # A fact may get any number of wordings, so its second alone makes up for the first.
        weight = (2 if later == 1 else 1) if row.fact else wordings / max(wordings - 1, 1)
        fact = f"{row.span_id}.{row.fact}" if row.fact else row.span_id
        is_new = later and tuple(words(row.question)) not in follow_ups
        draws[ref] = fraction("split", fact, row.variant) / weight if is_new else _NEVER
    return draws


def _join_copies(draws: dict[RowRef, float], embed: Embed | None) -> None:
    """Outside rows are not deduplicated, so each follows its near copies to their side."""
    refs, families = list(draws), defaultdict[RowRef, list[RowRef]](list)
    for copy, original in (*duplicates.copies(refs), *duplicates.paraphrases(refs, embed)):
        families[original].append(copy)
    for original, copies in families.items():
        family = [original, *copies]
        leader = min(family, key=lambda ref: ref.spec.outside)
        draws |= {ref: draws[leader] for ref in family if ref.spec.outside}


def set_validation_aside(refs: list[RowRef]) -> list[str]:
    """By row, not by chunk, so that little goes untaught. Copies, and the solutions of one problem, stay together."""
    groups, chats = defaultdict(list), [ref for ref in refs if row_type(ref.type).is_conversation]
    train = [ref for ref in chats if not ref.is_test]
    for ref in train:
        groups[fraction("validation", row_type(ref.type).split_key(ref.row, ref.spec))].append(ref)
    wanted = max(_VALIDATION_SHARE * len(train), min(_MLX_BATCH, len(train) // 2))
    for key in sorted(groups)[:-1]:
        for ref in groups[key] if wanted > 0 else ():
            ref.split, wanted = "validation", wanted - 1
    fewest = min(Counter(ref.split for ref in chats).values(), default=_MLX_BATCH)
    warning = f"There are too few rows for mlx-lm's batch of {_MLX_BATCH} in each file. Give it --batch-size {fewest}."
    return [warning] * (fewest < _MLX_BATCH)


def missed(refs: list[RowRef], options: DatasetOptions, embed: Embed | None) -> list[str]:
    """A warning if a test split was asked for and no row is in it."""
    if not options.test_size or any(ref.is_test for ref in refs):
        return []
    draws = _draws(refs, options, embed).values()
    size = _size_above(min(draws))
    if size < _NEVER and size <= max(draws):
        remedy = f"--test-size {size} holds one out."
    elif options.split_by == "question":
        can_have_more = any(one.row.evidence and one.spec.questions_per_span < 2 for one in refs)
        remedy = "No fact has a second wording. Use --split-by chunk"
        remedy += ", or run with --questions-per-span 2." if can_have_more else "."
    else:
        remedy = "The rows cannot be parted in that way. Add input, or choose another --split-by."
    return [f"No {options.split_by} fell on the test side, so there is no test split. {remedy}"]
