"""The source's own words as an answer."""

import re
from collections.abc import Callable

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
        return " ".join([*_chain(before, case.language.leans), statement])
    if not case.language.pronouns.match(statement):
        return statement
    # To put a name in the pronoun's place would be a guess, and could make the quote false.
    chain = _chain(before, case.language.pronouns.match)
    wanted = case.stems(case.question) - case.stems(statement)
    telling = [sentence for sentence in chain if case.stems(sentence) & wanted]
    # If none has a word of the question, they would only bury the answer, and the question names the subject.
    return " ".join(dict.fromkeys([*chain[: bool(telling)], *telling, statement]))


def _chain(before: list[str], leans: Callable[[str], object]) -> list[str]:
    """The last sentence that stands by itself, and those after it."""
    standing = [n for n, sentence in enumerate(before) if not leans(sentence)]
    return before[max(standing, default=0) :]


def _own_clause(case: Case, fact: Fact, short: str) -> str:
    """Of a long sentence, only what stands between semicolons, if that is more than a label and has the answer."""
    for clause in fact.statement.split("; ") if len(fact.statement.split()) > _LONG_WORDS else ():
        is_prose = len(re.sub(r"\(.*?\)", "", clause).split()) > 6
        if fact.text in clause and clause != fact.statement and is_prose and case.stems(short) <= case.stems(clause):
            return clause[0].upper() + clause[1:].removesuffix(".") + "."
    return fact.statement
