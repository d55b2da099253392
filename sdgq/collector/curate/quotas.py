"""Cuts each run down to the rows that it was asked for."""

from sdgq.collector.curate.step import Curation, Dropped, Sorted, without
from sdgq.collector.store import RowRef
from sdgq.planning.rounds import by_quota
from sdgq.records import Quota
from sdgq.run_state import StoredRun

SURPLUS = "over the row target"


def trim(rows: list[RowRef], curation: Curation) -> Sorted:
    def order(ref: RowRef) -> tuple[bool, int, int]:
        return not curation.is_kept(ref), ref.row.rank, ref.row.variant

    surplus = []
    for run in {id(ref.provenance.run): ref.provenance.run for ref in rows}.values():
        for quota, members in members_of(run, rows):
            wanted = set(sorted(members, key=order)[: quota.rows])
            surplus += [Dropped(ref, SURPLUS) for ref in members if ref not in wanted]
    return without(rows, surplus)


def members_of(run: StoredRun, rows: list[RowRef]) -> list[tuple[Quota, list[RowRef]]]:
    own = (ref for ref in rows if run.spec.quotas and ref.provenance.run is run)
    return by_quota(run.spec.quotas, ((ref, ref.leaf.name, ref.provenance.case, ref.provenance.source) for ref in own))
