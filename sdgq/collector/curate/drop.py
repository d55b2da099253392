"""The steps that take accepted rows out again. Each returns the rest, and records what it dropped."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

from sdgq.collector.pool import Entry, Pool, type_of
from sdgq.errors import InputError, Problem
from sdgq.files.tables import open_table
from sdgq.files.text import read_text
from sdgq.records import Rejection, Row
from sdgq.samples import row_type
from sdgq.samples.base import strings
from sdgq.samples.paraphrases import find_asked
from sdgq.text.words import words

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


def listed(pool: Pool, ids: set[str]) -> tuple[set[str], set[str]]:
    """The ids of the rows that `ids` name, and the `ids` that name nothing."""
    rows, unused = set(), set(ids)
    for entry, row in pool.rows(pool.entries + pool.rescued + pool.passages if ids else []):
        # A span that is wrong or private must not come back in a passage, or in another span's answer.
        said = "\n".join([row.answer, *(pair.answer for pair in row.follow_ups), *type_of(row).texts(row)])
        unwanted = ((span_id, at) for span_id, at in entry.place.spans if span_id in ids)
        quoted = (
            span_id for span_id, at in unwanted if _rests_on(row, at) or pool.context(entry.place, row)[at] in said
        )
        if named := ids & {entry.id, row.span_id, *quoted}:
            rows.add(entry.id)
            unused -= named
    return rows, unused


def _rests_on(row: Row, span: slice) -> bool:
    return bool(row.evidence and row.evidence[0] < span.stop and span.start < row.evidence[1])


class EvaluationSet:
    """Finds rows that have 13 words in a row, or the whole of a shorter text, in common with a file."""

    LONG, SHORT = 13, 6

    def __init__(self, path: Path) -> None:
        self.phrases: dict[int, set[int]] = {}
        self.short: set[tuple[str, ...]] = set()
        plain = path.suffix.lower() in (".txt", ".md")
        # A list of questions with commas in them looks like a table under a title, so it is read in both ways.
        tables = (open_table(str(path), fits).rows() for fits in (lambda names: len(names) == 1, lambda names: False))
        records = read_text(path).split("\n") if plain else chain.from_iterable(tables)
        self.texts = list(dict.fromkeys(text for record in records for text in strings(record)))
        for text in filter(None, map(words, self.texts)):
            size = min(len(text), self.LONG)
            if size < self.SHORT:
                self.short.add(tuple(text))
            else:
                self.phrases.setdefault(size, set()).update(_phrases(text, size))
        if not self.phrases and not self.short:
            raise InputError.at(path, "has no text. Give --decontaminate a file of evaluation questions.")

    def paraphrased(self, pool: Pool, entries: list[Entry]) -> set[str]:
        """The ids of the rows that ask one of its questions in other words."""
        if pool.embed is None:
            return set()
        chats, texts = (
            [entry for entry in entries if entry.type == "chat"],
            [t for t in self.texts if len(words(t)) > 2],
        )
        return {chats[n].id for n in find_asked([row.question for _, row in pool.rows(chats)], texts, pool.embed)}

    def overlaps(self, row: Row) -> bool:
        questions = [words(text) for text in type_of(row).texts(row)]
        # A word or two, such as a label or "yes", is no sign of a leak.
        if any(len(text) > 2 and tuple(text) in self.short for text in questions):
            return True
        return any(
            not known.isdisjoint(_phrases(text, size))
            for text in (*questions, words(row.answer))
            for size, known in self.phrases.items()
        )


def _phrases(text: list[str], size: int) -> Iterator[int]:
    return (hash(tuple(text[start : start + size])) for start in range(len(text) - size + 1))
