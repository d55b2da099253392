"""Carries out the verdicts of a review."""

from sdgq.collector.curate.step import Curation, Dropped, Sorted, without
from sdgq.collector.store import RowRef
from sdgq.collector.verdicts import FILE, Verdict
from sdgq.errors import InputError, counted
from sdgq.records import Row, RunSpec
from sdgq.row_types import type_of

STAGE = "review"


def corrected(row: Row, spec: RunSpec, verdict: Verdict) -> Row:
    """Raises `ValueError` if the result would be no whole row."""
    kind = type_of(row)
    if unknown := verdict.corrections.keys() - kind.editable(row, spec).keys():
        raise ValueError(f"it has no {min(unknown)} that can be corrected")
    row = kind.corrected(row, spec, verdict.corrections) if verdict.corrections else row
    if fault := kind.fault(row) or ("" if all(kind.editable(row, spec).values()) else "no answer"):
        raise ValueError(f"it has {fault}")
    return row


def apply(rows: list[RowRef], curation: Curation) -> Sorted:
    store, present = curation.store, {ref.id for ref in rows}
    rows = [*rows, *{ref.id: ref for ref in store.rescued if ref.id not in present}.values()]
    dropped = []
    for ref, verdict in ((ref, curation.verdicts[ref.id]) for ref in rows if ref.id in curation.verdicts):
        try:
            if verdict.verdict == "drop":
                dropped.append(Dropped(ref, "dropped", STAGE))
            else:
                ref.update(corrected(ref.row, ref.spec, verdict))
        except ValueError as error:
            raise InputError.at(FILE, f"cannot keep {ref.id}: {error}. Correct its line, or drop it.") from error
    if absent := set(store.kept_ids) - {ref.id for ref in [*store.accepted, *store.rescued]}:
        kept = counted(len(absent), "row")
        curation.warnings.append(f"{FILE} keeps {kept} that these runs do not have. Their verdicts stay in the file.")
    return without(rows, dropped)
