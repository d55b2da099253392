"""Finds the questions to which two documents give different answers, and what could tell those documents apart.

A row is compared with the rows that ask nearly the same, and with the spans that differ from its evidence only in
their numbers. So a row target that asks only one of two such spans does not hide the other.
"""

import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sdgq.text.commands import inline_code
from sdgq.text.language import Language
from sdgq.text.words import content, names, numbers

_LONGEST_QUESTION = 12
"""In words that carry facts. A longer one is matched only with its like."""
_MOST_COMPARED = 8
"""Of the claims with one key. Look-alike pages fill a bucket, and this keeps the time linear."""
_PARTS = 16
"""Sorting keys takes ten times their size, and a row has about ten, so they are sorted a part at a time."""
_VERSION = re.compile(
    r"(?i)\b(?:v|version |release )\d+(?:\.[\dx]+)*\b|(?<=[^\W\d][ /_-])\d+(?:\.[\dx]+)+\b|^\d+\.[\dx.]+(?=/)"
)
_MODEL_NUMBER = re.compile(r"\b[A-Z]+-?\d+\w*")


@dataclass(frozen=True)
class Claim:
    """What a document says: a row, or with no question, a span."""

    leaf: str
    source: str
    section: str
    language: Language
    evidence: str
    question: str = ""
    answer: str = ""

    @property
    def document(self) -> tuple[str, str]:
        return self.leaf, self.source

    @cached_property
    def asked(self) -> set[str]:
        return self.stems(self.question) - self.stems(" ".join(self.language.asking))

    @cached_property
    def known(self) -> set[str]:
        return self.stems(f"{self.section} {self.evidence}")

    @cached_property
    def amounts(self) -> set[str]:
        """Those that it gives, as against those that its question does."""
        given = numbers(self.answer or self.evidence, self.language) & numbers(self.evidence, self.language)
        return given - numbers(self.question, self.language)

    def stems(self, text: str) -> set[str]:
        return set(content(text, self.language))


class Conflict(NamedTuple):
    claims: tuple[Claim, ...]
    """One for each answer. The first has the question."""
    is_qualified: bool


@dataclass
class Settlement:
    conflicts: list[Conflict] = field(default_factory=list)
    questions: dict[int, str] = field(default_factory=dict)
    """By position, those that now say which product or version they are on."""
    held_out: dict[int, Claim] = field(default_factory=dict)
    """By position, what each contradicts."""


def settle(count: int, claim_at: Callable[[int], Claim]) -> Settlement:
    claim_at = lru_cache(4096)(claim_at)
    labels: dict[int, dict[str, None]] = {}
    found, listed = Settlement(), set()
    for own, other in _rivals(count, claim_at):
        first, second = claim_at(own), claim_at(other)
        label = _qualifier(first, second) if _qualifier(second, first) else ""
        if label:
            labels.setdefault(own, {})[label] = None
        else:
            found.held_out.setdefault(own, second)
        if (key := frozenset((one.document, one.evidence) for one in (first, second))) not in listed:
            listed.add(key)
            found.conflicts.append(Conflict((first, second), bool(label)))
    for position in labels.keys() - found.held_out.keys():
        found.questions[position] = _with_label(claim_at(position).question, ", ".join(labels[position]))
    return found


def _rivals(count: int, claim_at: Callable[[int], Claim]) -> list[tuple[int, int]]:
    """Each row with a claim that contradicts it, those that are rows first."""
    pairs = {pair for bucket in _buckets(count, claim_at) for pair in _compared(bucket, claim_at)}
    found = [
        (own, other)
        for pair in sorted(pairs)
        for own, other in (pair, pair[::-1])
        if claim_at(own).question and _contradicts(claim_at(own), claim_at(other))
    ]
    return sorted(found, key=lambda pair: not claim_at(pair[1]).question)


def _buckets(count: int, claim_at: Callable[[int], Claim]) -> Iterator[list[int]]:
    """The positions that share a key, where they are of several documents. Flat arrays keep the memory small."""
    keys, ends, documents = array("q"), array("q"), array("q")
    for position in range(count):
        keys.extend(set(_keys(claim := claim_at(position))))
        ends.append(len(keys))
        documents.append(hash(claim.document))
    parts = np.asarray(keys).astype(np.uint8) % _PARTS
    for part in range(_PARTS):
        places = np.flatnonzero(parts == part)
        positions = np.searchsorted(ends, places, side="right")
        yield from _shared(np.asarray(keys)[places], positions, np.asarray(documents)[positions])


