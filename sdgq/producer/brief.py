"""The file behind `--brief`: plain words for the prompts, and perhaps the share of refusals."""

import re
from pathlib import Path
from typing import NamedTuple

from sdgq.errors import InputError
from sdgq.files.text import read_text

MOST_CHARACTERS = 4000
_SETTING = re.compile(
    r"(?im)^\W*(?:refusals?|declines?)(?:[ _-](?:share|rate))?\W*?[:=][ *\"']*(-?\d*[.,]?\d+) ?(%?)\W*$"
)
_SENTENCE = re.compile(r"(?i)[^.\n]*?(\d+(?:\.\d+)?) ?(%|per ?cent)[^.\n]*\.?")


class Brief(NamedTuple):
    text: str
    refusals: float | None


def read_brief(path: Path) -> Brief:
    text = read_text(path).strip()
    if not text or len(text) > MOST_CHARACTERS:
        remedy = f"In up to {MOST_CHARACTERS:,} characters, say who asks, in what tone to answer, and what to decline."
        raise InputError.at(path, f"is {'too long' if text else 'empty'}. {remedy}")
    in_prose = (one for one in _SENTENCE.finditer(text) if re.search(r"(?i)\brefusals\b", one[0]))
    found = _SETTING.search(text) or next(in_prose, None)
    if not found:
        return Brief(text, None)
    share = float(found[1].replace(",", ".")) / (100 if found[2] else 1)
    if not 0 <= share <= 1:
        line = text.count("\n", 0, found.start(1)) + 1
        raise InputError.at(
            path, f"gives {found[1]}{found[2]} as the share of refusals. Write it as `refusals: 15%`.", line
        )
    # The share is no concern of the model's, and another must not cost every cached reply.
    return Brief((text[: found.start()] + text[found.end() :]).strip(), share)
