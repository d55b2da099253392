"""The source's own words as an answer."""

import re

from sdgq.text.facts import Fact
from sdgq.text.language import Language
from sdgq.text.rules import Case
from sdgq.text.sentences import sentences
from sdgq.text.words import content

_LONG_WORDS = 40


def is_quoted_from(short: str, statement: str, language: Language) -> bool:
    said = content(short, language)
    return bool(said) and f" {' '.join(said)} " in f" {' '.join(content(statement, language))} "


def quoted_answer(case: Case, fact: Fact, short: str) -> str:
    """The fact's whole statement, with what it takes to know whom it is about."""
    if case.shape != "prose":
        # A table's caption may hold the units.
        return f"{case.lead}\n{fact.statement}".strip() if case.shape == "row" else fact.statement
    statement = _own_clause(case, fact, short)
    if case.lead.endswith(":"):  # An item of a list.
        return f"{case.lead} {statement}"
    before = sentences(f"{case.lead} {case.evidence.partition(fact.statement)[0]}", case.language)
    if case.language.conditional.match(statement):  # Without its condition, it would be taught as always true.
        return " ".join([*_since_last_fresh_start(before, case.language), statement])
    if not case.language.pronouns.match(statement):
        return statement
    # To put a name in the pronoun's place would be a guess, and could make the quote false.
    named = [n for n, sentence in enumerate(before) if not case.language.pronouns.match(sentence)]
    chain = before[max(named, default=0) :]
    wanted = case.stems(case.question) - case.stems(statement)
    telling = [sentence for sentence in chain if case.stems(sentence) & wanted]
    # If none has a word of the question, they would only bury the answer, and the question names the subject.
    return " ".join(dict.fromkeys([*chain[: bool(telling)], *telling, statement]))


def _since_last_fresh_start(before: list[str], language: Language) -> list[str]:
    leaning = (language.backward, language.conditional)
    fresh = [n for n, sentence in enumerate(before) if not any(words.match(sentence) for words in leaning)]
    return before[max(fresh, default=0) :]


def _own_clause(case: Case, fact: Fact, short: str) -> str:
    """Of a long sentence, only what stands between semicolons, if that is more than a label and has the answer."""
    for clause in fact.statement.split("; ") if len(fact.statement.split()) > _LONG_WORDS else ():
        is_prose = len(re.sub(r"\(.*?\)", "", clause).split()) > 6
        if fact.text in clause and clause != fact.statement and is_prose and case.stems(short) <= case.stems(clause):
            return clause[0].upper() + clause[1:].removesuffix(".") + "."
    return fact.statement
