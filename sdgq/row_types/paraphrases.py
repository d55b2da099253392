"""Finds the questions that ask the same in other words, by their embeddings.

Embeddings put "Who built the north gate?" beside "Who built the south gate?". So nearness only proposes a
pair. It is a paraphrase if the answers are near too, and nothing in the words shows two subjects or two facts.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sdgq.records import Row
from sdgq.row_types.duplicates import content_of, particulars_of
from sdgq.text.language import detect
from sdgq.text.words import content, words

Vectors = NDArray[Any]
Embed = Callable[[Sequence[str]], Vectors]

QUESTIONS_FROM, ANSWERS_FROM = 0.8, 0.8
"""Cosines."""
_NEIGHBOURS = 6
_NAME = re.compile(r"(?<=[^\s.!?:] )[^\W\d_]\w*")


def find_paraphrases(count: int, row_at: Callable[[int], Row], embed: Embed) -> dict[int, int]:
    """Maps the position of each row to drop to the position of an earlier row that is kept."""
    if count < 2:
        return {}
    vectors = embed([row_at(position).question for position in range(count)])
    near = sorted({(max(pair), min(pair)) for pair in near_pairs(vectors, vectors) if pair[0] != pair[1]})
    proposed = [(later, earlier) for later, earlier in near if _may_be_one(row_at(later), row_at(earlier))]
    involved = {position: n for n, position in enumerate(sorted({one for pair in proposed for one in pair}))}
    answers = embed([row_at(position).answer for position in involved]) if involved else vectors
    found: dict[int, int] = {}
    for later, earlier in proposed:
        if earlier not in found and answers[involved[later]] @ answers[involved[earlier]] >= ANSWERS_FROM:
            found.setdefault(later, earlier)
    return found


def find_asked(questions: Sequence[str], others: Sequence[str], embed: Embed) -> set[int]:
    """The positions of the questions that one of `others` asks too."""
    if not (questions and others):
        return set()
    pairs = near_pairs(embed(questions), embed(others))
    return {own for own, other in pairs if not _differ(questions[own], others[other])}


def near_pairs(queries: Vectors, known: Vectors) -> Iterator[tuple[int, int]]:
    from usearch.index import Index

    index = Index(ndim=known.shape[1], metric="cos", dtype="i8", expansion_add=64, expansion_search=32)
    index.add(np.arange(len(known)), known, threads=1)  # With more threads, the graph would differ from run to run.
    found: Any = index.search(queries, _NEIGHBOURS)
    for query, matches in enumerate([found] if len(queries) == 1 else found):
        yield from ((query, int(key)) for key in matches.keys[1 - matches.distances >= QUESTIONS_FROM])


def _may_be_one(a: Row, b: Row) -> bool:
    is_meant = a.span_id and a.span_id == b.span_id and (a.fact, a.variant) != (b.fact, b.variant)
    if is_meant or a.context != b.context or _differ(a.question, b.question) or _contradict(a.answer, b.answer):
        return False
    (asked_a, said_a), (asked_b, said_b) = (
        [set(content_of(words(text))) for text in (r.question, r.answer)] for r in (a, b)
    )
    if not _tell_the_same(a, b):
        return False
    # Each question has a word that its own answer takes up, and that the other row lacks.
    if (asked_a & said_a) - asked_b - said_b and (asked_b & said_b) - asked_a - said_a:
        return False
    # One word in another's place is a synonym or another subject. Only a whole sentence that answers both tells.
    is_swap = len(asked_a - asked_b) == len(asked_b - asked_a) == 1
    return not is_swap or (said_a == said_b and bool(said_a & asked_a) and len(said_a & (asked_a ^ asked_b)) < 2)


def _tell_the_same(a: Row, b: Row) -> bool:
    """Answers repeat their questions, which makes them near. What they add must mostly be the same words."""
    language = detect(f"{a.question} {a.answer}")
    asked = set(content(f"{a.question} {b.question}", language))
    first, second = (set(content(row.answer, language)) - asked for row in (a, b))
    return first == second or 2 * len(first & second) > min(len(first), len(second))


def _differ(first: str, second: str) -> bool:
    """In a number, a negation or a name."""
    return particulars_of(first) != particulars_of(second) or _contradict(first, second)


def _contradict(first: str, second: str) -> bool:
    """Each has a name or a number that the other lacks."""
    return bool(_marks(first) - set(words(second))) and bool(_marks(second) - set(words(first)))


def _marks(text: str) -> set[str]:
    names = " ".join(name for name in _NAME.findall(text) if name[0].isupper())
    return {*words(names), *(word for word in words(text) if word[0].isdigit())}
