"""How near an answer keeps to its source's words. That decides how much is asked of the judge."""

from collections import Counter

from sdgq.text.rules import Case, unknown
from sdgq.text.sentences import sentences
from sdgq.text.words import content, names


def new_words(case: Case) -> set[str]:
    """Those of the answer that its evidence has in no form. They are a paraphrase, or else something made up."""
    said = case.stems(case.answer) - case.stems(" ".join(case.language.asking))
    # What the question takes from the section only places the fact.
    said -= case.stems(case.question) & case.stems(case.chunk)
    return set() if case.is_translated else unknown(said, case.stems(case.source))


def restates(case: Case) -> bool:
    """Whether the answer is one sentence of its span again: most of its words, in their order, and every caveat."""
    if case.beside or case.is_translated or not case.language.function or new_words(case):
        return False
    said, tongue = case.stems(case.answer), case.language
    own = max(sentences(case.evidence, tongue), key=lambda one: len(case.stems(one) & said), default="")
    if " ".join(case.answer.split()) in " ".join(case.evidence.split()) and own in case.answer:
        return True
    caveats = (tongue.condition, tongue.negation, tongue.hedge, tongue.limit)
    has_caveats = all(bool(one.search(own)) == bool(one.search(case.answer)) for one in caveats)
    return has_caveats and 2 * len(case.stems(own) & said) >= len(case.stems(own)) and _keeps_the_order(case)


def _keeps_the_order(case: Case) -> bool:
    """One phrase may move to the front. To swap two roles takes two moves. The question's words may stand anywhere."""
    order = content(case.support, case.language)
    free = case.stems(case.topic) | case.stems(case.question) - names(f"a {case.evidence}", case.language)
    at, moves = -1, 0
    # What is said twice is said of something else the second time.
    if set(Counter(content(case.answer, case.language)) - Counter(order)) & set(order) - case.stems(case.topic):
        return False
    for stem in (stem for stem in content(case.answer, case.language) if stem not in free):
        if stem not in order:
            return False
        moves += stem not in order[at + 1 :]
        at = order.index(stem, at + 1 if stem in order[at + 1 :] else 0)
    return moves <= 1
