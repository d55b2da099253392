"""A span cut into facts: the clauses, cells or whole lists that each get questions of their own."""

import re
from itertools import takewhile
from typing import NamedTuple

from sdgq.records import Span
from sdgq.text.cohesion import goes_on, has_value
from sdgq.text.commands import inline_code
from sdgq.text.language import Language
from sdgq.text.sentences import sentences
from sdgq.text.words import content

_FEWEST_WORDS = 3
_ITEMS_OF_A_LIST, _PAUSES_OF_A_LIST = 7, 14
"""Fewer may be clauses. It takes more to be sure where they have names and numbers."""
_PAUSE = re.compile(r"(?<=[,;:،]) |(?<=[、，；])")
_BETWEEN_NAMES = re.compile(r"(?:[A-Z]\S*|\d{1,2}|\w), (?:[A-Z\d]\S*|and|or)|[a-z-]+, [a-z-]+,")
"""A comma in a list of names or of single words, or in a date."""


class Fact(NamedTuple):
    text: str
    statement: str
    """All that it takes to state it: its sentence, or its table's whole row."""


def find_facts(statement: str, shape: str, language: Language, label: str = "") -> list[Fact]:
    """The `label` that the statement begins with is no fact, but each of them needs it."""
    own = statement.removeprefix(label)
    if shape == "row":
        cells = row_cells(own)
        return [Fact(cell, statement) for cell in cells[1:] or cells]
    if shape != "prose":
        return [Fact(_opening(statement, shape), statement)]
    found: list[Fact] = []
    label, whole = statement.removesuffix(own), ""
    for together in _statements(own, language):
        said = " ".join(together)
        # Behind a label, it would no longer show that "Otherwise" needs the sentence before.
        whole = f"{whole} {said}" if label and whole and language.leans(said) else label + said
        opening, *others = _pieces(together, language)
        found += [Fact(text, whole) for text in (label + opening if whole == label + said else opening, *others)]
    return found


def facts_in(span: Span, language: Language) -> list[Fact]:
    return find_facts(span.statement, span.shape, language, span.label)


def _statements(text: str, language: Language) -> list[list[str]]:
    """Each sentence, with those that go on from it."""
    statements: list[list[str]] = []
    for sentence in sentences(text, language):
        is_fragment = len(content(sentence, language)) < 2 and not has_value(sentence, language)
        if statements and (is_fragment or goes_on(sentence, statements[-1], language)):
            statements[-1].append(sentence)
        else:
            statements.append([sentence])
    return statements


def _pieces(said: list[str], language: Language) -> list[str]:
    """Their answers are alike, so among several sentences only a number or a name is worth another question."""
    first, *rest = said
    pieces = _clauses(first, language) if not rest or has_value(first, language) else [first]
    for sentence in rest:
        if has_value(sentence, language):
            pieces.append(sentence)
        else:
            pieces[-1] += f" {sentence}"
    # So many are the items of a list. A question on each would be the same question.
    is_list = len(pieces) >= _ITEMS_OF_A_LIST and not has_value(first, language)
    return [" ".join(said)] if is_list or len(_PAUSE.findall(first)) >= _PAUSES_OF_A_LIST else pieces


def _opening(statement: str, shape: str) -> str:
    """What stands for code is the prose before it. For a list or a procedure it is the lead-in, or the first line."""
    lines = [line.strip() for line in statement.splitlines()]
    before = [line for line in takewhile(lambda line: not line.startswith("```"), lines) if line]
    if shape == "code" and before:
        return " ".join([before[0], *(line for line in before[1:] if len(line.split()) > 2)])  # Not "Example:".
    return next((line for line in lines if line and not line.startswith("```")), statement)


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
        head, tail = sentence[start:edge], sentence[edge:]
        is_whole = min(size(head), size(tail)) >= _FEWEST_WORDS and _is_outside_brackets(sentence, edge)
        # What a command does is one fact, however many clauses it takes to say.
        is_whole &= bool(inline_code(head)) == bool(inline_code(tail))
        if is_whole and not _is_one_rule(head, tail, language):
            clauses.append(head)
            start = edge
    return [
        half.strip(" ,;:.—、，；。") for clause in (*clauses, sentence[start:]) for half in _halves(clause, language)
    ]


def _is_one_rule(head: str, tail: str, language: Language) -> bool:
    """A condition and what follows from it are one fact. So are a lead-in and its code, and a clause and its gloss."""
    if language.explains.match(tail) and not has_value(tail, language):
        return True
    opens_with_condition = language.condition.search(head) and not _PAUSE.search(head.strip())
    after_opening = language.condition.match(head.partition(", ")[2]) and head.count(", ") <= 2
    return bool(opens_with_condition or after_opening or language.condition.match(tail) or tail.startswith("`"))


def _halves(clause: str, language: Language) -> list[str]:
    """A phrase with a number or a name in it, such as a date or a place, is a fact of its own."""
    for found in reversed(list(language.splits.finditer(clause))):
        head, tail = clause[: found.start()], clause[found.start() :]
        stands = has_value(tail, language) and len(content(head, language)) > _FEWEST_WORDS
        if stands and _is_outside_brackets(clause, found.start()):
            return [head, tail]
    return [clause]


def _is_outside_brackets(text: str, at: int) -> bool:
    return text.count("(", 0, at) <= text.count(")", 0, at) and text.count("`", 0, at) % 2 == 0


def _round(text: str, at: int) -> tuple[str, str]:
    """The words before and after a place."""
    return text[:at].rstrip().rpartition(" ")[2], text[at:].partition(" ")[0]
