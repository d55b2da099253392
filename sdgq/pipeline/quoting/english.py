"""The little English grammar that the strict checks need."""

import re
from functools import lru_cache
from typing import NamedTuple

from sdgq.text.words import stem

BE = "is|are|was|were"
DO = "do|does|did|can|could|may|might|must|should|will|would"
HAVE = "has|have|had"
HELPER = f"{BE}|{DO}|{HAVE}"
AMOUNT = r"(?:\d[\d.,]*|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
PREPOSITIONS = frozenset(
    re.findall(
        r"\w+",
        "of in on at to for from by with as about into over under between among through during before after than "
        "within across throughout around near like against without along up out since until toward towards",
    )
)
PRONOUNS = frozenset(re.findall(r"\w+", "it they he she this these those there them him such some many most one"))
CLAUSE_EDGE = re.compile(r"[,;:—]|that|and|but|or|while|although|though|when|where|because|whereas|if|which|who")

_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+(?:-[^\W\d]+)*|[,;:—]")
_WEIGHTLESS = re.compile(rf"an?|the|s|its|their|his|her|also|been|be|{BE}|{DO}|\w{{4,}}ly|often|even|still|[,;:—]")
_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_SEASON = "spring|summer|autumn|fall|winter|night|morning|evening|dawn|dusk|season"
_LENGTH_OF_TIME = r"(?:second|minute|hour|day|week|month|year)s?"

# What a sentence must have to answer a question that begins this way.
CUES = {
    "when": re.compile(
        rf"(?i:\b(?:in|on|at|during|since|by|from|around)) (?:the )?(?:late |early |mid )?(?:\d{{1,2}} )?"
        rf"(?:1\d{{3}}|20\d\d|{_MONTH}|{_SEASON})\b|(?i:\b(?:when|after|before|whenever|once|if)) \w"
    ),
    "why": re.compile(r"(?i)\b(?:because|due to|owing to|in order to|so that|to (?:avoid|prevent|protect|ensure))\b"),
    "where": re.compile(
        rf"(?i:\b(?:in|at|near|inside|throughout|across)) (?:the )?(?:\w+(?:ern|ral) )*(?!{_MONTH}|The )[A-Z]\w\w"
    ),
    "how": re.compile(r"(?i)\b(?:by \w+ing|using|via|by means of)\b"),
    "how long": re.compile(rf"(?i)\b(?:for|lasts?|takes?) (?:\w+ ){{0,3}}{AMOUNT} {_LENGTH_OF_TIME}"),
    "how often": re.compile(rf"(?i)\b(?:every|once|twice)\b(?: \S+){{0,2}} {_LENGTH_OF_TIME}"),
    "how many": re.compile(
        rf"(?i)(?<![\w.,])(?!(?:1\d|20)\d\d\b|one\b){AMOUNT}(?: [mb]illion)? (?-i:(?:[a-z]+ )?[a-z]+s)\b"
    ),
}


class Word(NamedTuple):
    text: str
    key: str
    """Equal for a word's forms, and empty for a word that a question may add or drop."""

    @property
    def lower(self) -> str:
        return self.text.lower()


def parse(text: str) -> list[Word]:
    text = re.sub(r"^((?:In|By) \d{4}) ", r"\1, ", without_brackets(text))  # The comma that marks a clause's start.
    return [Word(word, _key(word.lower())) for word in _TOKEN.findall(text)]


@lru_cache(maxsize=10_000)
def _key(word: str) -> str:
    plain = next((form for form in plain_forms(word) if form != word), word)
    return "" if _WEIGHTLESS.fullmatch(word) else "-".join(map(stem, plain.split("-")))


def without_brackets(text: str) -> str:
    return re.sub(r" ?\([^()]*\)", "", text)


def keys(words: list[Word]) -> list[str]:
    return [word.key for word in words if word.key]


def spell(words: list[Word]) -> str:
    return " ".join(word.text for word in words)


@lru_cache(maxsize=10_000)
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    import lemminflect  # Late: only a weak model needs it, and its dictionary takes a second to load.

    return dict(lemminflect.getAllLemmas(word))


def plain_forms(word: str) -> tuple[str, ...]:
    """What the word becomes after "did" or "does", if it can be a verb."""
    return _lemmas(word).get("VERB", ()) if word.islower() else ()


def is_past(word: str) -> bool:
    return not word.endswith(("s", "ing")) and any(form != word for form in plain_forms(word))


def is_known(word: str) -> bool:
    return bool(_lemmas(word))


def can_be_adjective(word: str) -> bool:
    return "ADJ" in _lemmas(word)


def can_begin_a_thing(word: str) -> bool:
    kinds = _lemmas(word.lower()).keys()
    return not kinds or bool(kinds & {"NOUN", "ADJ"}) or word.endswith(("ed", "ing"))
