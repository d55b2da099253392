"""How near an answer keeps to its source's words. That decides how much is asked of the judge."""

from collections import Counter

from sdgq.text.rules import QAContext, unknown
from sdgq.text.sentences import sentences
from sdgq.text.words import content, names


def new_words(qa: QAContext) -> set[str]:
    """Those of the answer that its evidence has in no form. They are a paraphrase, or else something made up."""
    said = qa.stems(qa.answer) - qa.stems(" ".join(qa.language.asking))
    # What the question takes from the section only places the fact.
    said -= qa.stems(qa.question) & qa.stems(qa.chunk)
    return set() if qa.is_translated else unknown(said, qa.stems(qa.source))


def restates(qa: QAContext) -> bool:
    """Whether the answer is one sentence of its span again: most of its words, in their order, and every caveat."""
    if qa.beside or qa.is_translated or not qa.language.function or new_words(qa):
        return False
    said, lang = qa.stems(qa.answer), qa.language
    own = max(sentences(qa.evidence, lang), key=lambda one: len(qa.stems(one) & said), default="")
    if " ".join(qa.answer.split()) in " ".join(qa.evidence.split()) and own in qa.answer:
        return True
    caveats = (lang.condition, lang.negation, lang.hedge, lang.limit)
    has_caveats = all(bool(one.search(own)) == bool(one.search(qa.answer)) for one in caveats)
    return has_caveats and 2 * len(qa.stems(own) & said) >= len(qa.stems(own)) and _keeps_the_order(qa)


def _keeps_the_order(qa: QAContext) -> bool:
    """One phrase may move to the front. To swap two roles takes two moves. The question's words may stand anywhere."""
    order = content(qa.support, qa.language)
    free = qa.stems(qa.topic) | qa.stems(qa.question) - names(f"a {qa.evidence}", qa.language)
    at, moves = -1, 0
    # What is said twice is said of something else the second time.
    if set(Counter(content(qa.answer, qa.language)) - Counter(order)) & set(order) - qa.stems(qa.topic):
        return False
    for stem in (stem for stem in content(qa.answer, qa.language) if stem not in free):
        if stem not in order:
            return False
        moves += stem not in order[at + 1 :]
        at = order.index(stem, at + 1 if stem in order[at + 1 :] else 0)
    return moves <= 1
