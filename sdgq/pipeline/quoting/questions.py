"""A plain English question in its parts: question word, noun, helper and body."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sdgq.pipeline.quoting.english import BE, DO, HELPER, Word, keys, parse, spell

_QUESTION = re.compile(
    r"(?P<word>how (?:many|much|long|often)|what|which|who|when|where|why|how)"
    rf"(?: (?P<noun>(?:(?!(?:{HELPER})\b)\S+ ?){{1,3}})(?= (?:{HELPER})\b))?"
    rf"(?: (?P<helper>{HELPER}))? (?P<body>.+)\?",
    re.IGNORECASE,
)
_GARBLED = re.compile(
    rf"\b(?:an?|the|and|or|but|that|which|who|its|their|his|her|s|not|been|be|\w+ly|{BE}|{DO})$"
    rf"|^(?:and|or|but)\b|\b(?:an?|the|its|their|his|her) (?:an?|the|of|in|to|and|{BE})\b|\b(?:{BE}) (?:{BE})\b|\bThe$"
)


@dataclass(frozen=True)
class Question:
    word: str
    noun: list[str]
    helper: str
    body: list[Word]
    names_subject: bool
    """It adds the document's subject, which the sentence does not name."""
    is_of_subject: bool
    subject: set[str]
    """The keys of the document's subject."""

    @property
    def words(self) -> list[Word]:
        return [word for word in self.body if word.key]


def readings(question: str, subject: set[str], said: set[str]) -> Iterator[Question]:
    parts = _QUESTION.fullmatch(question.strip())
    if parts is None or _GARBLED.search(spell(parse(parts["body"]))):
        return
    word, helper, whole = parts["word"].lower(), (parts["helper"] or "").lower(), parse(parts["body"])
    body = [each for each in whole if each.key not in subject - said]
    about = (body != whole, bool(subject & set(keys(whole[:3]))), subject)
    if helper or word not in ("which", "how many"):
        yield Question(word, keys(parse(parts["noun"] or "")), helper, body, *about)
    else:  # As in "Which river feeds the lake?", where nothing marks the noun's end.
        yield from (Question(word, keys(body[:n]), "", body[n:], *about) for n in (1, 2))
