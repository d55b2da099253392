"""The source's own words as an answer."""

import re
from collections.abc import Callable

from sdgq.text.facts import Fact
from sdgq.text.rules import Case
from sdgq.text.sentences import sentences

_LONG_WORDS, _SHORT_WORDS = 40, 12
_LABEL = re.compile(r"\S+: ")


def short_answer(case: Case, fact: Fact) -> str | None:
    """The longest stretch of the fact that the answer has and the question does not."""
    if case.shape not in ("prose", "row"):
        return None
    asked, said = case.stems(case.question), case.stems(case.answer)
    runs: list[list[str]] = [[]]
    for word in (fact.text.split(": ", 1)[-1] if case.shape == "row" else fact.text).split():
        stems = case.stems(word)
        if stems and (stems <= asked or not stems <= said):
            runs.append([])
        elif stems or runs[-1]:
            runs[-1].append(word)
    best = max(runs, key=lambda run: len(case.stems(" ".join(run))))
    while best and not case.stems(best[-1]):
        best.pop()
    return " ".join(best).strip(",;:").removesuffix(".") if 0 < len(best) <= _SHORT_WORDS else None


def quoted_answer(case: Case, fact: Fact, short: str, entry: str) -> str:
    """The fact's whole statement, under the option or function that it is about if it does not name that."""
    quote = _quote(case, fact, short)
    gap = ":\n" if case.shape not in ("prose", "row") else " " if _LABEL.match(quote) else ": "
    return f"`{entry}`{gap}{quote}" if entry else quote


def _quote(case: Case, fact: Fact, short: str) -> str:
    """With what it takes to know whom it is about."""
    if case.shape != "prose":
        # A table's caption may hold the units.
        return f"{case.lead}\n{fact.statement}".strip() if case.shape == "row" else fact.statement
    statement = _own_clause(case, fact, short)
    if case.lead.endswith(":"):  # An item of a list.
        return f"{case.lead} {statement}"
    before = sentences_before(case, fact)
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


def sentences_before(case: Case, fact: Fact) -> list[str]:
    return sentences(f"{case.lead} {case.evidence.partition(fact.statement)[0]}", case.language)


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
