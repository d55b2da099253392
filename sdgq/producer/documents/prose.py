"""Rules for running text that hold in every format."""

import re

_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
"""Chinese and Japanese, where a line break is no space."""
_WRAP_IN_UNSPACED = re.compile(f"(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff]")

_NUMBERS = r"\[[1-9]\d{0,2}(?:[,–-] ?\d{1,3}){0,9}\]"
_NAMED_MARK = re.compile(
    r" ?\[(?:\^[^\]\s]{1,40}|(?:note|nb) \d+|edit|edit source|(?:citation|clarification|page) needed)\]"
)
_AFTER_PUNCTUATION = re.compile(rf"[.,;!?\"”。、]{_NUMBERS}|[.!?] {_NUMBERS}|[a-z] \[[1-9]\d?\][.,]")
_NUMBERED_MARK = re.compile(rf" ?\[[1-9]\d{{0,2}}\]|(?<! ){_NUMBERS}")
_CODE_SPAN = re.compile(r"(`[^`]*`)")


def one_line(text: str) -> str:
    return " ".join(_WRAP_IN_UNSPACED.sub("", _INVISIBLE.sub("", text)).split())


def without_citations(text: str) -> str:
    """`argv[1]` looks like a citation, so numbers go only from a text where one surely is a citation."""
    if "[" not in text:
        return text
    parts = _CODE_SPAN.split(text)
    cites = any(_AFTER_PUNCTUATION.search(part) for part in parts[::2])
    for index in range(0, len(parts), 2):
        parts[index] = _NAMED_MARK.sub("", parts[index])
        if cites:
            parts[index] = _NUMBERED_MARK.sub("", parts[index])
    return "".join(parts).strip()


def superscript(text: str, before: str) -> str:
    """`10` and a raised `8` become `10^8`, never `108`. A raised citation mark becomes nothing."""
    text = text.strip()
    after_punctuation = before.endswith((".", ",", ";", ":", "”", '"'))
    if re.fullmatch(r"(\[[^\]]{0,30}\])*", text) or (after_punctuation and re.fullmatch(r"[\d, –-]+", text)):
        return ""
    if text in ("st", "nd", "rd", "th", "er", "e", "TM") or not any(map(str.isalnum, text)):
        return text
    return f"^{text}" if re.fullmatch(r"[-−+]?[\w.]+", text) else f"^({text})"


def subscript(text: str, before: str) -> str:
    return f"_{text}" if before[-1:].isdigit() else text
