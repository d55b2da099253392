"""A variable whose value is unknown. Its sentence is no fact, with the variable's name in it or without."""

import re

from sdgq.text.language import detect
from sdgq.text.sentences import sentence_ranges

REASON = "unknown variable"
# Between noncharacters and in hexadecimal, it passes through any parser whole. The capital may open a sentence.
_UNKNOWN = re.compile("X?\ufdd3([0-9a-f]{2}(?:[0-9a-f]{2})*)\ufdd4")


def unknown(source: str) -> str:
    """What a reader puts in the variable's place, until the paragraph is whole."""
    return f"X\ufdd3{as_written(source).encode(errors='replace').hex()}\ufdd4"


def has_unknown(text: str) -> bool:
    return "\ufdd3" in text


def as_written(text: str) -> str:
    return _UNKNOWN.sub(lambda found: bytes.fromhex(found[1]).decode(errors="replace"), text)


def blanked(text: str) -> str:
    """For a heading, which others need though a word of it is missing."""
    return _UNKNOWN.sub("…", text)


def split_known(paragraph: str, follows_one: bool) -> tuple[str, list[str]]:
    """What is left of it, and the sentences that go. One that leans on these would seem to speak of another thing."""
    if not (follows_one or has_unknown(paragraph)):
        return paragraph, []
    language, kept, gone, goes = detect(blanked(paragraph)), list[str](), list[str](), follows_one
    for start, end in sentence_ranges(paragraph, language):
        sentence = paragraph[start:end]
        goes = has_unknown(sentence) or (goes and language.leans(sentence))
        (gone if goes else kept).append(sentence)
    return " ".join(kept) if gone else paragraph, gone
