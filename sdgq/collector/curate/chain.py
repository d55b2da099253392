"""The order of curation. The top-up of `--rows` asks the same filters as the collector, and so makes up for them."""

from collections.abc import Iterable

from sdgq.collector.curate import conflicts, duplicates, negatives, quotas, review, unwanted
from sdgq.collector.curate.step import Curation, Sorted, Step
from sdgq.collector.store import RowRef

FILTERS: tuple[Step, ...] = (
    conflicts.resolve,  # Before one of two answers is lost as a copy of the other.
    duplicates.drop_copies,  # Before what is unwanted goes, so that its twin does not take its place.
    duplicates.drop_paraphrases,
    review.apply,
    unwanted.drop,
)
STEPS: tuple[Step, ...] = (*FILTERS, negatives.add, quotas.trim)


def curate(rows: list[RowRef], curation: Curation, steps: Iterable[Step] = STEPS) -> Sorted:
    rejected = []
    for step in steps:
        rows, dropped = step(rows, curation)
        rejected += dropped
    return rows, rejected
