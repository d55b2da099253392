"""A span cut into facts: the clauses, cells or whole lists that each get questions of their own."""

import re
from typing import NamedTuple

from sdgq.text.language import Language
from sdgq.text.sentences import sentences
from sdgq.text.words import content

MOST_FACTS = 12
_FEWEST_WORDS = 3
_LONG_WORDS = 7
_PAUSE = re.compile(r"(?<=[,;:،]) |(?<=[、，；])| ?—")
_BETWEEN_NAMES = re.compile(r"(?:[A-Z]\S*|\d{1,2}|\w), (?:[A-Z\d]\S*|and|or)")
"""A comma in a list of names, or in a date."""
_VALUE = re.compile(r"[\d`]|(?<= )[^\W\d_a-zß-ÿа-яα-ω]")


class Fact(NamedTuple):
    text: str
    statement: str
    """All that it takes to state it: its sentence, or its table's whole row."""


def find_facts(statement: str, shape: str, language: Language) -> list[Fact]:
    if shape == "row":
        cells = row_cells(statement)
        return [Fact(cell, statement) for cell in cells[1 : MOST_FACTS + 1] or cells]
    if shape != "prose":
        return [Fact(statement.partition("\n")[0], statement)]
    found = [
        Fact(text, sentence) for sentence in sentences(statement, language) for text in _clauses(sentence, language)
    ]
    return found[:MOST_FACTS]


def row_cells(statement: str) -> list[str]:
    """Each as `header: value`. A value may have a semicolon of its own."""
    return re.split(r"; (?=[^;:]+: )", statement.removesuffix("."))


def _clauses(sentence: str, language: Language) -> list[str]:
    def size(text: str) -> int:
        return len(content(text, language))

    pauses = (found.end() for found in _PAUSE.finditer(sentence))
    joins = (found.start() for found in language.joins.finditer(sentence))
    edges = {at for at in pauses if not _BETWEEN_NAMES.fullmatch(" ".join(_round(sentence, at)))}
    edges |= {at for at in joins if _round(sentence, at)[0] not in language.function}  # Not in "in which".
    clauses, start = [], 0
    for edge in sorted(edges):
        if (
            _is_outside_brackets(sentence, edge)
            and min(size(sentence[start:edge]), size(sentence[edge:])) >= _FEWEST_WORDS
        ):
            clauses.append(sentence[start:edge])
            start = edge
    return [
        half.strip(" ,;:.—、，；。") for clause in (*clauses, sentence[start:]) for half in _halves(clause, language)
    ]


def _halves(clause: str, language: Language) -> list[str]:
    """A phrase with a number or a name in it, such as a date or a place, is a fact of its own."""
    for found in reversed(list(language.splits.finditer(clause))):
        head, tail = clause[: found.start()], clause[found.start() :]
        sizes = len(content(head, language)), len(content(tail, language))
        stands = bool(_VALUE.search(tail)) or (sizes[1] >= _FEWEST_WORDS and sum(sizes) > _LONG_WORDS)
        if stands and sizes[0] > _FEWEST_WORDS and _is_outside_brackets(clause, found.start()):
            return [*_halves(head, language), tail]
    return [clause]


def _is_outside_brackets(text: str, at: int) -> bool:
    return text.count("(", 0, at) <= text.count(")", 0, at) and text.count("`", 0, at) % 2 == 0


def _round(text: str, at: int) -> tuple[str, str]:
    """The words before and after a place."""
    return text[:at].rstrip().rpartition(" ")[2], text[at:].partition(" ")[0]
