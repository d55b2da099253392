"""Lines of text from the places of a PDF's words."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from sdgq.producer.documents.pdf import bidi
from sdgq.producer.documents.pdf.drawing import Box
from sdgq.producer.documents.pdf.words import PageText, Word
from sdgq.producer.documents.prose import subscript, superscript

BULLET = re.compile("[•◦▪▫■□●○‣⁃∙·➢➤►✓❖◆♦❑❒☞⇨\ue000-\uf8ff]")
CAPTION = re.compile(r"(?i)(?:fig(?:ure|\.)|table|listing|abbildung|tabelle) ?\d+[\d.-]*(?:[.:]| [-–—] )")

_WIDEST_SPACE = 0.75
"""In sizes of the type, as are all the distances here. A wider gap may be between columns."""
_NARROWEST_SPACE = 0.15
_BAND_POINTS = 12
"""A word looks for its line in its own band of the page and the two next to it."""


class Line:
    """Words side by side, from left to right. A row of a table is a line for each of its cells."""

    def __init__(self, words: list[Word]) -> None:
        self.words = sorted(words, key=lambda word: word.left)
        level = [word for word in words if not (word.is_raised or word.is_lowered)] or words
        self.size = _usual_size(level)
        self.baseline = next(word.baseline for word in level if word.size == self.size)
        self.left, self.right = self.words[0].left, max(word.right for word in words)
        self.order = min(word.order for word in words)
        lettered = [word for word in level if any(map(str.isalnum, word.text))] or level
        self.is_bold = all(word.style.is_bold for word in lettered)
        self.is_monospace = all(
            word.style.is_monospace for word in level[len(level) > 1 and level[0].text.isdecimal() :]
        )
        self.is_backward = bidi.reads_backward("".join(word.text for word in words))
        self.is_broken = False
        """In a ruled cell, whether the next line's first word would have fitted."""
        self.text = text_of([self])
        """With its footnotes' marks as they are printed."""

    @property
    def first_word(self) -> Word:
        return self.words[-1 if self.is_backward else 0]

    @property
    def is_wide(self) -> bool:
        """As wide as a column of running text."""
        return self.right - self.left > 12 * self.size

    def overlaps(self, other: "Line") -> bool:
        return self.left < other.right and other.left < self.right

    def is_level_with(self, other: "Line") -> bool:
        return abs(self.baseline - other.baseline) < 0.4 * min(self.size, other.size)

    def gap_to(self, other: "Line") -> float:
        return max(other.left - self.right, self.left - other.right) / max(self.size, other.size)


def _usual_size(words: Iterable[Word]) -> float:
    characters = _characters_by_size(words)
    return max(characters, key=lambda size: (characters[size], size))


def body_size_of(words: Iterable[Word]) -> float:
    """The size of the running text, which notes and references in small type may outweigh."""
    characters = _characters_by_size(words)
    return max((size for size, count in characters.items() if count * 2 > max(characters.values())), default=0)


def _characters_by_size(words: Iterable[Word]) -> Counter[float]:
    characters: Counter[float] = Counter()
    for word in words:
        characters[word.size] += len(word.text)
    return characters


def same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.06 * max(one, other)


def joined(lines: Iterable[Line]) -> Line:
    return Line([word for line in lines for word in line.words])


def lines_of(page_text: PageText) -> list[Line]:
    """In the order in which they are drawn. No line crosses a wide gap or a vertical rule."""
    groups: list[list[Word]] = []
    by_height: defaultdict[int, list[list[Word]]] = defaultdict(list)
    for word in sorted(page_text.words, key=lambda word: word.left):
        band = round(word.baseline / _BAND_POINTS)
        near = (
            group for at in (band - 1, band, band + 1) for group in by_height[at] if _goes_on(group, word, page_text)
        )
        if group := min(near, key=lambda group: abs(group[-1].order - word.order), default=None):
            group.append(word)
        else:
            groups.append([word])
            by_height[band].append(groups[-1])
    lines = (Line(_with_scripts(group)) for group in _with_drop_capitals(groups))
    return sorted((_with_bullet(line, page_text.drawing.dots) for line in lines), key=lambda line: line.order)


