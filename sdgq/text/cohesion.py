"""Which sentences are stated together. Alone, many give a vague question, or an answer that misleads or is empty."""

import re
from collections.abc import Sequence

from sdgq.records import Span, estimate_tokens
from sdgq.text.commands import inline_code
from sdgq.text.language import Language
from sdgq.text.sentences import sentences
from sdgq.text.words import content

_VALUE = re.compile(r"\d|(?: [^\W\d_a-zß-ÿа-яα-ω][\w.-]*){2}")
"""A number, or a name of several words. One capital word alone is seldom worth a question."""
_ASIDE = re.compile(r"`.*?`|\([^()]*\)|\S+://\S+")
_BARE = re.compile(r"```|[-*] |\d+[.)] ")
_LEANING_TOKENS, _DEPENDENT_TOKENS = 80, 200
"""The most of a span whose sentences lean on each other, and of one whose sentences would mislead apart."""
_LABEL_WORDS, _LONG_WORDS, _OPENING_WORDS, _SHARED_WORDS = 2, 9, 12, 1 / 3


def has_value(text: str, language: Language) -> bool:
    return bool(_VALUE.search(language.numbered.sub("", _ASIDE.sub("", text))))


def is_signpost(text: str, language: Language) -> bool:
    """Whether it only guides the reader through the document."""
    return (
        bool(language.signpost.search(text)) and not has_value(text, language) and len(sentences(text, language)) == 1
    )


def shares_span(sentence: str, earlier: Sequence[str], is_fragment: bool, language: Language) -> bool:
    """A sentence that only leans on those before may still be asked about by itself."""
    if is_signpost(sentence, language) or is_signpost(earlier[0], language):
        return False
    size = estimate_tokens(" ".join([*earlier, sentence]))
    if size <= _LEANING_TOKENS and (is_fragment or language.leans(sentence)):
        return True
    return size <= _DEPENDENT_TOKENS and goes_on(sentence, earlier, language)


def continues(before: Span, span: Span, language: Language) -> bool:
    """Whether code, a list or a new paragraph goes on from the prose right before it."""
    if before.shape != "prose" or span.shape == "row" or estimate_tokens(before.statement) > _DEPENDENT_TOKENS:
        return False
    opening, *rest = span.statement.removeprefix(span.label).strip().splitlines()
    if span.shape != "prose":
        has_no_lead_in = _BARE.match(opening) or len(opening.split()) <= _LABEL_WORDS
        return bool(has_no_lead_in or language.leans(opening) or language.recalls.search(opening))
    if language.conditional.match(opening):
        return True
    if language.supposes.match(before.statement):
        return not language.starts_anew.match(opening)
    is_an_afterthought = language.recalls.search(opening) and not rest and len(sentences(opening, language)) == 1
    return bool(is_an_afterthought) and not has_value(opening, language) and not has_value(before.statement, language)


def goes_on(sentence: str, earlier: Sequence[str], language: Language) -> bool:
    """Whether it belongs to the sentences before it in its paragraph."""
    is_opening = len(earlier) == 1 and len(content(earlier[0], language)) <= _OPENING_WORDS
    is_example = language.explains.match(sentence) and language.backward.match(sentence)
    if is_example or language.conditional.match(sentence) or (is_opening and language.announces.search(earlier[0])):
        return True
    # Where a text tells of named and dated things, each full sentence is a fact by itself.
    is_long = len(content(sentence, language)) >= _LONG_WORDS
    if has_value(sentence, language) or (is_long and has_value(earlier[-1], language)):
        return False
    return _depends(sentence, earlier, language) or (is_opening and _opens(earlier[0], sentence, language))


def _depends(sentence: str, earlier: Sequence[str], language: Language) -> bool:
    """Whether it would mislead without the earlier ones, as "Old files stay" does after "Set `keep`. Then ..."."""
    if language.condition.match(sentence):
        return bool(language.supposes.match(earlier[0]) or language.recalls.search(sentence.partition(",")[0]))
    if language.recalls.search(sentence) or language.adds.search(sentence):
        return True
    is_in_a_scene = any(language.supposes.match(one) or language.conditional.match(one) for one in earlier)
    return bool(is_in_a_scene or language.follows.search(sentence)) and not language.starts_anew.match(sentence)


def _opens(first: str, second: str, language: Language) -> bool:
    """Whether the first only brings up what the second tells, as "Tessel can purge old files" does before a command."""
    said = set(content(first, language))
    if has_value(first, language):
        return False
    if inline_code(second) and not inline_code(first):
        return True
    return len(said.intersection(content(second, language))) >= max(2, _SHARED_WORDS * len(said))
