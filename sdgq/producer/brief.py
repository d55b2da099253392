"""The file behind `--brief`: plain words for the prompts, and a few lines that are settings."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from sdgq.errors import InputError
from sdgq.files.inert import without_escapes
from sdgq.files.text import read_text
from sdgq.records import LENGTHS, QUESTION_TYPES, Style
from sdgq.text.language import english_name

MOST_CHARACTERS = 4000
_REFUSALS = re.compile(
    r"(?im)^\W*(?:refusals?|declines?)(?:[ _-](?:share|rate))?\W*?[:=][ *\"']*(-?\d*[.,]?\d+) ?(%?)\W*$"
)
_SENTENCE = re.compile(r"(?i)[^.\n]*?(\d+(?:\.\d+)?) ?(%|per ?cent)[^.\n]*\.?")
_SETTING = re.compile(r"(?im)^[^\w\n]*(questions|length|language)[^\w\n]*?[:=][^\w\n]*(.*?)[^\w%)\n]*$")
_SHARE = re.compile(r"(\d*[.,]?\d+)\s*%?")


class Brief(NamedTuple):
    text: str = ""
    refusals: float | None = None
    style: Style = Style()


def read_brief(path: Path) -> Brief:
    """The settings are taken out of the text, so that another share of refusals does not cost every cached reply."""
    text = re.sub("[\xa0\u202f]", " ", without_escapes(read_text(path))).strip()
    if not text or len(text) > MOST_CHARACTERS:
        remedy = f"In up to {MOST_CHARACTERS:,} characters, say who asks, in what tone to answer, and what to decline."
        raise InputError.at(path, f"is {'too long' if text else 'empty'}. {remedy}")
    settings: dict[str, Any] = {}
    rest = text
    for found in _SETTING.finditer(text):
        name = found[1].lower()
        try:
            if name in settings:
                raise ValueError(f"sets `{name}` twice. Keep one of the lines.")
            if value := _READERS[name](found[2]):
                settings[name], rest = value, rest.replace(found[0], " " * len(found[0]), 1)
        except ValueError as error:
            raise InputError.at(path, str(error), _line(text, found.start(1))) from None
    refusals, rest = _refusals(rest, path)
    return Brief(re.sub(r"(?m)^ +$", "", rest).strip(), refusals, Style(**settings))


def _refusals(text: str, path: Path) -> tuple[float | None, str]:
    in_prose = (one for one in _SENTENCE.finditer(text) if re.search(r"(?i)\brefusals\b", one[0]))
    found = _REFUSALS.search(text) or next(in_prose, None)
    if not found:
        return None, text
    share = float(found[1].replace(",", ".")) / (100 if found[2] else 1)
    if not 0 <= share <= 1:
        message = f"gives {found[1]}{found[2]} as the share of refusals. Write it as `refusals: 15%`."
        raise InputError.at(path, message, _line(text, found.start(1)))
    return share, text[: found.start()] + text[found.end() :]


def _questions(value: str) -> dict[str, float]:
    """Nothing, for a line with no share that describes the questions in words of its own."""
    items = [item for item in re.split(r"(?<!\d)[,;]|[,;](?!\d)|\band\b", value) if item.strip()]
    named = [re.sub(r"[\W_]+", "-", _SHARE.sub("", item).lower()).strip("-") for item in items]
    types = ["".join(get_close_matches(name, QUESTION_TYPES, 1, 0.8)) for name in named]
    shares = [float(found[1].replace(",", ".")) for item in items if (found := _SHARE.search(item))]
    if not (all(types) or "%" in value or (shares and any(types))):
        return {}
    if not all(types):
        raise ValueError(f"has no question type `{named[types.index('')]}`. Use: {', '.join(QUESTION_TYPES)}.")
    if shares and (len(shares) != len(types) or not any(shares)):
        raise ValueError("needs a share for each type of question. Write it as `questions: fact 60%, how-to 40%`.")
    weights = shares or [1.0] * len(types)
    return {name: weight / sum(weights) for name, weight in zip(types, weights, strict=True) if weight}


def _length(value: str) -> str:
    """Nothing, for a line that says it in words of its own."""
    if value.lower() not in LENGTHS and len(value.split()) < 2:
        raise ValueError(f"gives `{value}` as the length. Use one of: {', '.join(LENGTHS)}.")
    return value.lower() if value.lower() in LENGTHS else ""


def _language(value: str) -> str:
    """Nothing, for a line that says how to write and not in which language."""
    name = english_name(re.sub(r"\s*[(,].*", "", value))
    if not name and len(value.split()) < 2:
        raise ValueError(f"names no language in `{value}`. Write it as `language: German`.")
    return name or next(filter(None, (english_name(word) for word in re.findall(r"[A-Z]\w{3,}", value))), "")


_READERS: dict[str, Callable[[str], object]] = {"questions": _questions, "length": _length, "language": _language}


def _line(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1
