"""The words, numbers and names in a text, in forms that can be compared."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

import Stemmer

from sdgq.text.language import Language

HIRAGANA, _KATAKANA, _HAN = "\u3041-\u309f", "\u30a1-\u30fa\u30fc", "\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0970-\u0eff"  # accents, and the vowel signs that \w leaves out
_WORD = re.compile(
    rf"\d+(?:[.,]\d+)*|[{_HAN}]|[{_KATAKANA}]+|[{HIRAGANA}]+"
    rf"|(?:[^\W\d{HIRAGANA}{_KATAKANA}{_HAN}]+|[{_MARKS}])+|[+*/=<>#%$€£¥^|&×÷−]|-(?= ?\d)"
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*(?!\d)")
_SCALES = {"thousand": 3, "million": 6, "billion": 9}
_SCALED = re.compile(rf"(\d+(?:\.\d+)?) ({'|'.join(_SCALES)})")
_UNSEGMENTED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{4}")
_PARTICLE = re.compile(f"[{HIRAGANA}]")
_NAME = re.compile(r"(?<=[^\s.!?:\"“(*-] )[(\"“]?([^\W\d_][^\W\u3000-\u9fff]*)|`([^`]+)`")


def words(text: str) -> list[str]:
    """Words, numbers and operators, without case or punctuation. Each Han character counts as a word."""
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def content(text: str, language: Language) -> list[str]:
    """The stems of the words that carry the text's facts, in order."""
    kept = (word for word in words(text) if word not in language.function and word[0].isalnum())
    spelled = (language.numbers.get(word, word) for word in kept if not _PARTICLE.match(word))
    return [stem for word in spelled for stem in _stems(word, language.name)]


@lru_cache(maxsize=100_000)
def _stems(word: str, language: str) -> list[str]:
    if word[0].isdigit():
        return [_plain_number(word)]
    if _UNSEGMENTED.search(word):  # Thai and its neighbours mark no words, so runs of three letters stand for them.
        return [word[start : start + 3] for start in range(len(word) - 2)]
    return [(language.lower() in Stemmer.algorithms() and _stemmer(language).stemWord(word)) or word]


@cache
def _stemmer(language: str) -> Any:
    return Stemmer.Stemmer(language.lower())


def numbers(text: str, language: Language, spelled: bool = True) -> set[str]:
    found = {_plain_number(number) for number in _NUMBER.findall(unicodedata.normalize("NFKC", text))}
    if spelled:
        # The word for one is an article or a pronoun too.
        found |= {language.numbers[word] for word in words(text) if language.numbers.get(word, "1") != "1"}
        found |= {f"{float(number) * 10 ** _SCALES[scale]:.0f}" for number, scale in _SCALED.findall(text)}
    return found


def names(text: str, language: Language) -> set[str]:
    """The stems of code, and of words that have a capital though they begin no sentence."""
    capitals = language.name != "German"  # Every noun has one there.
    found = [code or word for word, code in _NAME.findall(text) if code or (capitals and word[0].isupper())]
    return set(content(" ".join(found), language))


def _plain_number(number: str) -> str:
    """The same for 1,200.5, 1.200,5 and 1200.5."""
    if grouped := _THOUSANDS.match(number):
        number = grouped[0].replace(grouped[1], "") + number[grouped.end() :]
    return number.replace(",", ".")
