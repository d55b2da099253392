"""Chooses the source's own passages that go with the chat rows, as the `text` configuration."""

from sdgq.collector.store import RowRef, RowStore
from sdgq.row_types import row_type


def passages_for(store: RowStore, refs: list[RowRef], removed: set[str], split_by: str | None) -> list[RowRef]:
    """Those of the leaves that have chat rows. One that would answer a held-out question is held out too."""
    leaves = {(id(one.provenance.run), one.leaf.name) for one in refs if row_type(one.type).is_conversation}
    # A split by question holds out only wordings: its facts are meant to be taught.
    test = [ref for ref in refs if ref.is_test and ref.provenance.text_id and split_by != "question"]
    held_out = {ref.row.span_id for ref in test} | {ref.provenance.text_id for ref in test}
    held_out |= {ref.provenance.source for ref in test if split_by == "document"}
    chosen: dict[str, RowRef] = {}
    for passage in store.passages:
        provenance = passage.provenance
        if (id(provenance.run), provenance.leaf.name) in leaves and passage.id not in removed:
            passage.split = (
                "train"
                if held_out.isdisjoint((provenance.text_id, provenance.source, *dict(provenance.spans)))
                else "test"
            )
            chosen.setdefault(passage.id, passage)
    return list(chosen.values())
