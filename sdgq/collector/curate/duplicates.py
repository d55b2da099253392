"""Drops the rows that repeat another. Outside datasets are the user's own rows, and stay as they are."""

from collections.abc import Iterator

from sdgq.collector.curate.step import Curation, Dropped, Sorted, without
from sdgq.collector.store import RowRef
from sdgq.row_types import find_repeats, row_type
from sdgq.row_types.paraphrases import Embed, find_paraphrases

Pairs = list[tuple[RowRef, RowRef]]
"""Each row that repeats another, with that other."""


def drop_copies(rows: list[RowRef], curation: Curation) -> Sorted:
    return without(rows, _dropped(copies([ref for ref in rows if not ref.spec.outside]), "duplicate", curation))


def drop_paraphrases(rows: list[RowRef], curation: Curation) -> Sorted:
    """Those that an earlier output found need no model."""
    known = [Dropped(ref, "paraphrase") for ref in rows if ref.id in curation.paraphrases and not curation.is_kept(ref)]
    wanted = [ref for ref in without(rows, known)[0] if ref.id not in curation.removed and not ref.spec.outside]
    found = list(_dropped(paraphrases(wanted, curation.embed), "paraphrase", curation))
    curation.paraphrases |= {one.ref.id for one in found}
    return without(rows, known + found)


def copies(rows: list[RowRef]) -> Pairs:
    return _pairs(rows, find_repeats([ref.type for ref in rows], lambda position: rows[position].row))


def paraphrases(rows: list[RowRef], embed: Embed | None) -> Pairs:
    chats = [ref for ref in rows if ref.type == "chat"]
    return _pairs(chats, find_paraphrases(len(chats), lambda position: chats[position].row, embed)) if embed else []


def _pairs(rows: list[RowRef], found: dict[int, int]) -> Pairs:
    return [(rows[copy], rows[original]) for copy, original in sorted(found.items())]


def _dropped(pairs: Pairs, reason: str, curation: Curation) -> Iterator[Dropped]:
    for copy, kept in pairs:
        if copy.id == kept.id or not curation.is_kept(copy):
            question, answer = row_type(kept.type).shown(kept.row)
            twin = {"id": kept.id, "question": question, "answer": answer}
            yield Dropped(copy, reason, detail=f"repeats {kept.id}: {question}", twin=twin)
