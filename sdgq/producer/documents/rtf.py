"""Rewrites an RTF file as `restyle` does the others: for its raised and hidden text, and its symbol fonts."""

import re
from collections.abc import Iterator

import anydoc

from sdgq.producer.documents.symbols import from_font, symbol_font
from sdgq.text.blocks import Skipped

_TOKEN = re.compile(rb"\\u(-?\d+) ?(?:\\'\w\w|[^\\{}])?|\\'(\w\w)|\\([a-z]+)(-?\d+)? ?|\\.|[{}]|[^\\{}]+", re.DOTALL)
_FONT = re.compile(rb"\\f(\d+)(?:\\[a-z]+\d* ?|\{\\\*[^{}]*\}| )+([^\\{};]+)(?:\{\\\*[^{}]*\})?;")
_SYMBOL_FIELD = re.compile(rb'\{\\field\s*\{\\\*\\fldinst SYMBOL (\d+) \\\\f "([^"]+)"[^{}]*\}\s*\{\\fldrslt[^{}]*\}\}')
_ON = {b"super": rb"\i ", b"up": rb"\i ", b"sub": rb"\i\strike ", b"dn": rb"\i\strike ", b"v": rb"\strike "}
_OFF = {b"super": rb"\i0 ", b"up": rb"\i0 ", b"sub": rb"\i0\strike0 ", b"dn": rb"\i0 ", b"v": rb"\strike0 "}
_ASIDE = re.compile(rb"\{\s*(?:\\\*)?\\(annotation|header|footer)[lrf]?\b")
_BRACE = re.compile(rb"\\.|[{}]", re.DOTALL)


def prepare_rtf(data: bytes) -> tuple[bytes, list[Skipped]]:
    """Returns the file, and its comments, headers and footers, which anydoc passes over."""
    skipped = [
        Skipped(_text(data, found.end()), "comment" if found[1] == b"annotation" else "running header")
        for found in _ASIDE.finditer(data)
    ]
    data = _SYMBOL_FIELD.sub(lambda found: _escaped(chr(int(found[1]) & 0xFF), found[2].decode("latin-1")), data)
    return b"".join(_restyled(data)), skipped


def _restyled(data: bytes) -> Iterator[bytes]:
    entries = list(_FONT.finditer(data))
    names = {entry[1]: name for entry in entries if symbol_font(name := entry[2].decode("latin-1"))}
    body = max((entry.end() for entry in entries if entry[1] in names), default=0)
    fonts = [""]
    for token in _TOKEN.finditer(data):
        code, byte, word, number = token.groups()
        if token[0] in (b"{", b"}"):
            fonts = [*fonts, fonts[-1]] if token[0] == b"{" else fonts[:-1] or [""]
        elif word in (b"f", b"plain") and token.start() > body:
            fonts[-1] = names.get(number, "")
        if word:
            yield _control(word, number) or token[0]
        elif fonts[-1] and (code or byte):
            yield _escaped(chr(int(code) & 0xFFFF if code else int(byte, 16)), fonts[-1])
        elif fonts[-1] and token[0][:1] not in b"\\{}":
            yield _escaped(re.sub("[\r\n]", "", token[0].decode("latin-1")), fonts[-1])
        else:
            yield token[0]


def _control(word: bytes, number: bytes | None) -> bytes | None:
    if word == b"nosupersub":
        return _OFF[b"sub"]
    if word in _ON:
        return (_OFF if number == b"0" else _ON)[word]
    return rb"\ul0 " if word == b"i" else None  # Another word, so that the one before stays apart from the text.


def _escaped(text: str, font: str) -> bytes:
    return b"{\\uc0 %b}" % b"".join(b"\\u%d " % ord(sign) for sign in from_font(text, font))


def _text(data: bytes, start: int) -> str:
    """Of the group that is open at `start`."""
    depth, end = 1, len(data)
    for brace in _BRACE.finditer(data, start):
        depth += {b"{": 1, b"}": -1}.get(brace[0], 0)
        if not depth:
            end = brace.start()
            break
    try:
        blocks = anydoc.to_document(b"{\\rtf1\\ansi %b}" % data[start:end], "rtf").blocks
    except anydoc.ConvertError:  # It has no text.
        return ""
    return " ".join(_plain(blocks).split())


def _plain(blocks: list[anydoc.Block]) -> str:
    cells = (slot.cell for block in blocks if block.table for row in block.table.grid for slot in row)
    texts = ("".join(inline.text or "" for inline in block.content or ()) for block in blocks)
    return " ".join([*texts, *(_plain(cell.blocks) for cell in cells if cell)])
