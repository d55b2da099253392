"""The questions that a weak model is held to."""

import re
from itertools import pairwise, zip_longest
from typing import NamedTuple

from sdgq.pipeline.quoting import english, strict
from sdgq.text.rules import Case

ANY_QUESTION = r"[^\n?？]{3,300}[?？]"
_GLUE = "the a an of in for to by with as on at from is are was were do does did have"
_OPENINGS_BY_SHAPE = {
    "procedure": ["How do you", "How do I"],
    "code": ["How do you", "How do I"],
    "list": ["What", "Which"],
}
_WORD = re.compile(r"\w+(?:[-'’.,]\w+)*")
_LEFT_OUT = english.PRONOUNS | {"also", "other", "their", "however", "though"}
_FEWEST_WORDS = 7
_MOST_WORDS = 40
_VERB_WITHIN = 10
_DEFINES = re.compile(
    rf"\b(?:{english.BE}) (?:\w+ly )?(?:an?|another|the|named|called|\w+(?:ed|wn) (?:as|for|by|to))\b"
)
_ASIDE = re.compile(rf", [^,]+,(?= (?:{english.BE}) )")
_AFTERTHOUGHT = re.compile(r"[;:] |—|, (?:and|but|which|who|whose|where|while|whereas|with|though|[a-z]+ing) ")


class Way(NamedTuple):
    """One way for a weak model to ask: what it is shown, and a regex for its question."""

    shown: str
    pattern: str


def plain_ways(case: Case) -> list[Way]:
    """The likeliest first. Left free, a weak model invents, scrambles and loops.

    Each fixes a question word that the evidence can answer. The model chooses which of the evidence's
    words to use, in their order, and in which form.
    """
    if case.language.name != "English":
        return [Way(case.evidence, ANY_QUESTION)]
    if case.shape != "prose":
        shown = case.evidence if case.shape == "row" else case.evidence.partition("\n")[0] + f" {case.lead}"
        forms = {form for word in _WORD.findall(f"{shown} {case.topic} {_GLUE}") for form in _forms(word)}
        return [Way(case.evidence, f"{opening}( {_any_of(forms)}){{2,16}}\\?") for opening in _openings(case)]
    # A sentence about an "it" that is not the document's subject cannot give a question that stands alone.
    clauses = [
        (main_clause(sentence), subject)
        for sentence, subject in strict.with_subjects(case)
        if subject or not case.language.pronouns.match(sentence)
    ]
    found = [[Way(clause, pattern) for pattern in _patterns(clause, subject)] for clause, subject in clauses]
    return [way for group in zip_longest(*found) for way in group if way]


def main_clause(sentence: str) -> str:
    """The sentence up to its first afterthought. A weak model asks better of less, and reading is most of the cost."""
    sentence = english.without_brackets(sentence)
    for edge in _AFTERTHOUGHT.finditer(sentence):
        words = _WORD.findall(sentence[: edge.start()])
        if len(words) >= _FEWEST_WORDS and _first_verb(words):
            return sentence[: edge.start()] + "."
    return sentence


def _openings(case: Case) -> list[str]:
    if case.shape != "row":
        return _OPENINGS_BY_SHAPE[case.shape]
    # Left to choose, a weak model asks for the very cell that names the row.
    headers = (english.without_brackets(cell.partition(": ")[0]) for cell in case.evidence.split("; ")[1:])
    return [f"What is the {_any_of({' '.join(_WORD.findall(header.lower()))})} (of|for)" for header in headers]


def _patterns(sentence: str, title: str) -> list[str]:
    words = [word for word in _WORD.findall(sentence)[:_MOST_WORDS] if word.lower() not in _LEFT_OUT]
    helper = _helper(sentence)
    subject = " ".join(_WORD.findall(english.without_brackets(title)))
    stand_in = f"( the| a)? {_any_of({subject, subject.lower()})}" if re.match("(It|They) ", sentence) else ""
    body = stand_in + "".join(f"( {_any_of(_forms(word))})?" for word in words) + r"\?"
    noun = f"( {_any_of({word for word in words if word.islower() and word not in _GLUE.split()} or {'one'})})"
    openings = [
        f"How many{noun}{{1,2}}( {helper})?" if word == "how many" else f"{word.capitalize()} {helper}"
        for word, cue in english.CUES.items()
        if cue.search(sentence)
    ]
    if not re.fullmatch(english.BE, helper) or _DEFINES.search(sentence):
        openings.append(f"What {helper}" + ("( the)?" if not stand_in else ""))
    patterns = [opening + body for opening in openings]
    if verb := _first_verb(words):
        # A question about the subject keeps the words from the verb on.
        rest = "".join(f"( {_any_of({word})})?" for word in words[verb + 1 :])
        patterns.append(f"(What|Who) {words[verb]}{rest}\\?")
    return patterns


def _first_verb(words: list[str]) -> int | None:
    for place, (before, word) in enumerate(pairwise(words[: 2 * _VERB_WITHIN]), 1):
        is_verb = english.is_past(word) or (word.endswith("s") and english.plain_forms(word))
        after_noun = before.lower() not in english.PREPOSITIONS | {"the", "a", "an", "and", "its", "his", "her"}
        if word.islower() and after_noun and (is_verb or re.fullmatch(f"{english.BE}|{english.HAVE}|can|may", word)):
            return place
    return None


def _helper(sentence: str) -> str:
    """The word that turns the sentence into a question, going by the first word that is surely a verb."""
    clause = re.split(r", (?:and|but) |;", _ASIDE.sub("", sentence))[0]
    words = [word for word in english.parse(clause) if not re.fullmatch(r"also|\w+ly", word.text)]
    for word, following in pairwise(words[1 : _VERB_WITHIN + 1]):
        if re.fullmatch(english.HAVE, word.text) and english.is_past(following.text):
            return word.text
        if re.fullmatch(f"{english.BE}|can|may|must", word.text):
            return word.text
        if english.is_past(word.text) or word.text in ("that", "which", "because", "when", "where"):
            break
    return "(do|does|did)"


def _forms(word: str) -> set[str]:
    return {word, word.lower() if word.istitle() else word, *english.plain_forms(word)}


def _any_of(words: set[str]) -> str:
    return "(" + "|".join(sorted(word.replace(".", r"\.") for word in words)) + ")"
