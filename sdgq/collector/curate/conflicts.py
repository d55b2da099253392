"""Where two documents disagree, neither answer is taught by luck: both are qualified, or both are held out."""

from sdgq.collector.curate.drop import without
from sdgq.collector.pool import Entry, Place, Pool
from sdgq.records import Columns, Rejection, Row
from sdgq.samples.conflicts import Claim, Conflict, settle
from sdgq.text.language import language

REASON = "two documents disagree"
_MOST_SHOWN = 5


def resolve(pool: Pool, entries: list[Entry]) -> list[Entry]:
    """Also fills `pool.conflicts`. A review's verdict to keep a row stands."""
    places = [place for place in pool.places if place.spans]
    if len({(place.leaf.name, place.source) for place in places}) < 2:
        return entries
    grounded = [entry for entry in entries if entry.place.spans and entry.type != "text"]
    spans = [(place, at) for place in places for _, at in place.spans]

    def claim_at(position: int) -> Claim:
        if position >= len(grounded):
            place, at = spans[position - len(grounded)]
            return _claim(pool, place, Row(evidence=(at.start, at.stop)))
        return _claim(pool, grounded[position].place, pool.row(grounded[position]))

    found = settle(len(grounded) + len(spans), claim_at)
    pool.conflicts = [_described(conflict) for conflict in found.conflicts]
    for position, question in found.questions.items():
        pool.replace(grounded[position], pool.row(grounded[position]).model_copy(update={"question": question}))
    held = {grounded[n]: other for n, other in sorted(found.held_out.items()) if not pool.is_kept(grounded[n].id)}
    for entry, other in held.items():
        detail = f"{other.source}, {other.section}: {other.evidence}"
        why = Rejection(stage="collect", reason=REASON, candidate=pool.row(entry), detail=detail, code="curated")
        pool.reject(entry.place, why)
    return without(entries, held)


def _claim(pool: Pool, place: Place, row: Row) -> Claim:
    evidence = pool.context(place, row)[slice(*row.evidence or (0, 0))]
    where = (place.leaf.name, place.source, place.section)
    return Claim(*where, language(place.language), evidence, row.question, row.answer)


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
