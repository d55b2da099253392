"""Small PDFs, written by hand."""

import re

_HEBREW = "אבגדהוזחטיךכלםמןנסעףפץצקרשת"
_FONTS = {"$": "Courier", "!": "Helvetica-Bold", "": "Helvetica"}
_SIGN_FONTS = ["Symbol", "ABCDEF+SymbolMT", "Wingdings-Regular", "CIDFont+F3"]
_GLYPHS = [*_HEBREW, "س", "م", "لا"]
"""Right-to-left glyphs, by their codes from 192. The last is a ligature."""


def pdf(*pages, turn=0, annotations=""):
    """A page is a list of (x, y, size, words), and of strings, which are drawing commands.

    Words that begin with $ are set in Courier, and with ! in bold. What stands in {braces} is raised.
    Glyphs are drawn from left to right, whatever their script.
    """
    kids = " ".join(f"{6 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>", _stream(_cmap())]
    objects.append(_stream("BT /Helvetica 10 Tf 2 4 Td (Ada Marsh) Tj ET\n", f"/BBox[0 0 90 16]{_resources()}"))
    objects.append(_stream("begincmap 1 beginbfrange <20> <FF> <F020> endbfrange endcmap\n"))
    for lines in pages:
        page = f"/MediaBox[0 0 600 800]/Rotate {turn}/Contents {len(objects) + 2} 0 R/Annots[{annotations}]"
        text = "".join(f"{line}\n" if isinstance(line, str) else _text(*line) for line in lines)
        objects += [f"<</Type/Page/Parent 2 0 R{page}{_resources()}>>", _stream(text)]
    body = "".join(f"{number} 0 obj\n{value}\nendobj\n" for number, value in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode("latin-1")


def filled_field(x, y):
    """An annotation that shows "Ada Marsh" on the baseline y."""
    return f"<</Type/Annot/Subtype/Widget/FT/Tx/F 4/Rect[{x} {y - 4} {x + 90} {y + 12}]/AP<</N 4 0 R>>>>"


def lines(y, *texts, x=72, size=10):
    return [(x, y - 1.2 * size * index, size, text) for index, text in enumerate(texts)]


def grid(y, *rows):
    return [
        (72 + 130 * column, y - 18 * index, 10, cell)
        for index, row in enumerate(rows)
        for column, cell in enumerate(row.split("|"))
        if cell
    ]


def _text(x, y, size, words):
    font = "Eastern" if any(glyph in words for glyph in _GLYPHS) else _FONTS.get(words[0], _FONTS[""])
    for code, glyph in enumerate(_GLYPHS, 192):
        words = words.replace(glyph, chr(code))
    runs = re.split("[{}]", re.sub("[()]", r"\\\g<0>", words.lstrip("$!")))
    styles = (f"/{font} {size} Tf 0 Ts", f"/{font} {size * 0.7} Tf {size * 0.35} Ts")
    return f"BT {x} {y} Td {' '.join(f'{styles[index % 2]} ({run}) Tj' for index, run in enumerate(runs))} ET\n"


def _resources():
    fonts = "".join(f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{name}>>" for name in _FONTS.values())
    eastern = "/Eastern<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding/ToUnicode 3 0 R>>"
    # As Word writes them: each glyph's meaning is given as its code, plus 0xF000.
    signs = "".join(f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{name}/ToUnicode 5 0 R>>" for name in _SIGN_FONTS)
    return f"/Resources<</Font<<{fonts}{eastern}{signs}>>>>"


def _cmap():
    pairs = [f"<{code:02x}> <{glyph.encode('utf-16-be').hex()}>" for code, glyph in enumerate(_GLYPHS, 192)]
    return f"begincmap {len(pairs)} beginbfchar {' '.join(pairs)} endbfchar endcmap\n"


def _stream(text, entries=""):
    return f"<</Length {len(text)}{entries}>>stream\n{text}endstream"
