"""Where a paragraph's sentences begin and end."""

import re
from collections.abc import Iterator
from itertools import pairwise

from sentencex import get_sentence_boundaries

from sdgq.text.language import Language

_NOTES = re.compile(r"\s*(?:\((?:[^()]|\([^()]*\))*[.!?。]\)(?: |$))+")
"""Whole sentences in brackets, as a footnote is written."""
_AFTER_BRACKET = re.compile(r"(?<!etc)\.\) +(?=[A-Z][a-z]* )")
"""The splitter sees no end in a full stop that stands inside a bracket."""
NUMBERING = re.compile(r"(?:\w+\.? |§ ?)?\d+(?:\.\d+)*\.")
_CODE = re.compile(r"(?<!`)`[^`]{1,200}`(?!`)")
_GOES_ON = re.compile(r"(?<=[.!?])[!-~]|(?<=`\s)[a-z]|(?<=`)\s[a-z]")
"""As in ./bin and .NET, or after code that ends in a stop."""
_THAI_SENTENCE = re.compile(r".{120,}?[\u0e00-\u0eff] (?=[\u0e00-\u0eff].{40})")
"""Thai and Lao end a sentence or a clause with a space, so only a long text is cut."""


def sentence_ranges(text: str, language: Language) -> Iterator[tuple[int, int]]:
    """A sentence has the clause's number before it, and the notes after it."""
    starts = [0]
    in_code = {at for code in _CODE.finditer(text) for at in range(code.start() + 1, code.end())} if "`" in text else ()
    for found in get_sentence_boundaries(language.code, text)[1:]:
        start = found["start_index"]
        start = notes.end() if (notes := _NOTES.match(text, start)) else start
        is_inside = start in in_code or _GOES_ON.match(text, start)
        if start > starts[-1] and not (is_inside or (start < 20 and NUMBERING.fullmatch(text[:start].strip()))):
            starts.append(start)
    starts = sorted({*starts, *(found.end() for found in _AFTER_BRACKET.finditer(text))})
    if language.name in ("Thai", "Lao"):
        starts = sorted({*starts, *(found.end() for found in _THAI_SENTENCE.finditer(text))})
    for start, end in pairwise([*starts, len(text)]):
        if (sentence := text[start:end]).strip():
            yield end - len(sentence.lstrip()), start + len(sentence.rstrip())


def sentences(text: str, language: Language) -> list[str]:
    return [line[start:end] for line in text.splitlines() for start, end in sentence_ranges(line, language)]
