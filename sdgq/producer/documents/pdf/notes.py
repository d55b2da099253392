"""Matches the footnotes of a PDF page with their marks."""

import re
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

from sdgq.producer.documents.footnotes import footnote
from sdgq.producer.documents.pdf.drawing import Box
from sdgq.producer.documents.pdf.grids import Grid
from sdgq.producer.documents.pdf.layout import Region
from sdgq.producer.documents.pdf.lines import Line, text_of
from sdgq.producer.documents.pdf.words import Word
from sdgq.text.citations import is_citation

_LABEL = r"\d{1,3}|[*∗†‡§¶]{1,3}|[a-z]"
_START = re.compile(rf"\(?({_LABEL})(?:[.)]? |(?<!\w))")
_UNIT = re.compile(r"(?:^|[\d/·(])(?:[kcdmµμn]?m|ft|yd|mi|s)$")
_BASE = re.compile(r"(?:^|[^\w.,])(?:10|2|[^\W\d])$")
_CELL_NOTE_CHARACTERS = 200
"""A longer note would bury its cell, so it stays under the table."""


class Notes:
    def __init__(self, lines: list[Line], grids: list[Grid], body_size: float, paper: Box) -> None:
        cells = [line for grid in grids for line in grid.lines]
        self.marks = _marks([line for line in [*lines, *cells] if not line.is_monospace])
        self.in_cells = {word for line in cells for word in line.words}
        self.labels: dict[Line, str] = {}
        """The first line of each note."""
        for line in sorted(lines, key=lambda line: (not line.first_word.is_raised, -line.baseline)):
            if (label := _label(line, body_size, paper)) and self._is_wanted(line, label):
                self.labels[line] = label

    def _is_wanted(self, line: Line, label: str) -> bool:
        """Each table on a page may number its own notes from 1."""
        if label not in self.labels.values():
            return any(mark.baseline < line.baseline for mark in self.marks.get(label, ()))
        below = min(other.baseline for other, same in self.labels.items() if same == label)
        marks = [mark.baseline for mark in self.marks[label]]
        return (
            line.text.startswith("(") and min(marks) < line.baseline and any(line.baseline < at < below for at in marks)
        )

    def take(self, parts: list[Region], clean: Callable[[str], str]) -> tuple[list[Region], list[str]]:
        """Gives each mark its note's text. Returns the parts that are no notes, and the notes that only cite a work."""
        others, references = [], []
        in_notes = {
            word for part in parts if part.lines[0] in self.labels for line in part.lines for word in line.words
        }
        for part in parts:
            if not (marks := [mark for mark in self._marks_of(part.lines[0]) if mark not in in_notes]):
                others.append(part)
                continue
            label = self.labels[part.lines[0]]
            text = clean(re.sub(rf"^\^?\(*{re.escape(label)}[.)]*", "", text_of(part.lines)))
            if is_reference := is_citation(text, expected=True):
                references.append(text)
            elif len(text) > _CELL_NOTE_CHARACTERS and self.in_cells.intersection(marks):
                others.append(part)
                text = f"note {label}"
                if (start := part.lines[0].first_word).is_raised:
                    start.note = f"({label}) "
            for mark in marks:
                mark.note = (mark.note or "") + ("" if is_reference else footnote(text))
        return others, references

    def _marks_of(self, start: Line) -> list[Word]:
        """Those for which it is the next note with their label, or else the last."""
        label = self.labels.get(start, "")
        alike = sorted(line.baseline for line, other in self.labels.items() if other == label)
        return [
            mark
            for mark in self.marks.get(label, [])
            if start.baseline == next((baseline for baseline in alike if baseline > mark.baseline), alike[-1])
        ]


def _labels(mark: Word) -> list[str]:
    labels = re.split(r", ?|\) ?\(", mark.text.strip("()[]"))
    return labels if all(re.fullmatch(_LABEL, label) for label in labels) else []


def _marks(lines: list[Line]) -> dict[str, list[Word]]:
    """By label. The 2 of m² is never a mark, and that of 10² only if note 2 has no other."""
    sure: defaultdict[str, list[Word]] = defaultdict(list)
    doubtful: defaultdict[str, list[Word]] = defaultdict(list)
    for line in lines:
        for before, word in pairwise(line.words[::-1] if line.is_backward else line.words):
            for label in _labels(word) if word.is_raised else ():
                if not (label in ("2", "3") and _UNIT.search(before.text)):
                    (doubtful if _BASE.search(before.text) and not line.is_backward else sure)[label].append(word)
    return {**{label: words for label, words in doubtful.items() if len(words) == 1}, **sure}


def _label(line: Line, body_size: float, paper: Box) -> str:
    """What the line is numbered, if it may start a note. Type as large as the text's must be at the foot."""
    if line.size > body_size or line.is_monospace:
        return ""
    if line.first_word.is_raised:
        return line.first_word.text.strip("()[].")
    if not (start := _START.match(line.text)) or start[1].isalpha() or line.is_bold:
        return ""
    is_at_foot = paper.bottom - line.baseline < (paper.bottom - paper.top) / 4
    is_plain = start[0].strip() == start[1] and line.text[start.end() :][:1].isupper()
    return start[1] if line.size < 0.93 * body_size or (is_at_foot and is_plain) else ""
