"""Right-to-left text, from the order in which a page shows it to the order in which it is read.

Bidi libraries go the other way, from reading order to display.
"""

import re
import unicodedata

_KINDS = {"R": "R", "AL": "R", "L": "L", "EN": "9", "AN": "9", "ET": "%", "CS": ",", "ES": ","}
_NUMBER = r"%*9+(?:,9+)*%*"
# Digits that follow a Latin word belong to it, as in "Python 3.11". Other numbers stand each by itself.
_FORWARD = re.compile(rf"9*L(?:[^R]*[L9]%*)?|{_NUMBER}")
_BACKWARD = re.compile(r"R(?:[^L]*R)?")
_OPENING, _CLOSING = "([{", ")]}"


def is_backward(text: str) -> bool:
    return not text.isascii() and _kind(text) == "R"


def reads_backward(text: str) -> bool:
    """Latin names are common in Hebrew and Arabic prose, and the reverse is rare, so a third is enough."""
    return not text.isascii() and sum(map(is_backward, text)) * 2 > sum(_kind(letter) == "L" for letter in text)


def reading_order(glyphs: list[str], backward: bool) -> list[int]:
    """Indexes of `glyphs`, which go from left to right and include the spaces."""
    order = list(range(len(glyphs)))
    kinds = "".join(map(_kind, glyphs))
    for start, end in [(0, len(order))] if backward else [run.span() for run in _BACKWARD.finditer(kinds)]:
        for run in _FORWARD.finditer(kinds, start, end):
            order[run.start() : run.end()] = reversed(order[run.start() : run.end()])
        order[start:end] = reversed(order[start:end])
    return order


def with_brackets_facing(text: str) -> str:
    """Some writers record a mirrored bracket's shape and some its meaning. Its spaces show which it is."""
    text = re.sub(r"(?<!\S)[)\]}](?=\w)", lambda found: _OPENING[_CLOSING.index(found[0])], text)
    text = re.sub(r"(?<=\S)[(\[{](?![^\s.,:;!?،؛؟])", lambda found: _CLOSING[_OPENING.index(found[0])], text)
    for opening, closing in zip(_OPENING, _CLOSING, strict=True):
        # A bracket that is measured by its ink seems to have a space on both sides. Then the first of two opens.
        either = re.escape(opening + closing)
        pair = rf"(?<!\S)[{either}] ?([^{either}]+?) ?[{either}](?![^\s.,:;!?،؛؟])"
        text = re.sub(pair, rf"{opening}\1{closing}", text)
    return text


def _kind(glyph: str) -> str:
    if glyph and "\u0590" <= glyph[0] <= "\u08ff" and unicodedata.combining(glyph[0]):
        return "R"
    return _KINDS.get(unicodedata.bidirectional(glyph[:1] or " "), " ")
