"""The source's own words as an answer."""

import re
from collections.abc import Callable

from sdgq.text.facts import Fact
from sdgq.text.rules import QAContext
from sdgq.text.sentences import sentences

_LONG_WORDS, _SHORT_WORDS = 40, 12
_LABEL = re.compile(r"\S+: ")


def short_answer(qa: QAContext, fact: Fact) -> str | None:
    """The longest stretch of the fact that the answer has and the question does not."""
    if qa.shape not in ("prose", "row"):
        return None
    asked, said = qa.stems(qa.question), qa.stems(qa.answer)
    runs: list[list[str]] = [[]]
    for word in (fact.text.split(": ", 1)[-1] if qa.shape == "row" else fact.text).split():
        stems = qa.stems(word)
        if stems and (stems <= asked or not stems <= said):
            runs.append([])
        elif stems or runs[-1]:
            runs[-1].append(word)
    best = max(runs, key=lambda run: len(qa.stems(" ".join(run))))
    while best and not qa.stems(best[-1]):
        best.pop()
    return " ".join(best).strip(",;:").removesuffix(".") if 0 < len(best) <= _SHORT_WORDS else None


def quoted_answer(qa: QAContext, fact: Fact, short: str, entry: str) -> str:
    """The fact's whole statement, under the option or function that it is about if it does not name that."""
    quote = _quote(qa, fact, short)
    gap = ":\n" if qa.shape not in ("prose", "row") else " " if _LABEL.match(quote) else ": "
    return f"`{entry}`{gap}{quote}" if entry else quote


def _quote(qa: QAContext, fact: Fact, short: str) -> str:
    """With what it takes to know whom it is about."""
    if qa.shape != "prose":
        # A table's caption may hold the units.
        return f"{qa.lead}\n{fact.statement}".strip() if qa.shape == "row" else fact.statement
    statement = _own_clause(qa, fact, short)
    if qa.lead.endswith(":"):  # An item of a list.
        return f"{qa.lead} {statement}"
    before = sentences_before(qa, fact)
    if qa.language.conditional.match(statement):  # Without its condition, it would be taught as always true.
        return " ".join([*_chain(before, qa.language.leans), statement])
    if not qa.language.pronouns.match(statement):
        return statement
    # To put a name in the pronoun's place would be a guess, and could make the quote false.
    chain = _chain(before, qa.language.pronouns.match)
    wanted = qa.stems(qa.question) - qa.stems(statement)
    telling = [sentence for sentence in chain if qa.stems(sentence) & wanted]
    # If none has a word of the question, they would only bury the answer, and the question names the subject.
    return " ".join(dict.fromkeys([*chain[: bool(telling)], *telling, statement]))


def sentences_before(qa: QAContext, fact: Fact) -> list[str]:
    return sentences(f"{qa.lead} {qa.evidence.partition(fact.statement)[0]}", qa.language)


def _chain(before: list[str], leans: Callable[[str], object]) -> list[str]:
    """The last sentence that stands by itself, and those after it."""
    standing = [n for n, sentence in enumerate(before) if not leans(sentence)]
    return before[max(standing, default=0) :]


def _own_clause(qa: QAContext, fact: Fact, short: str) -> str:
    """Of a long sentence, only what stands between semicolons, if that is more than a label and has the answer."""
    for clause in fact.statement.split("; ") if len(fact.statement.split()) > _LONG_WORDS else ():
        is_prose = len(re.sub(r"\(.*?\)", "", clause).split()) > 6
        if fact.text in clause and clause != fact.statement and is_prose and qa.stems(short) <= qa.stems(clause):
            return clause[0].upper() + clause[1:].removesuffix(".") + "."
    return fact.statement