def _goes_on(group: list[Word], word: Word, page_text: PageText) -> bool:
    end = group[-1]
    size = max(word.style.size, end.style.size, group[0].style.size)
    if abs(word.baseline - end.baseline) > 1.5 * size or (word.left - end.right > 4 * size and not page_text.left_out):
        return False  # Most groups are far away, and the rest of this is slow.
    last = max(group[-3:], key=lambda other: other.right)
    main = max(reversed(group), key=lambda other: other.size)
    small, large = sorted((word.size, main.size))
    if abs(word.baseline - main.baseline) > 0.6 * large or _is_drop_capital(group, word):
        return False
    if _gap(last, word, page_text) > _WIDEST_SPACE * max(word.size, last.size):
        return False
    if same_size(small, large) and word.left < last.right - large and not bidi.is_backward(word.text):
        return False  # Text printed over other text must not be shuffled into it.
    between = (rule for rule in page_text.drawing.down if last.right <= rule.right and rule.left <= word.left)
    return word.left - last.right < 0.4 * large or not any(rule.top < word.middle[1] < rule.bottom for rule in between)


def _gap(before: Word, word: Word, page_text: PageText) -> float:
    """Words that were left out of the line, as for being struck through, make no gap in it."""
    gap = word.left - before.right
    for blank in (blank for words in page_text.left_out.values() for blank in words) if gap > word.size / 2 else ():
        if abs(blank.baseline - word.baseline) < 1 and before.right < blank.middle[0] < word.left:
            gap -= blank.right - blank.left + blank.size / 2
    return gap


def _is_drop_capital(group: list[Word], following: Word) -> bool:
    initial = group[0]
    return len(group) == len(initial.text) == 1 and initial.text.isupper() and initial.size > 2.2 * following.size


def _with_bullet(line: Line, dots: list[Box]) -> Line:
    """A browser draws a bullet as a shape."""
    first = line.words[0]
    for dot in dots:
        if 0 < line.left - dot.right < 1.5 * line.size and dot.holds(dot.left, line.baseline - 0.3 * line.size):
            return Line([Word("•", dot.left, dot.right, line.baseline, first.style, line.order), *line.words])
    return line


def _with_drop_capitals(groups: list[list[Word]]) -> list[list[Word]]:
    """A large initial stands beside several lines, and belongs to the one drawn after it."""
    groups.sort(key=lambda group: group[0].order)
    for group, (word, *_) in pairwise(groups):
        initial = group[0]
        is_beside = abs(word.left - initial.right) < word.size and -1 < initial.baseline - word.baseline < initial.size
        if is_beside and _is_drop_capital(group, word):
            word.text, word.left = group.pop().text + word.text, initial.left
    return [group for group in groups if group]


def _with_scripts(words: list[Word]) -> list[Word]:
    """Marks the words that are off the line. What is raised together becomes one word."""
    text = [word for word in words if not BULLET.fullmatch(word.text)] or words  # A bullet may be large, and low.
    largest = max(word.size for word in text)
    size = _usual_size(word for word in text if word.size > 0.85 * largest)
    baseline = max((word for word in text if word.size == size), key=lambda word: len(word.text)).baseline
    marked: list[Word] = []
    for word in words:
        rise = (baseline - word.baseline) / size
        if not unicodedata.combining(word.text[0]):
            word.is_raised = rise > (0.15 if word.size < 0.9 * size else 0.25)
            word.is_lowered = rise < -0.08 and word.size < 0.9 * size
        is_own = word.text.startswith("[") or bidi.is_backward(word.text)
        if word.is_raised and marked and marked[-1].is_raised and not is_own:
            both = marked[-1].text + " " * _is_spaced(marked[-1], word) + word.text
            marked[-1] = replace(marked[-1], text=both, right=word.right)
        else:
            marked.append(word)
    return marked


