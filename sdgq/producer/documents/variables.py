"""A variable whose value is unknown. Its sentence is no fact, with the variable's name in it or without."""

import re
from collections.abc import Callable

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


class Gaps:
    """Takes out of a document, in reading order, whatever has such a variable in it."""

    def __init__(self, skip: Callable[[str, str], None]) -> None:
        self._skip = skip
        self.lost = ""
        """The sentence just before, if it was taken out."""

    def skip(self, text: str) -> None:
        self._skip(text, REASON)
        self.lost = ""

    def blanked(self, text: str) -> str:
        if has_unknown(text):
            self.skip(text)
        return blanked(text)

    def known(self, paragraph: str) -> str:
        """A sentence that leans on a lost one goes too, since it would seem to speak of another thing."""
        if not (self.lost or has_unknown(paragraph)):
            return paragraph
        language, kept = detect(blanked(paragraph)), []
        for start, end in sentence_ranges(paragraph, language):
            if has_unknown(sentence := paragraph[start:end]) or (self.lost and language.leans(sentence)):
                self.skip(sentence)
                self.lost = sentence
            else:
                kept.append(sentence)
                self.lost = ""
        return " ".join(kept)

    def known_rows(self, rows: list[list[str]], header_rows: int) -> list[list[str]]:
        header, kept = [list(map(self.blanked, row)) for row in rows[:header_rows]], []
        for row in rows[header_rows:]:
            if any(map(has_unknown, row)):
                self.skip(" | ".join(row))
            else:
                kept.append(row)
        # A header whose rows are all gone would be read as a row.
        return header + kept if kept or len(rows) == header_rows else []
