"""Chooses the test rows. A row's side depends on a hash of its content, so it is the same next week."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from sdgq.collector.export import mcq
from sdgq.collector.pool import Entry, Pool
from sdgq.config.options import SPLIT_BY, DatasetOptions
from sdgq.hashing import fraction
from sdgq.samples import row_type
from sdgq.text.words import words

log = logging.getLogger(__name__)

_NEVER = 1.0
"""A draw that no test size is above."""
_VALIDATION_SHARE = 0.1
_MLX_BATCH = 4
"""mlx-lm stops at a file with fewer rows than its batch, and this is its default."""


def hold_out(pool: Pool, entries: list[Entry], options: DatasetOptions) -> float:
    """Sets each entry's `test`. Returns the test size that it took, which a remix must inherit."""
    if not options.test_size:
        return 0.0
    size, draws = options.test_size, _draws(pool, entries, options)
    if mcq.is_wanted(entry.place.run for entry in entries):
        questions = map(draws.__getitem__, mcq.offered(pool, entries))
        # The user may have given no size, so it must neither take every row nor miss every question.
        size = max(min(size, math.floor(100 * max(draws.values())) / 100), _size_for(1, questions, draws.values()))
    if options.format == "mlx":
        size = max(size, _size_for(_MLX_BATCH, draws.values(), draws.values()))
    if size > options.test_size:
        log.info("A test size of %s gave too few test rows to score on, so it is %s.", options.test_size, size)
    for entry, draw in draws.items():
        entry.test = draw < size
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


def _draws(pool: Pool, entries: list[Entry], options: DatasetOptions) -> dict[Entry, float]:
    """A row is held out at any test size above its draw."""
    by = options.split_by or SPLIT_BY[0]
    draws = _draws_of_wordings(pool, entries) if by == "question" else _draws_of_chunks(pool, entries, by)
    if any(entry.place.run.spec.outside for entry in entries):
        _join_copies(pool, draws)
    return draws


def _draws_of_chunks(pool: Pool, entries: list[Entry], by: str) -> dict[Entry, float]:
    draws, of_chunk = {}, dict[str, float]()
    for entry, row in pool.rows(entries):
        place = entry.place
        chunk = place.source if by == "document" and place.text_id else place.text_id
        draw = fraction("split", chunk or row_type(entry.type).split_key(row, place.run.spec))
        # A passage that two documents share stays on one side.
        draws[entry] = of_chunk.setdefault(place.text_id, draw) if place.text_id else draw
    return draws


def _draws_of_wordings(pool: Pool, entries: list[Entry]) -> dict[Entry, float]:
    """A fact's first wording is always trained on, so the others are held out the more often."""
    first: dict[tuple[str, int], int] = {}
    follow_ups: set[tuple[str, ...]] = set()
    for _, row in pool.rows(entries):
        first[row.span_id, row.fact] = min(row.variant, first.get((row.span_id, row.fact), row.variant))
        follow_ups.update(tuple(words(pair.question)) for pair in row.follow_ups)
    draws = {}
    for entry, row in pool.rows(entries):
        wordings, later = entry.place.run.spec.questions_per_span, row.variant - first[row.span_id, row.fact]
        # A fact may get any number of wordings, so its second alone makes up for the first.
        weight = (2 if later == 1 else 1) if row.fact else wordings / max(wordings - 1, 1)
        fact = f"{row.span_id}.{row.fact}" if row.fact else row.span_id
        is_new = later and tuple(words(row.question)) not in follow_ups
        draws[entry] = fraction("split", fact, row.variant) / weight if is_new else _NEVER
    return draws


def _join_copies(pool: Pool, draws: dict[Entry, float]) -> None:
    """Outside rows are not deduplicated, so each follows its near copies to their side."""
    entries, families = list(draws), defaultdict[Entry, list[Entry]](list)
    for copy, original in (*pool.repeats(entries), *pool.paraphrases(entries)):
        families[original].append(copy)
    for original, copies in families.items():
        family = [original, *copies]
        leader = min(family, key=lambda entry: entry.place.run.spec.outside)
        draws |= {entry: draws[leader] for entry in family if entry.place.run.spec.outside}


def set_validation_aside(pool: Pool, entries: list[Entry]) -> list[str]:
    """By row, not by chunk, so that little goes untaught. Copies, and the solutions of one problem, stay together."""
    groups, chats = defaultdict(list), [entry for entry in entries if row_type(entry.type).is_conversation]
    train = [entry for entry in chats if not entry.test]
    for entry, row in pool.rows(train):
        groups[fraction("validation", row_type(entry.type).split_key(row, entry.place.run.spec))].append(entry)
    wanted = max(_VALIDATION_SHARE * len(train), min(_MLX_BATCH, len(train) // 2))
    for key in sorted(groups)[:-1]:
        for entry in groups[key] if wanted > 0 else ():
            entry.validation, wanted = True, wanted - 1
    fewest = min(Counter(entry.split for entry in chats).values(), default=_MLX_BATCH)
    warning = f"There are too few rows for mlx-lm's batch of {_MLX_BATCH} in each file. Give it --batch-size {fewest}."
    return [warning] * (fewest < _MLX_BATCH)


def missed(pool: Pool, entries: list[Entry], options: DatasetOptions) -> list[str]:
    """A warning if a test split was asked for and no row is in it."""
    if not options.test_size or any(entry.test for entry in entries):
        return []
    draws = _draws(pool, entries, options).values()
    size = _size_above(min(draws))
    if size < _NEVER and size <= max(draws):
        remedy = f"--test-size {size} holds one out."
    elif options.split_by == "question":
        can_have_more = any(
            row.evidence and one.place.run.spec.questions_per_span < 2 for one, row in pool.rows(entries)
        )
        remedy = "No fact has a second wording. Use --split-by chunk"
        remedy += ", or run with --questions-per-span 2." if can_have_more else "."
    else:
        remedy = "The rows cannot be parted in that way. Add input, or choose another --split-by."
    return [f"No {options.split_by} fell on the test side, so there is no test split. {remedy}"]
