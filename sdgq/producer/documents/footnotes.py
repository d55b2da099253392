"""A footnote goes in brackets after the sentence that has its mark, so that no row is made without its caveat."""

import re

from sdgq.text.language import detect
from sdgq.text.sentences import sentence_ranges

# Noncharacters, which Unicode keeps for a program's own use.
_OPEN, _CLOSE = "\ufdd1", "\ufdd2"
_NOTE = re.compile(f" ?{_OPEN}([^{_CLOSE}]*){_CLOSE}")


def footnote(text: str) -> str:
    """What a reader puts in place of a note's mark, until the paragraph is whole."""
    return f"{_OPEN}{place_notes(text).replace(_OPEN, '').replace(_CLOSE, '')}{_CLOSE}"


def place_notes(paragraph: str) -> str:
    if _OPEN not in paragraph:
        return paragraph
    parts = _NOTE.split(paragraph)
    text, mark, notes = "".join(parts[::2]), 0, []
    ends = [end for _, end in sentence_ranges(text, detect(text))]
    for before, note in zip(parts[::2], parts[1::2], strict=False):
        mark += len(before)
        notes.append((next((end for end in ends if end >= mark), len(text)), note.strip()))
    for end, note in reversed(dict.fromkeys(notes)):
        # A lead-in must still end in its colon.
        at = end - text[:end].endswith((":", "："))
        text = f"{text[:at]} ({note}){text[at:]}" if note else text
    return text.strip()