def text_of(lines: list[Line], notes: bool = False) -> str:
    """With its line breaks. With `notes`, each footnote stands in place of its mark."""
    letters = "".join(word.text for line in lines for word in line.words)
    if letters.isascii() or not any(map(bidi.is_backward, letters)):
        return "\n".join(_written(_with_spaces(line.words, True), notes) for line in lines)
    backward = bidi.reads_backward(letters)
    return bidi.with_brackets_facing("\n".join(_written(_as_read(line, backward), notes) for line in lines))


def _with_spaces(words: list[Word], as_drawn: bool) -> list[Word | str]:
    """PDFium knows of spaces too narrow to measure, but misplaces them where the direction changes."""
    spaced: list[Word | str] = [words[0]]
    for before, word in pairwise(words):
        is_known = as_drawn and word.follows_space and word.order > before.order and not word.is_raised
        spaced += [" ", word] if is_known or _is_spaced(before, word) else [word]
    return spaced


def _is_spaced(before: Word, word: Word) -> bool:
    is_askew = abs(before.baseline - word.baseline) > 0.1 * word.size or before.right - word.left > 0.3 * word.size
    is_after_number = before.is_raised or before.text[-1].isdigit()
    if is_askew and is_after_number and word.text[0].isdigit() and not (word.is_raised or word.is_lowered):
        return True  # Two numbers that only touch, as on the axes of a chart, are not one.
    # Each glyph of a right-to-left word is measured, and a hinted font leaves gaps between them.
    narrowest = 0.19 if bidi.is_backward(before.text) and bidi.is_backward(word.text) else _NARROWEST_SPACE
    return word.left - before.right > narrowest * max(before.size, word.size)


def _as_read(line: Line, backward: bool) -> list[Word | str]:
    glyphs: list[Word | str] = []
    for word in _with_spaces(_with_vowels(line.words), False):
        glyphs += [word] if isinstance(word, str) or word.is_raised or bidi.is_backward(word.text) else word.text
    texts = [glyph if isinstance(glyph, str) else "" if glyph.is_raised else glyph.text for glyph in glyphs]
    return [glyphs[index] for index in bidi.reading_order(texts, backward)]


def _with_vowels(words: list[Word]) -> list[Word]:
    """Each vowel sign joins the letter that it stands over or under."""
    signs = [word for word in words if all(map(unicodedata.combining, word.text))]
    letters = [replace(word) for word in words if word not in signs]
    for sign in signs if letters else ():
        min(letters, key=lambda letter: abs(letter.middle[0] - sign.middle[0])).text += sign.text
    return letters or words


def _written(words: list[Word | str], notes: bool) -> str:
    text = ""
    for word in words:
        text += word if isinstance(word, str) else _word_text(word, text, notes)
    return text.strip()


def _word_text(word: Word, before: str, notes: bool) -> str:
    if notes and word.note is not None:
        return word.note
    if word.is_raised and re.fullmatch(r"\(\w\w?\)", word.text):
        return f" {word.text}"  # The mark of a note on another page.
    if word.is_raised:
        return superscript(word.text, before)
    return subscript(word.text, before) if word.is_lowered else word.text


def stray_marks(lines: list[Line], body_size: float) -> list[Line]:
    """Citation marks that were wrapped to a line of their own."""
    marks = [line for line in lines if line.size < 0.9 * body_size and re.fullmatch(r"(\[\d+\])+", line.text)]
    return [mark for mark in marks if not any(line.order > mark.order and mark.is_level_with(line) for line in lines)]


def citation_marks(line: Line) -> list[str]:
    """The raised text that `text_of` leaves out."""
    befores = ["", *(word.text for word in line.words)]
    raised = [(word, before) for word, before in zip(line.words, befores, strict=False) if word.is_raised]
    return [word.text for word, before in raised if word.note is None and not superscript(word.text, before)]
