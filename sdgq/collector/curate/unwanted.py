"""Leaves out what `--exclude` and `--decontaminate` name, or named for an earlier output."""

import re
from collections.abc import Set
from pathlib import Path

from sdgq.collector.curate.contamination import EvaluationSet
from sdgq.collector.curate.step import EXCLUDED, Curation, Dropped, Sorted, without
from sdgq.collector.store import RowRef, RowStore
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError, Problem
from sdgq.files.text import read_text
from sdgq.row_types import row_type

_ID = re.compile(r"[0-9a-f]{8,64}")


def read_ids(path: Path) -> dict[str, int]:
    """Each id of an exclude file, with its line. Ids stand between spaces or commas; `#` starts a comment."""
    ids, problems = {}, []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        for word in re.findall(r"\w+", line.partition("#")[0].lower()):
            if _ID.fullmatch(word):
                ids[word] = number
            elif word not in ("id", "span_id"):
                message = f"`{word}` is not a row or span id. Copy ids from the report, and put # before a note."
                problems.append(Problem(str(path), number, message))
                break
    if problems:
        raise InputError(*problems[:10])
    return ids


def drop(rows: list[RowRef], curation: Curation) -> Sorted:
    store, options, dropped = curation.store, curation.options, []
    excluded, unused = _listed(store, curation.listed.keys())
    stale = [(id, line) for id, line in curation.listed.items() if id in unused and id not in curation.removed]
    curation.warnings += (f"{options.exclude}:{line}: {id} matches no row or span." for id, line in stale)
    overlapping = set()
    if options.decontaminate:
        evaluation = EvaluationSet(options.decontaminate)
        overlapping = evaluation.rows(rows + store.passages, curation.embed) | evaluation.chunks(store.provenances)
    reasons = {
        EXCLUDED: excluded,
        "overlaps the evaluation set": overlapping,
        "removed from an earlier output": curation.removed,
    }
    for reason, ids in reasons.items():
        chunks = store.chunks_in(ids)
        gone = (
            ref for ref in rows if ref.id in ids or (ref.provenance.text_id in chunks and _shows_chunk(ref, options))
        )
        rows, own = without(rows, (Dropped(ref, reason, is_final=True) for ref in gone))
        dropped += own
    curation.removed |= excluded | overlapping
    return rows, dropped


def _listed(store: RowStore, ids: Set[str]) -> tuple[set[str], set[str]]:
    """The ids of the rows that `ids` name, and the `ids` that name nothing. A skill's span is its seed."""
    rows, unused = set(), set(ids)
    for ref in [*store.accepted, *store.rescued, *store.passages] if ids else ():
        if named := ids & {ref.id, ref.row.span_id}:
            rows.add(ref.id)
            unused -= named
    return rows, unused


def _shows_chunk(ref: RowRef, options: DatasetOptions) -> bool:
    """Whether the student reads the row's chunk too."""
    kind = row_type(ref.type)
    return bool(kind.negatives) or (kind.is_conversation and options.format in ("raft", "instructlab"))
