"""Rules for running text that hold in every format."""

import re
from collections.abc import Callable

from sdgq.files.inert import without_escapes

_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
"""Chinese and Japanese, where a line break is no space."""
_WRAP_IN_UNSPACED = re.compile(f"(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])")
_INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff]")
BREAK = "\u2028"
"""A line break that the author made."""
_STOP = re.compile(r"[.!?。！？।؟۔][\"'”’)]*$")
_WRAPPED_CHARACTERS = 50

_NUMBERS = r"\[[1-9]\d{0,2}(?:[,–-] ?\d{1,3}){0,9}\]"
_NAMED_MARK = re.compile(
    r" ?\[(?:\^[\w-]{1,40}|(?:note|nb) \d+|edit|edit source|(?:citation|clarification|page) needed)\]"
)
_AFTER_PUNCTUATION = re.compile(
    rf"(?:(?<=[.,;:!?”。、])|(?<=[\w.,!?]\")|(?<=[.!?]) (?!{_NUMBERS} [a-z]))(?:{_NUMBERS})+"
)
_ANY_MARK = re.compile(rf" ?\[[1-9]\d{{0,2}}\]|(?<! ){_NUMBERS}")
_MANY_CITATIONS = 3
_CODE_OR_FORMULA = re.compile(r"(`[^`]*`|\$[^\s\d$][^$]*\$)")


def one_line(text: str) -> str:
    if not text.isascii():
        text = _WRAP_IN_UNSPACED.sub("", re.sub(f"{BREAK}\\s*", "\n", text))
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(_INVISIBLE.sub("", without_escapes(line)).split())


def paragraphs(text: str) -> list[str]:
    """Line breaks part a text where each line stands alone. Elsewhere they only wrap it."""
    if BREAK not in text:
        return [one_line(text)]
    lines = list(filter(None, map(one_line, text.split(BREAK))))
    if _stand_alone(lines):
        return lines
    # One number under another would read as one, with a space between its thousands.
    return [one_line(part) for part in re.split(rf"(?<=\d)[ {BREAK}]*{BREAK}\s*(?=\d)", text)]


def _stand_alone(lines: list[str]) -> bool:
    if any(line[0].islower() or line.endswith((",", "-", "、", "，")) for line in lines):
        return False
    # With full stops, sentences are found anyway. Without capitals, there is no telling.
    if not any(line[0].isupper() for line in lines) or _STOP.search(lines[-1]):
        return False
    return len(lines) > 2 or len(lines[0]) < _WRAPPED_CHARACTERS


def is_prose(text: str) -> bool:
    """As against code or a listing."""
    words = text.split()
    plain = sum(bool(re.fullmatch(r"[(\"“`']*[^\W_][\w'’-]*[)\"”'.,;:!?]*", word)) for word in words)
    stops = len(re.findall(r"[^\W\d]{2}[.!?][\"')]*(?:\s|$)", text))
    return len(words) >= 8 and plain >= 0.85 * len(words) and stops >= max(1, len(words) // 150)


def without_citations(text: str, count: Callable[[str], object]) -> str:
    """`argv[1]` and "button [3]" look like citations, so they go only from a text that is full of sure ones."""
    if "[" not in text:
        return text

    def taken(mark: re.Match[str]) -> str:
        count(mark[0].strip())
        return ""

    parts = _CODE_OR_FORMULA.split(text)
    sure = sum(len(_AFTER_PUNCTUATION.findall(part)) for part in parts[::2])
    marks = _ANY_MARK if sure >= _MANY_CITATIONS else _AFTER_PUNCTUATION
    parts[::2] = (marks.sub(taken, _NAMED_MARK.sub(taken, part)) for part in parts[::2])
    return "".join(parts).strip()


def superscript(text: str, before: str) -> str:
    """`10` and a raised `8` become `10^8`, never `108`. A raised citation mark becomes nothing."""
    text = text.strip()
    after_punctuation = before.endswith((".", ",", ";", ":", "”", '"'))
    if re.fullmatch(r"(\[[^\]]{0,30}\])*", text) or (after_punctuation and re.fullmatch(r"[\d, –-]+", text)):
        return ""
    is_french_ordinal = text in ("er", "e") and re.search(r"[\dIVX]$", before)
    if text in ("st", "nd", "rd", "th", "TM") or is_french_ordinal or not any(map(str.isalnum, text)):
        return text
    return f"^{text}" if re.fullmatch(r"[-−+]?[\w.]+", text) else f"^({text})"


def subscript(text: str, before: str) -> str:
    return f"_{text}" if before[-1:].isdigit() else text
