"""Where two documents disagree, neither answer is taught by luck: both are qualified, or both are held out."""

from sdgq.collector.curate.step import Curation, Dropped, Sorted, without
from sdgq.collector.store import Provenance, RowRef
from sdgq.records import Columns, Row
from sdgq.row_types.conflicts import Claim, Conflict, settle
from sdgq.text.language import language

REASON = "two documents disagree"
_MOST_SHOWN = 5


def resolve(rows: list[RowRef], curation: Curation) -> Sorted:
    """A review's verdict to keep a row stands."""
    chunks = [one for one in curation.store.provenances if one.spans]
    if len({(one.leaf.name, one.source) for one in chunks}) < 2:
        return rows, []
    grounded = [ref for ref in rows if ref.provenance.spans and ref.type != "text"]
    spans = [(one, at) for one in chunks for _, at in one.spans]

    def claim_at(position: int) -> Claim:
        if position >= len(grounded):
            provenance, at = spans[position - len(grounded)]
            return _claim(provenance, Row(evidence=(at.start, at.stop)))
        return _claim(grounded[position].provenance, grounded[position].row)

    found = settle(len(grounded) + len(spans), claim_at)
    curation.conflicts = [_described(conflict) for conflict in found.conflicts]
    for position, question in found.questions.items():
        grounded[position].update(grounded[position].row.model_copy(update={"question": question}))
    held_out = (
        Dropped(grounded[position], REASON, detail=f"{other.source}, {other.section}: {other.evidence}")
        for position, other in sorted(found.held_out.items())
        if not curation.is_kept(grounded[position])
    )
    return without(rows, held_out)


def _claim(provenance: Provenance, row: Row) -> Claim:
    evidence = provenance.context_of(row)[slice(*row.evidence or (0, 0))]
    where = (provenance.leaf.name, provenance.source, provenance.section)
    return Claim(*where, language(provenance.language), evidence, row.question, row.answer)


def _described(conflict: Conflict) -> Columns:
    answers = [
        {"answer": one.answer or one.evidence, "leaf": one.leaf, "source": one.source, "section": one.section}
        for one in conflict.claims
    ]
    outcome = "qualified" if conflict.is_qualified else "held out"
    return {"question": conflict.claims[0].question, "answers": answers, "outcome": outcome}


def summary(conflicts: list[Columns]) -> list[str]:
    """For the last lines of a run: those that only the user can settle."""
    held, lines = [one for one in conflicts if one["outcome"] == "held out"], []
    for conflict in held[:_MOST_SHOWN]:
        lines.append(f"The documents disagree, so this is held out: {conflict['question']}")
        for one in conflict["answers"]:
            lines.append(f"  {one['source']}, {one['section']}: {' '.join(one['answer'].split())[:200]}")
    return lines + [f"manifest.json lists {len(held) - _MOST_SHOWN} more conflicts."] * (len(held) > _MOST_SHOWN)
