"""Finds the rows that repeat a better row.

Two rows with the same context of their own, or with none, are copies if

- their questions have the same words, whatever the answers; or
- their answers agree, and one question only adds a few words to the other; or
- their answers agree, they come from the same span, and their questions have some words in common.

Questions that differ in a number, an ordinal or a negation are never copies. The facts of one span, and
their wordings, are meant to be alike, so only the first rule applies between them.
"""

import re
from array import array
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from hashlib import blake2b
from zlib import crc32

import numpy as np
from rensa import RMinHash

from sdgq.records import Row
from sdgq.text.words import HIRAGANA, words

# MinHash bands propose nine in ten of the pairs that share 70% of their words, and nearly all above 80%.
BANDS, BAND_WIDTH = 10, 4
# Questions from one template fill a bucket. Looking at its latest few rows keeps the time linear.
BUCKET_DEPTH = 4
ANSWER_WORDS = 64

_FILLER = re.compile(rf"an?|the|what|which|is|are|do|does|of|s|please|[{HIRAGANA}]+")
_NEGATION = re.compile(
    r"\b(?:not|no|never|none|neither|nor|without|except|cannot|nicht|kein\w*|pas|jamais|nunca|não|non|не)\b"
    r"|n['’]t\b|ない|なかっ|ません|[不没沒無无非未않]"
)
_NUMBER = re.compile(
    r"\d.*|[一二三四五六七八九十百千万億+*/=<>#%^×÷−-]|zero|one|two|three|four|five|six|seven|eight|nine|ten"
    r"|eleven|twelve|\w+teen(?:th)?|(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|ieth)|hundred|thousand"
    r"|[mb]illion|half|twice|first|second|third|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf)th|last"
    r"|i{2,3}|iv|vi{1,3}|ix"
)


def find_repeats(rows: Iterable[Row]) -> dict[int, int]:
    """Maps the position of each row to drop to the position of the kept row that it repeats.

    The row kept has the better scores, then the fuller answer, then the lower rank. Which rows are kept
    does not depend on their order.
    """
    sketches = _Sketches(rows)
    buckets = _Buckets(sketches.keys)
    repeats = {}
    for row in sketches.best_first():
        original = next((kept for kept in buckets.neighbours(row) if sketches.copies(row, kept)), None)
        if original is None:
            buckets.add(row)
        else:
            repeats[row] = original
    return repeats


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())


def content_of(all_words: list[str]) -> list[str]:
    return [word for word in all_words if not _FILLER.fullmatch(word)] or all_words


def _particulars(text: str, content: list[str]) -> str:
    """What changes the meaning however alike the rest is: the numbers, and whether there is a negation."""
    return f"{sorted(set(filter(_NUMBER.fullmatch, content)))}{bool(_NEGATION.search(text.casefold()))}"


def particulars_of(text: str) -> str:
    return _particulars(text, content_of(words(text)))


class _Texts:
    """Many lists of words, at four bytes a word."""

    def __init__(self) -> None:
        self.hashes, self.ends = array("I"), array("Q", [0])

    def append(self, text: list[str]) -> None:
        self.hashes.extend([crc32(word.encode()) for word in text])
        self.ends.append(len(self.hashes))

    def __getitem__(self, row: int) -> "array[int]":
        return self.hashes[self.ends[row] : self.ends[row + 1]]


class _Sketches:
    """As much of each row as comparing needs, in flat arrays: about 300 bytes a row."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.questions, self.answers = _Texts(), _Texts()
        self.wording, self.particulars, self.span, self.variant = (array("Q") for _ in range(4))
        self.has_evidence = array("B")
        self.merit = array("d")
        self.keys = [self.wording, *(array("Q") for _ in range(BANDS + 1))]
        for row in rows:
            self._add(row)

    def _add(self, row: Row) -> None:
        asked = words(row.question)
        question, answer = content_of(asked), content_of(words(row.answer))
        context = "" if row.context is None else " ".join(row.context.split())
        particulars = _hash(context + _particulars(row.question, question) + _particulars(row.answer, answer))
        span = _hash(row.span_id) if row.span_id else 0
        wording = _hash(f"{context}\0{' '.join(asked) or row.question}")
        self.questions.append(question)
        self.answers.append(answer[:ANSWER_WORDS])
        self.wording.append(wording)
        self.particulars.append(particulars)
        self.span.append(span)
        self.variant.append(variant := row.fact << 16 | row.variant)
        self.has_evidence.append(row.evidence is not None)

        score = sum(row.scores.values()) / len(row.scores) if row.scores else 0
        tiebreak = _hash(f"{row.question}\0{row.answer}\0{row.span_id}") >> 12
        self.merit.extend((-round(score, 6), -len(answer), row.rank, row.variant, tiebreak))

        minhash = RMinHash(num_perm=BANDS * BAND_WIDTH, seed=0)
        minhash.update(question)
        signature = minhash.digest()
        # Python randomises the hashes of strings only, so those of tuples of integers are stable.
        bands = [hash((particulars, *signature[band::BANDS])) for band in range(BANDS)]
        same_span = hash((particulars, span, variant)) if span else wording
        for column, key in zip(self.keys[1:], (same_span, *bands), strict=True):
            column.append(key % 2**64)

    def best_first(self) -> Iterable[int]:
        return np.lexsort(np.frombuffer(self.merit).reshape(-1, 5).T[::-1]).data

    def copies(self, a: int, b: int) -> bool:
        if self.wording[a] == self.wording[b]:
            return True
        same_span = self.span[a] == self.span[b] != 0
        if self.particulars[a] != self.particulars[b] or (same_span and self.variant[a] != self.variant[b]):
            return False
        first, second = set(self.questions[a]), set(self.questions[b])
        overlap = len(first & second) / max(len(first | second), 1)
        if same_span and self.has_evidence[a]:
            alike = overlap >= 0.3
        else:
            # A word put in another's place is usually another subject, unless the question is very long.
            alike = overlap >= 0.9 or (overlap >= 0.7 and (first <= second or second <= first))
        return alike and SequenceMatcher(None, self.answers[a], self.answers[b]).ratio() >= 0.75


class _Buckets:
    """For each kind of key, chains the kept rows that have the same key, latest first."""

    def __init__(self, keys: "list[array[int]]") -> None:
        self.chains = []
        for column in keys:
            bucket = np.unique(np.frombuffer(column, np.uint64), return_inverse=True)[1].astype(np.int32)
            latest, earlier = (array("i", [-1]) * len(column) for _ in range(2))
            self.chains.append((bucket.data, latest, earlier))

    def add(self, row: int) -> None:
        for bucket, latest, earlier in self.chains:
            earlier[row], latest[bucket[row]] = latest[bucket[row]], row

    def neighbours(self, row: int) -> Iterator[int]:
        seen = set()
        for bucket, latest, earlier in self.chains:
            other, depth = latest[bucket[row]], 0
            while other >= 0 and depth < BUCKET_DEPTH:
                if other not in seen:
                    seen.add(other)
                    yield other
                other, depth = earlier[other], depth + 1
