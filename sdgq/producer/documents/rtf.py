"""Rewrites an RTF file as `restyle` does the others: for its raised and hidden text, and its symbol fonts."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import anydoc

from sdgq.producer.documents.symbols import from_font, symbol_font
from sdgq.text.blocks import Skipped

_TOKEN = re.compile(rb"\\u(-?\d+) ?(?:\\'\w\w|[^\\{}])?|\\'(\w\w)|\\([a-z]+)(-?\d+)? ?|\\.|[{}]|[^\\{}]+", re.DOTALL)
_FONT = re.compile(rb"\\f(\d+)(?:\\[a-z]+\d* ?|\{\\\*[^{}]*\}| )+([^\\{};]+)(?:\{\\\*[^{}]*\})?;")
_SYMBOL_FIELD = re.compile(rb'\{\\field\s*\{\\\*\\fldinst SYMBOL (\d+) \\\\f "([^"]+)"[^{}]*\}\s*\{\\fldrslt[^{}]*\}\}')
_RISES = {b"super": 1, b"up": 1, b"sub": -1, b"dn": -1, b"nosupersub": 0}
_RESTYLED = {*_RISES, b"strike", b"striked", b"v"}
_ASIDE = re.compile(rb"\{\s*(?:\\\*)?\\(annotation|header|footer)[lrf]?\b")
_BRACE = re.compile(rb"\\.|[{}]", re.DOTALL)


class _Format(NamedTuple):
    """Of the text at one place. A group's closing brace undoes what was set inside it."""

    symbol_font: str = ""
    rise: int = 0
    is_struck: bool = False
    is_hidden: bool = False

    def changed_by(self, word: bytes, number: bytes | None) -> "_Format":
        is_on = number != b"0"
        if word in _RISES:
            return self._replace(rise=_RISES[word] * is_on)
        return self._replace(is_hidden=is_on) if word == b"v" else self._replace(is_struck=is_on)

    def controls(self) -> bytes:
        is_gone = self.is_struck or self.is_hidden
        return rb"\i%d\strike%d " % (self.rise != 0 and not is_gone, is_gone or self.rise < 0)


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
    formats = [_Format()]
    for token in _TOKEN.finditer(data):
        word, number = token[3], token[4]
        if token[0] in (b"{", b"}"):
            formats = [*formats, formats[-1]] if token[0] == b"{" else formats[:-1] or [_Format()]
        elif word == b"plain":
            formats[-1] = _Format()
        elif word == b"f" and token.start() > body:
            formats[-1] = formats[-1]._replace(symbol_font=names.get(number, ""))
        elif word in _RESTYLED:
            formats[-1] = formats[-1].changed_by(word, number)
        yield _rewritten(token, formats[-1])


def _rewritten(token: re.Match[bytes], format: _Format) -> bytes:
    code, byte, word, _ = token.groups()
    if word in _RESTYLED or word == b"i":
        return format.controls()
    if format.symbol_font and (code or byte):
        return _escaped(chr(int(code) & 0xFFFF if code else int(byte, 16)), format.symbol_font)
    if format.symbol_font and token[0][:1] not in b"\\{}":
        return _escaped(re.sub("[\r\n]", "", token[0].decode("latin-1")), format.symbol_font)
    return token[0]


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
