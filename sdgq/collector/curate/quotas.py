"""Cuts each run down to the rows that it was asked for, and says where it fell short."""

from collections import defaultdict

from sdgq.collector import findings
from sdgq.collector.curate.drop import without
from sdgq.collector.pool import Entry, Pool
from sdgq.planning.waves import by_quota
from sdgq.records import Quota, StoredRun


def trim(pool: Pool, entries: list[Entry], runs: list[StoredRun]) -> tuple[list[Entry], list[str]]:
    def order(entry: Entry) -> tuple[bool, int, int]:
        row = pool.row(entry)
        return not pool.is_kept(entry.id), row.rank, row.variant

    surplus: list[Entry] = []
    warnings = []
    for run in runs:
        filled: dict[tuple[str, ...], list[tuple[Quota, int]]] = defaultdict(list)
        placed = ((one, at.leaf.name, at.case, at.source) for one in entries if (at := one.place).run is run)
        for quota, members in by_quota(run.spec.quotas, placed):
            filled[quota.leaves].append((quota, min(len(members), quota.rows)))
            surplus += without(members, sorted(members, key=order)[: quota.rows])
        short = (own for own in filled.values() if any(count < quota.rows for quota, count in own))
        warnings += [findings.shortfall(pool, own, len(runs) == 1) for own in short]
    pool.drop(surplus, "collect", "over the row target")
    return without(entries, surplus), warnings
