"""The steps that take accepted rows out again. Each returns the rest, and records what it dropped."""

import re
from collections.abc import Callable, Iterable, Set
from pathlib import Path

from sdgq.collector.curate.contamination import EvaluationSet
from sdgq.collector.pool import EXCLUDED, Entry, Pool
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError, Problem
from sdgq.files.text import read_text
from sdgq.records import Rejection
from sdgq.samples import row_type

_ID = re.compile(r"[0-9a-f]{8,64}")

FindCopies = Callable[[list[Entry]], list[tuple[Entry, Entry]]]


def without(entries: list[Entry], dropped: Iterable[Entry]) -> list[Entry]:
    gone = set(dropped)
    return [entry for entry in entries if entry not in gone]


def deduplicate(pool: Pool, entries: list[Entry], find: FindCopies, reason: str) -> list[Entry]:
    """Outside datasets are the user's own rows, and stay as they are."""
    repeats = find([entry for entry in entries if not entry.place.run.spec.outside])
    repeats = [(copy, kept) for copy, kept in repeats if copy.id == kept.id or not pool.is_kept(copy.id)]
    for copy, kept in repeats:
        question, answer = row_type(kept.type).shown(pool.row(kept))
        detail, twin = f"repeats {kept.id}: {question}", {"id": kept.id, "question": question, "answer": answer}
        why = Rejection(stage="collect", reason=reason, candidate=pool.row(copy), detail=detail, code="curated")
        pool.reject(copy.place, why, repeats=twin)
    return without(entries, (copy for copy, _ in repeats))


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


def unwanted(
    pool: Pool, entries: list[Entry], lines: dict[str, int], removed: set[str], options: DatasetOptions
) -> tuple[list[Entry], list[str]]:
    """Leaves out what `--exclude` and `--decontaminate` name, or named for an earlier output.

    `lines` has the excluded ids, each with its line. `removed` gains the ids of all that is left out.
    """
    excluded, unused = _listed(pool, lines.keys())
    stale, overlapping = unused - removed, set()
    if options.decontaminate:
        evaluation = EvaluationSet(options.decontaminate)
        overlapping = evaluation.rows(pool, entries + pool.passages) | evaluation.chunks(pool)
    reasons = {
        EXCLUDED: excluded,
        "overlaps the evaluation set": overlapping,
        "removed from an earlier output": removed,
    }
    for reason, ids in reasons.items():
        chunks = pool.chunks_in(ids)
        gone = [one for one in entries if one.id in ids or (one.place.text_id in chunks and _shows_chunk(one, options))]
        pool.drop(gone, "collect", reason, is_final=True)
        entries = without(entries, gone)
    removed |= excluded | overlapping
    return entries, [
        f"{options.exclude}:{line}: {id} matches no row or span." for id, line in lines.items() if id in stale
    ]


def _listed(pool: Pool, ids: Set[str]) -> tuple[set[str], set[str]]:
    """The ids of the rows that `ids` name, and the `ids` that name nothing. A skill's span is its seed."""
    rows, unused = set(), set(ids)
    for entry, row in pool.rows(pool.entries + pool.rescued + pool.passages if ids else []):
        if named := ids & {entry.id, row.span_id}:
            rows.add(entry.id)
            unused -= named
    return rows, unused


def _shows_chunk(entry: Entry, options: DatasetOptions) -> bool:
    """Whether the student reads the row's chunk too."""
    kind = row_type(entry.type)
    return bool(kind.negatives) or (kind.is_conversation and options.format in ("raft", "instructlab"))
