"""Chooses the test rows. A row's side depends on a hash of its content, so it is the same next week."""

from collections import defaultdict

from sdgq.collector.pool import Entry, Pool
from sdgq.hashing import fraction
from sdgq.samples import row_type

_VALIDATION_SHARE, _FEWEST_TO_VALIDATE = 0.1, 4
"""mlx-lm needs a whole batch of them, which is four rows by default."""


def split(pool: Pool, entries: list[Entry], test_size: float, by: str) -> None:
    """Sets each entry's `test`."""
    if by == "question":
        _hold_out_wordings(pool, entries, test_size)
    else:
        sides: dict[str, bool] = {}
        for entry, row in pool.rows(entries):
            place = entry.place
            chunk = place.source if by == "document" and place.text_id else place.text_id
            group = chunk or row_type(entry.type).split_key(row, place.run.spec)
            entry.test = fraction("split", group) < test_size
            if place.text_id:
                # A passage that two documents share stays on one side.
                entry.test = sides.setdefault(place.text_id, entry.test)
    if any(entry.place.run.spec.outside for entry in entries):
        _join_copies(pool, entries)


def _hold_out_wordings(pool: Pool, entries: list[Entry], test_size: float) -> None:
    """A fact's first wording is always trained on, so the others are held out the more often."""
    first: dict[tuple[str, int], int] = {}
    for _, row in pool.rows(entries):
        first[row.span_id, row.fact] = min(row.variant, first.get((row.span_id, row.fact), row.variant))
    for entry, row in pool.rows(entries):
        wordings, later = entry.place.run.spec.questions_per_span, row.variant - first[row.span_id, row.fact]
        # A fact may get any number of wordings, so its second alone makes up for the first.
        weight = (2 if later == 1 else 1) if row.fact else wordings / max(wordings - 1, 1)
        fact = f"{row.span_id}.{row.fact}" if row.fact else row.span_id
        entry.test = later > 0 and fraction("split", fact, row.variant) < test_size * weight


def _join_copies(pool: Pool, entries: list[Entry]) -> None:
    """Outside rows are not deduplicated, so each follows its near copies to their side."""
    families: defaultdict[Entry, list[Entry]] = defaultdict(list)
    for copy, original in (*pool.repeats(entries), *pool.paraphrases(entries)):
        families[original].append(copy)
    for original, copies in families.items():
        family = [original, *copies]
        leader = min(family, key=lambda entry: entry.place.run.spec.outside)
        for entry in family:
            if entry.place.run.spec.outside:
                entry.test = leader.test


def set_validation_aside(pool: Pool, entries: list[Entry]) -> None:
    """By row, not by chunk, so that little goes untaught. Copies, and the solutions of one problem, stay together."""
    groups = defaultdict(list)
    train = [entry for entry in entries if not entry.test and row_type(entry.type).is_conversation]
    for entry, row in pool.rows(train):
        groups[fraction("validation", row_type(entry.type).split_key(row, entry.place.run.spec))].append(entry)
    wanted = max(_VALIDATION_SHARE * len(train), min(_FEWEST_TO_VALIDATE, len(train) // 2))
    for key in sorted(groups)[:-1]:
        for entry in groups[key] if wanted > 0 else ():
            entry.validation, wanted = True, wanted - 1
