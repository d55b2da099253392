"""A PDF's lines as running text, with the words and addresses that a line break cut made whole."""

import re
from collections import Counter
from collections.abc import Iterable

from sdgq.producer.documents.pdf.layout import WRAPPED_ADDRESS
from sdgq.producer.documents.pdf.lines import Line
from sdgq.producer.documents.prose import one_line, without_citations

_UNKNOWN_SIGN = re.compile("(?!^)[\ue000-\uf8ff]")
"""One that starts a text is a bullet. Elsewhere it must be seen to be missing."""
_NARROW_CELL = 40
"""Characters."""
_LEADER = re.compile(r"\.(?: ?\.){5,}")


class Cleaner:
    def __init__(self, lines: Iterable[Line]) -> None:
        text = re.sub(r"\w+-\n\w+", "", "\n".join(line.text for line in lines).lower())
        self.words = Counter(re.findall(r"\w+", text))
        self.tails = set(re.findall(r"\w-(\w{4,})", text))
        """Words that follow a hyphen in mid-line."""
        self.signed = set(re.findall(r"\b(\w+)- (?!and |or |to )", text))
        """Names that end in a minus, as the pin IN- does."""
        self.citation_marks: list[str] = []
        """Those that were taken out, for the caller to count."""

    def clean(self, text: str) -> str:
        if len(text) < _NARROW_CELL:
            text = re.sub(r"[^\W\d]+(?:\n[^\W\d]+)+", self._join_cut, text)
        text = re.sub(r"\b(\w+)-\n(\w+)", self._join_hyphenated, WRAPPED_ADDRESS.sub(r"\1", text))
        text = one_line(_LEADER.sub(" … ", re.sub(r"(?<=\w[–—])\n", "", text)))
        text = _UNKNOWN_SIGN.sub("\ufffd", text)
        return without_citations(text, self.citation_marks.append)

    def _join_cut(self, found: re.Match[str]) -> str:
        """A word that is wider than its cell is cut with no hyphen. It is known from other places."""
        word = found[0].replace("\n", "")
        return word if len(word) > 5 and self.words[word.lower()] else found[0]

    def _join_hyphenated(self, found: re.Match[str]) -> str:
        """A hyphen at the end of a line stays unless it only broke a word."""
        start, end = found.groups()
        if start.isupper() and start.lower() in self.signed:
            return f"{start}- {end}"
        could_be_one_word = len(start) > 1 and start.isalpha() and end.isalpha() and end.islower()
        return start + end if could_be_one_word and not self._is_compound(start, end) else f"{start}-{end}"

    def _is_compound(self, start: str, end: str) -> bool:
        if self.words[(start + end).lower()]:
            return False
        return end in self.tails or min(self.words[start.lower()], self.words[end]) > 0
