"""A PDF's words with their places and styles, from PDFium's characters.

Text that a library has already joined will not do: nothing in "19871" shows that its last digit was raised.
"""

import ctypes
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import NamedTuple

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from sdgq.files.text import mend_surrogates
from sdgq.producer.documents.pdf.bidi import is_backward
from sdgq.producer.documents.pdf.drawing import Box, Drawing, drawing_of, upright, upright_box
from sdgq.producer.documents.symbols import from_glyph, symbol_font

_MONOSPACE = re.compile(r"(?i)mono(?!type)|monl|courier|consol|menlo|cmtt|sftt|typewriter")
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi(?!um)|cmbx|sfbx|cmb10")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
_UNREADABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufdd0-\ufdef]")
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
_FEWEST_SIDEWAYS = 200
"""Characters. Fewer are a stamp in the margin or the label of an axis."""


class TextStyle(NamedTuple):
    size: float
    angle: int
    is_bold: bool
    is_monospace: bool
    is_invisible: bool
    is_white: bool
    symbols: str
    """The symbol font, if it is one."""


@dataclass(slots=True, eq=False)
class Word:
    """Characters in one style with no space between them. Right-to-left script has one for each glyph."""

    text: str
    left: float
    right: float
    baseline: float
    style: TextStyle
    order: float
    """Its place among the page's characters as they are drawn."""
    follows_space: bool = False
    is_raised: bool = False
    is_lowered: bool = False
    note: str | None = None
    """For a footnote's mark, what takes its place."""

    @property
    def size(self) -> float:
        return self.style.size

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.baseline - 0.3 * self.style.size


@dataclass(eq=False)
class PageText:
    """The text of a page that runs in one direction."""

    page: int
    words: list[Word]
    drawing: Drawing
    left_out: dict[str, list[Word]]
    """By reason."""


def texts_of(page: pdfium.PdfPage, number: int) -> list[PageText]:
    page.set_rotation(0)  # The text itself says which way is up.
    glyphs = _with_accents(list(_glyphs(page.get_textpage())))
    angles = Counter(glyph.style.angle for glyph in glyphs)
    page_texts: list[PageText] = []
    for angle, count in angles.most_common():
        turned = [glyph for glyph in glyphs if glyph.style.angle == angle]
        if page_texts and (angle % 90 or count < _FEWEST_SIDEWAYS):
            page_texts[0].left_out.setdefault("sideways text", []).extend(_words(turned))
        else:
            page_texts.append(_page_text(number, turned, drawing_of(page, angle)))
    return page_texts


def plain_if_typewritten(words: list[Word]) -> None:
    """Monospace type marks code, unless nearly the whole document is set in it."""
    if sum(word.style.is_monospace for word in words) > 0.9 * len(words):
        for word in words:
            word.style = word.style._replace(is_monospace=False)


def _page_text(number: int, glyphs: list[Word], drawing: Drawing) -> PageText:
    @cache
    def rules_through(baseline: float, size: float) -> list[Box]:
        top, bottom = baseline - 0.45 * size, baseline - 0.15 * size
        return [rule for rule in drawing.across if top < (rule.top + rule.bottom) / 2 < bottom]

    is_scan = _is_scan(glyphs, drawing)
    by_reason = defaultdict(list)
    for glyph in glyphs:
        if not is_scan and _is_hidden(glyph, drawing):
            by_reason["invisible text"].append(glyph)
        elif (rules := rules_through(glyph.baseline, glyph.style.size)) and _is_struck(glyph, rules):
            by_reason["struck-through text"].append(glyph)
        else:
            by_reason[""].append(glyph)
    words = {reason: _words(group) for reason, group in by_reason.items()}
    return PageText(number, words.pop("", []), drawing, words)


def _is_scan(glyphs: list[Word], drawing: Drawing) -> bool:
    """OCR lays invisible text over the picture of a page, which may also bear a stamp in visible text."""
    invisible = sum(glyph.style.is_invisible for glyph in glyphs)
    is_pictured = any(image.area > drawing.paper.area / 2 for image in drawing.images)
    return invisible == len(glyphs) or (is_pictured and invisible > len(glyphs) / 2)


def _is_hidden(glyph: Word, drawing: Drawing) -> bool:
    if glyph.style.is_invisible or not drawing.paper.holds(*glyph.middle):
        return True
    return glyph.style.is_white and not any(box.holds(*glyph.middle) for box in drawing.painted)


def _is_struck(glyph: Word, rules: list[Box]) -> bool:
    x = glyph.middle[0]
    return any(rule.left < x < rule.right for rule in rules)


def _with_accents(glyphs: list[Word]) -> list[Word]:
    """TeX draws an accent as a character of its own, over its letter."""
    placed = set()
    for index, accent in enumerate(glyphs):
        for letter in glyphs[max(index - 80, 0) : index + 3] if accent.text in _ACCENTS else ():
            is_under = (
                letter.left < accent.middle[0] < letter.right
                and abs(letter.baseline - accent.baseline) < letter.size / 2
            )
            if is_under and letter.text.isalpha() and letter.text not in _ACCENTS:
                letter.text = letter.text.replace("ı", "i") + _ACCENTS[accent.text]
                placed.add(accent)
                break
    return [glyph for glyph in glyphs if glyph not in placed]


