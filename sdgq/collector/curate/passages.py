"""Chooses the source's own passages that go with the chat rows, as the `text` configuration."""

from sdgq.collector.pool import Entry, Pool
from sdgq.samples import row_type


def passages_for(pool: Pool, entries: list[Entry], removed: set[str], split_by: str | None) -> list[Entry]:
    """Those of the leaves that have chat rows. One that would answer a held-out question is held out too."""
    leaves = {(id(one.place.run), one.place.leaf.name) for one in entries if row_type(one.type).is_conversation}
    # A split by question holds out only wordings: its facts are meant to be taught.
    test = [entry for entry in entries if entry.test and entry.place.text_id and split_by != "question"]
    held_out = {row.span_id for _, row in pool.rows(test)} | {entry.place.text_id for entry in test}
    held_out |= {entry.place.source for entry in test if split_by == "document"}
    chosen: dict[str, Entry] = {}
    for passage in pool.passages:
        place = passage.place
        if (id(place.run), place.leaf.name) in leaves and passage.id not in removed:
            passage.test = not held_out.isdisjoint((place.text_id, place.source, *dict(place.spans)))
            chosen.setdefault(passage.id, passage)
    return list(chosen.values())
