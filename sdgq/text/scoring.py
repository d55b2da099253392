"""Whether a reply gives a reference answer, decided by their words, and how sure a share of right replies is."""

import math
import re

from sdgq.text.amounts import changes_an_amount
from sdgq.text.language import Language, detect
from sdgq.text.words import content, numbers, words

_KEY_WORDS_NEEDED = 2 / 3
_Z = 1.96
_NEGATIVE = re.compile(r"(?<![\w-])[-−](\d+)")
_CLAUSE_END = re.compile(r"[.,;:]\s|[。，]")


def gives_answer(reply: str, reference: str, question: str) -> bool:
    """It must have all the numbers, and most of the key words, that the reference adds to the question."""
    language = detect(f"{question} {reference}")
    said, stems = set(content(reply, language)), set(content(reference, language))
    if not stems:  # Such as "Yes."
        return set(words(reference)) <= set(words(reply))
    key = stems - set(content(question, language)) or stems
    amounts = numbers(reference, language) - numbers(question, language)
    has_amounts = amounts <= numbers(reply, language) | said and {*_NEGATIVE.findall(reference)} <= {
        *_NEGATIVE.findall(reply)
    }
    agrees = _denies(reply, key, language) == _denies(reference, key, language)
    agrees = agrees and not changes_an_amount(reply, reference)
    return has_amounts and agrees and len(key & said) >= _KEY_WORDS_NEEDED * len(key)


def _denies(text: str, key: set[str], language: Language) -> bool:
    """Whether there is a negation before the key words, in the clause that has most of them."""
    clause = max(_CLAUSE_END.split(text), key=lambda clause: len(key & set(content(clause, language))))
    found = language.negation.search(clause)
    return bool(found and (not language.spaced or key & set(content(clause[found.end() :], language))))


def interval(right: int, total: int) -> tuple[float, float]:
    """Wilson's 95% interval, which holds for few questions and for shares near 0 or 1."""
    middle, spread = right + _Z**2 / 2, _Z * math.sqrt(right * (total - right) / total + _Z**2 / 4)
    return max(0.0, (middle - spread) / (total + _Z**2)), min(1.0, (middle + spread) / (total + _Z**2))