def _words(glyphs: list[Word]) -> list[Word]:
    words: list[Word] = []
    for glyph in glyphs:
        if not (words and _extend(words[-1], glyph)):
            words.append(glyph)
    for word in words:
        word.text = _readable(word.text)
    for before, word, after in zip([None, *words], words, words[1:], strict=False):
        is_first = word.text == "o" and (not before or before.baseline != word.baseline)
        if is_first and word.style.is_monospace and not after.style.is_monospace:
            word.text = "◦"  # Word's second bullet is a letter in Courier.
    return words


def _extend(word: Word, glyph: Word) -> bool:
    size = word.style.size
    if abs(glyph.baseline - word.baseline) > 0.1 * size or glyph.style != word.style:
        return False
    if is_backward(word.text[-1]) or is_backward(glyph.text):
        if abs(glyph.left - word.left) + abs(glyph.right - word.right) > 0.01:
            return False
        word.text = glyph.text + word.text  # PDFium reverses the letters of a ligature along with the line.
        return True
    gap = glyph.left - word.right
    if glyph.follows_space or gap > 0.3 * size or glyph.right <= word.left + 0.1 * size < word.right:
        return False
    word.text += glyph.text
    word.right = max(word.right, glyph.right)
    return True


def _readable(text: str) -> str:
    if not text.isascii():
        text = _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]), mend_surrogates(text))
    # Were a glyph with no known meaning dropped, the digits on either side would join.
    return unicodedata.normalize("NFC", _UNREADABLE.sub("\ufffd", text))


def _glyphs(text: pdfium.PdfTextPage) -> Iterator[Word]:
    x, y, box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    follows_space = False
    for _, run in groupby(range(text.count_chars()), lambda index: _object_at(text, index)):
        style = None
        for index in run:
            character = chr(raw.FPDFText_GetUnicode(text.raw, index))
            if character in " \t\r\n\uf020" or (character > "~" and unicodedata.category(character) == "Zs"):
                follows_space = follows_space or character not in "\r\n"
                continue
            if character in "\x02\xad\ufffe" and (character == "\xad" or raw.FPDFText_IsHyphen(text.raw, index)):
                character = "-"
            style = style or _style(text, index)
            if style.symbols or character > "~":
                character = from_glyph(character, style.symbols)
            raw.FPDFText_GetCharOrigin(text.raw, index, x, y)
            raw.FPDFText_GetLooseCharBox(text.raw, index, box)
            left, right = box.left, box.right
            if style.angle:
                left, _, right, _ = upright_box((left, box.bottom, right, box.top), style.angle)
            yield Word(character, left, right, upright(x.value, y.value, style.angle)[1], style, index, follows_space)
            follows_space = False


def _object_at(text: pdfium.PdfTextPage, index: int) -> bytes:
    """The address of the drawing command that has this character. All of its characters share a style."""
    return bytes(raw.FPDFText_GetTextObject(text.raw, index))


def _style(text: pdfium.PdfTextPage, index: int) -> TextStyle:
    matrix, name = raw.FS_MATRIX(), ctypes.create_string_buffer(128)
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(255)
    raw.FPDFText_GetMatrix(text.raw, index, matrix)
    raw.FPDFText_GetFontInfo(text.raw, index, name, len(name), None)
    raw.FPDFText_GetFillColor(text.raw, index, red, green, blue, alpha)
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text.raw, index))
    is_filled, font = mode == raw.FPDF_TEXTRENDERMODE_FILL, name.value.decode("latin-1")
    angle = math.degrees(math.atan2(matrix.b, matrix.a))
    return TextStyle(
        size=_size(text, index, matrix),
        angle=(round(angle / 90) * 90 if abs(math.remainder(angle, 90)) < 5 else round(angle)) % 360,
        is_bold=bool(_BOLD.search(font)),
        is_monospace=bool(_MONOSPACE.search(font)),
        is_invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or (is_filled and alpha.value == 0),
        is_white=is_filled and red.value == green.value == blue.value == 255,
        symbols=symbol_font(font),
    )


def _size(text: pdfium.PdfTextPage, index: int, matrix: raw.FS_MATRIX) -> float:
    """The height of the type. Its width will not do, since lines are stretched to fit."""
    scale = abs(matrix.a * matrix.d - matrix.b * matrix.c) / (math.hypot(matrix.a, matrix.b) or 1)
    size: float = abs(raw.FPDFText_GetFontSize(text.raw, index)) * scale
    _, bottom, _, top = text.get_charbox(index, loose=True)
    # A bitmap font has a scale of its own, which PDFium does not report.
    return max(round(top - bottom if size < 2 else size, 1), 0.1)
