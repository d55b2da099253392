"""Carries out the verdicts of a review."""

from sdgq.collector.pool import Entry, Pool, type_of
from sdgq.collector.verdicts import FILE, Verdict
from sdgq.errors import InputError, counted
from sdgq.records import Row, RunSpec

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


def apply(pool: Pool, entries: list[Entry]) -> tuple[list[Entry], list[str]]:
    present = {entry.id for entry in entries}
    rescued = {entry.id: entry for entry in pool.rescued if entry.id not in present}
    kept = []
    for entry in [*entries, *rescued.values()]:
        verdict = pool.verdicts.get(entry.id)
        if verdict and verdict.verdict == "drop":
            pool.drop([entry], STAGE, "dropped")
            continue
        if verdict:
            try:
                pool.replace(entry, corrected(pool.row(entry), entry.place.run.spec, verdict))
            except ValueError as error:
                raise InputError.at(FILE, f"cannot keep {entry.id}: {error}. Correct its line, or drop it.") from error
        kept.append(entry)
    absent = sum(map(pool.is_kept, pool.verdicts.keys() - {entry.id for entry in [*pool.entries, *pool.rescued]}))
    warning = f"{FILE} keeps {counted(absent, 'row')} that these runs do not have. Their verdicts stay in the file."
    return kept, [warning] * bool(absent)
