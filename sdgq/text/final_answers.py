"""The final answers of worked solutions, and whether two are the same."""

import logging
import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sdgq.text.amounts import have_other_units, qualifiers
from sdgq.text.words import words

_MARKED = re.compile(r"(?im)(?:\banswer\W{0,3}:|^#{4}|\b(?:the|final) answer is:?)[\s*]*(.+?)[\s*]*$")
_BOXED = re.compile(r"\\boxed\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_AMOUNT = re.compile(r"[^\d\\=]*?([-−]?\d+(?:,\d{3})*(?:\.\d+)?(?:/\d+)?)[^\d\\=^]*")
_SIGNED = re.compile(r"(?i)^(?:[-−]|minus |negative )([$€£]?)(?=\d)")
_SYMBOL = re.compile(r"(?<![^\W\d])(?!a [a-z]{2})[a-z](?![^\W\d]|/)|sqrt|pi\b|π|√")
_LAST_TERM = re.compile(r"\w ?[-+] ?\d*[a-z]\Z")
_SCALE = re.compile(r"\b(?:dozen|hundred|thousand|[mb]illion)\b")
_LONGEST = 200
_SECONDS = 2


def final_answer(solution: str) -> str:
    """What the solution last marks as its answer. Empty if it marks none."""
    found = [*_BOXED.finditer(solution), *(one for one in _MARKED.finditer(solution) if "\\boxed" not in one[1])]
    return max(found, key=re.Match.start)[1].strip().removesuffix(".") if found else ""


def are_the_same(reference: str, answer: str) -> bool:
    """1/2 is 0.5, and "$18" is "18 dollars". Math-Verify reads them as mathematics, and never as code."""
    if words(reference) == words(answer) and re.sub(r"\w|\s", "", reference) == re.sub(r"\w|\s", "", answer):
        return True
    if not any(re.search(r"[\d\\^=]", text) for text in (reference, answer)):
        return [word for word in words(reference) if word != "the"] == [word for word in words(answer) if word != "the"]
    if _SCALE.findall(reference) != _SCALE.findall(answer):
        return False
    if qualifiers(reference) != qualifiers(answer) or have_other_units(reference, answer):
        return False
    from math_verify import verify

    return max(len(reference), len(answer)) <= _LONGEST and bool(
        verify(_parsed(reference), _parsed(answer), timeout_seconds=_SECONDS)
    )


@lru_cache(maxsize=1024)
def _parsed(text: str) -> Any:
    from math_verify import LatexExtractionConfig, parse

    logging.getLogger("math_verify").setLevel(logging.CRITICAL)
    text = _SIGNED.sub(r"\1-", text)
    # One number among words is an amount with its unit. A single letter beside it is a variable.
    amount = None if _SYMBOL.search(text) else _AMOUNT.fullmatch(text)
    latex = amount[1].replace(",", "") + "\\%" * ("%" in text) if amount else text.strip("$ ")
    config = LatexExtractionConfig()
    if _LAST_TERM.search(latex):  # Math-Verify would drop the `s` of `2m + s` as a unit.
        config = replace(config, normalization_config=replace(config.normalization_config, units=False))
    return parse(f"\\boxed{{{latex}}}", [config], parsing_timeout=_SECONDS)
