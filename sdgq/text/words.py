"""The words, numbers and names in a text, in forms that can be compared."""

import re
import unicodedata
from functools import lru_cache

from sdgq.text.language import Language

HIRAGANA, _KATAKANA, _HAN = "\u3041-\u309f", "\u30a1-\u30fa\u30fc", "\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0eff"  # accents, and the vowel signs that \w leaves out
_WORD = re.compile(
    rf"\d+(?:[.,]\d+)*|[{_HAN}]|[{_KATAKANA}]+|[{HIRAGANA}]+"
    rf"|(?:[^\W\d{HIRAGANA}{_KATAKANA}{_HAN}]+|[{_MARKS}])+|[+*/=<>#%$€£¥^|&×÷−]|-(?= ?\d)"
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_THOUSANDS = re.compile(r"\d{1,3}(,\d{3})+(\.\d+)?")
_PARTICLE = re.compile(f"[{HIRAGANA}]")
_ENDING = re.compile(r"(?<=\w{2})(ations?|ings?|ied|ies|ed|es|en|er|ly|[aeiosy])$")
_STEM_LETTERS = 6
_NAME = re.compile(r"(?<=[^\s.!?:\"“(*-] )[(\"“]?([^\W\d_][\w'’]*)|`([^`]+)`")


def words(text: str) -> list[str]:
    """Words, numbers and operators, without case or punctuation. Each Han character counts as a word."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """A crude stem that is good enough to match a word's forms in most languages that inflect at the end."""
    if word[0].isdigit():
        return _plain_number(word)
    for _ in range(2):
        word = _ENDING.sub("", word)
    return re.sub(r"(.)\1$", r"\1", word)[:_STEM_LETTERS]


def content(text: str, language: Language) -> list[str]:
    """The stems of the words that carry the text's facts, in order."""
    kept = (word for word in words(text) if word not in language.function and word[0].isalnum())
    return [stem(language.numbers.get(word, word)) for word in kept if not _PARTICLE.match(word)]


def numbers(text: str, language: Language, spelled: bool = True) -> set[str]:
    found = {_plain_number(number) for number in _NUMBER.findall(unicodedata.normalize("NFKC", text))}
    if spelled:
        # The word for one is an article or a pronoun too.
        found |= {language.numbers[word] for word in words(text) if language.numbers.get(word, "1") != "1"}
    return found


def names(text: str, language: Language) -> set[str]:
    """The stems of code, and of words that have a capital though they begin no sentence."""
    found = [code or word for word, code in _NAME.findall(text) if code or word[0].isupper()]
    return set(content(" ".join(found), language))


def _plain_number(number: str) -> str:
    return number.replace(",", "") if _THOUSANDS.fullmatch(number) else number