def _shared(keys: NDArray[np.int64], positions: NDArray[np.intp], documents: NDArray[np.int64]) -> Iterator[list[int]]:
    if not len(keys):
        return
    order = np.argsort(keys, kind="stable")
    starts = np.append(0, np.flatnonzero(np.diff(keys[order])) + 1)
    ends, of = np.append(starts[1:], len(order)), documents[order]
    for n in np.flatnonzero(np.minimum.reduceat(of, starts) != np.maximum.reduceat(of, starts)):
        yield positions[order[starts[n] : ends[n]]].tolist()


def _keys(claim: Claim) -> Iterator[int]:
    stems = content(claim.evidence, claim.language) if claim.amounts else []
    for amount in claim.amounts:
        yield hash(tuple("" if stem == amount else stem for stem in stems))
    if claim.amounts:
        yield hash(tuple(stem for stem in stems if not stem[0].isdigit()))
    if claim.evidence and (asked := frozenset(claim.asked)):
        yield hash(asked)
        yield from (hash(asked - {stem}) for stem in asked if 2 < len(asked) <= _LONGEST_QUESTION)


def _compared(bucket: list[int], claim_at: Callable[[int], Claim]) -> Iterator[tuple[int, int]]:
    """Every claim, with a few that each stand for another answer."""
    if len(bucket) <= _MOST_COMPARED:
        yield from combinations(bucket, 2)
        return
    kinds = {(frozenset(claim_at(n).amounts), claim_at(n).document): n for n in reversed(bucket)}
    others = sorted(kinds.values())[:_MOST_COMPARED]
    yield from ((min(own, other), max(own, other)) for own in bucket for other in others if own != other)


def _contradicts(row: Claim, other: Claim) -> bool:
    if row.document == other.document or _tells_apart(row, other) or _tells_apart(other, row):
        return False
    if row.amounts - other.known and other.amounts - row.known:
        return True
    if not other.question or row.asked != other.asked:
        return False
    own, others = _named(row), _named(other)
    is_turned = row.language.asks_whether.match(row.question) and _denies(row) != _denies(other)
    return bool(is_turned or (own and others and not own & other.known and not others & row.known))


def _tells_apart(row: Claim, other: Claim) -> bool:
    """Its question has a word of its own document that the other claim lacks, so it asks about something else."""
    return bool((row.asked & row.known) - other.known - other.asked)


def _named(row: Claim) -> set[str]:
    """The name or the value that answers it. Two commands, or two lists, may both be right."""
    code = inline_code(row.answer)
    given = (names(f"a {row.answer}", row.language) & names(f"a {row.evidence}", row.language)) - row.asked
    return given if len(given) <= 3 and "```" not in row.answer and not any(" " in one for one in code) else set()


def _denies(row: Claim) -> bool:
    return bool(row.language.negation.search(row.evidence))


def _qualifier(own: Claim, other: Claim) -> str:
    """The version or the product that its headings or its path name, and the other's do not."""
    taken = {mark.casefold() for mark in _marks(other)}
    return next((mark for mark in _marks(own) if mark.casefold() not in taken), "")


def _marks(claim: Claim) -> Iterator[str]:
    headings = re.sub(r" \(page \d+\)$", "", claim.section).split(" > ")
    for word, number in re.findall(r"\b([A-Z]\w+) (\d+(?:\.[\dx]+)*)\b", " / ".join(headings)):
        if claim.stems(word) & claim.stems(f"{claim.question} {claim.evidence}"):  # Not "Chapter 2".
            yield f"{word} {number}"
    for text in (*headings, claim.source):
        yield from _VERSION.findall(text)
    yield from _MODEL_NUMBER.findall(headings[0])
    named = names(f"a {claim.evidence}", claim.language)
    yield from (word for word in headings[0].split() if word[0].isupper() and claim.stems(word) & named)


def _with_label(question: str, label: str) -> str:
    return re.sub(r"\s*([?？؟]?)\Z", lambda end: f" ({label}){end[1]}", question, count=1)
