"""Whether a piece of text states something, as against a title, a label or a stray mark."""

import re

from sdgq.records import Span, estimate_tokens
from sdgq.text import tables
from sdgq.text.citations import is_citation
from sdgq.text.cohesion import is_signpost
from sdgq.text.language import Language, is_admonition
from sdgq.text.sentences import NUMBERING
from sdgq.text.words import content, words

NO_STATEMENT, SIGNPOST = "no statement", "points elsewhere"
ASKS, LEADS_IN = ("?", "？", "؟"), (":", "：")
_FEWEST_WORDS = 3
_MOST_TOKENS = 2000
_SENTENCE_END = re.compile(r"""[.!?。！？:;।؟۔։።။។]["'”’)\]」`]*$|: `[^`]+`$""")
_DIGIT = re.compile(r"\d")
_LEADER = re.compile(r"(?:\. ?){5}\s*\d")
_KEY_AND_VALUE = re.compile(r"[^\W\d][^\d:]{1,40}: (\S)")
_STRAY = re.compile(r"(?i)[\W\d_]*(?:[a-z]|[ivx]+|page \d+(?: of)?)?[\W\d_]*")
_RUN_IN = re.compile(r"`[^`]+`(?::| [-–—]) |(?:[^\W\d][\w./-]*(?: [\w./-]+){0,3})(?::| [-–—]) (?=[^\Wa-zß-ÿа-я\d]|`)")


def flaw(span: Span, language: Language, is_labelled: bool = False, follows_label: bool = False) -> str | None:
    """Why it gets no question, if it gets none. A label is a subject, and any word makes a statement of that."""
    text = span.statement
    has_digits = _DIGIT.search(text)
    if has_digits and is_citation(text):
        return "references"
    if has_digits and _LEADER.search(text):
        return "table of contents"
    if "\ufffd" in text:  # It may have been a minus or a µ.
        return "unknown sign"
    if estimate_tokens(text) > _MOST_TOKENS:
        return "too long"
    if span.shape != "prose" or (follows_label and any(map(str.isalnum, text))):
        return None
    if has_digits and tables.is_run_together(text) and not language.function.intersection(words(text)):
        return "garbled table"
    if is_signpost(text, language):
        return SIGNPOST
    is_answer = any(map(text.__contains__, ASKS))
    # "Type: string" is a fact, and "Main article: Weirs" is none.
    is_value = (pair := _KEY_AND_VALUE.match(text)) and (has_digits or is_labelled or not pair[1].isupper())
    if not (is_value or _is_sentence(text, language, is_answer, is_labelled)):
        return NO_STATEMENT
    has_subject = span.lead or is_answer or is_labelled
    if not has_subject and language.pronouns.match(text) and not text.startswith(("This", "These")):
        return "subject unknown"
    return None


def _is_sentence(text: str, language: Language, is_answer: bool, is_labelled: bool) -> bool:
    has_stop = text.endswith(".") or _SENTENCE_END.search(text[-200:])
    if has_stop and (is_answer or not is_short(text, language)):
        return True
    said = content(text, language)
    if said and language.negation.search(text[:12]) and len(text.split()) > 2:  # "Do not bend"
        return True
    parts = text.split()
    if has_stop:  # "Wear gloves." and "The lid is off." are, but not "Thanks." or "Figure 3."
        return len(said) + (is_labelled or len(parts) > 3) > 1 and not NUMBERING.fullmatch(text)
    is_worded = len(parts) >= 5 and sum(map(str.islower, parts)) >= 3 and not language.function.isdisjoint(words(text))
    return (len(said) >= 8 or (is_worded and len(said) > 1)) and len(re.findall(r"\b\d", text)) <= len(said) / 3


def is_short(text: str, language: Language) -> bool:
    # Plain words settle it for most sentences, and to stem them all would double the time that a book takes.
    plain = [word for word in text[:70].lower().split() if word not in language.function and word.isalpha()]
    return (len(plain) < _FEWEST_WORDS or not language.spaced) and len(content(text, language)) < _FEWEST_WORDS


def is_stray(text: str) -> bool:
    """A page's number, a bullet or a letter. It introduces nothing."""
    return len(text) < 20 and bool(_STRAY.fullmatch(text))


def run_in_label(paragraph: str) -> str:
    """The term that a paragraph opens with and is all about: "Boost - ", "Note: ", "Only on Windows: "."""
    if not (found := _RUN_IN.match(paragraph)):
        return ""
    # "Two causes remain: " is a clause, and "Alias: `-c`." is whole. Neither says anything of the next sentence.
    is_clause = re.fullmatch(r"[^`]+ \S+ [a-z]+(?::| [-–—]) ", found[0])
    is_value = re.match(r"[^`:]+: (?:\S+(?: \S+)?\.(?: |$)|[^.!]+$)", paragraph) and not is_admonition(found[0])
    return "" if is_clause or is_value else found[0]
