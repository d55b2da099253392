"""Where a paragraph's sentences begin and end."""

import re
from collections.abc import Iterator

_END = re.compile(r"""[.!?]+["'”’)\]]*(?= +["'“‘(`¿¡]?(\w))|[。！？]+[」』）]*""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[^\W\d]|Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Inc|Ltd|Co|No|Nr|Fig|Vol|vs|cf|ca|approx|al|lit|bzw|Sig)"
    r"|\b(?:am|vom|der|den|dem|im|zum) \d{1,2})\.$"  # A German ordinal.
)


def sentence_ranges(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in _END.finditer(text):
        following, before = end[1], text[max(start, end.start() - 12) : end.end()]
        inside = text.count("`", start, end.end()) % 2 or text.count("(", start, end.end()) > text.count(
            ")", start, end.end()
        )
        # An unclosed bracket must not swallow the rest of the paragraph.
        if following and (following.islower() or _ABBREVIATION.search(before) or (inside and end.end() - start < 400)):
            continue
        yield start, end.end()
        start = end.end()
        while text[start : start + 1] == " ":
            start += 1
    if text[start:].strip():
        yield start, len(text.rstrip())


def sentences(text: str) -> list[str]:
    return [line[start:end] for line in text.splitlines() for start, end in sentence_ranges(line)]
