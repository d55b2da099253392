"""Text files as people save them: any byte-order mark, encoding and line ending."""

import codecs
import io
import re
from pathlib import Path
from typing import TextIO

from sdgq.errors import InputError

MB = 2**20
MAX_TEXT_BYTES = 200 * MB
_SAMPLE_BYTES = MB

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """The whole file, with `\\n` for every line ending."""
    return decode(read_bytes(path, max_bytes), path)


def open_text(path: Path) -> TextIO:
    """Like `read_text`, as a stream with no limit on size."""
    encoding = _encoding(read_start(path, _SAMPLE_BYTES), path)
    return path.open(encoding=encoding, errors=_error_handler(encoding))


def decode(data: bytes, name: object) -> str:
    """`name` is what an error calls the file."""
    encoding = _encoding(data[:_SAMPLE_BYTES], name)
    return io.TextIOWrapper(io.BytesIO(data), encoding, _error_handler(encoding)).read()


def read_bytes(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> bytes:
    read_start(path, 0)
    if path.stat().st_size > max_bytes:
        raise InputError.at(path, f"is larger than the limit of {max_bytes // MB} MB. Split it into smaller files.")
    return path.read_bytes()


def read_start(path: Path, size: int) -> bytes:
    """The first bytes of a file, or the reason why it cannot be read."""
    try:
        if not path.exists():
            raise InputError.at(path, "does not exist. Check the path.")
        # Opening a pipe would wait for ever, and files are read more than once.
        if not path.is_file():
            raise InputError.at(path, "is a folder or a pipe. Give the path of a regular file.")
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError.at(path, f"cannot be read: {error.strerror}. Check the path and its permissions.") from error


def mend_surrogates(text: str) -> str:
    """Join escaped surrogate pairs, and replace lone halves, which no encoder accepts."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _encoding(sample: bytes, name: object) -> str:
    marked = next((encoding for mark, encoding in _MARKS.items() if sample.startswith(mark)), None)
    encoding = marked or _wide_encoding(sample) or _narrow_encoding(sample)
    text = sample.decode(encoding, "replace")
    if len(_CONTROLS.findall(text)) > max(2, len(text) // 50):
        raise InputError.at(name, "holds binary data, not text. Unpack it, or save it as UTF-8 text.")
    return encoding


def _wide_encoding(sample: bytes) -> str | None:
    """UTF-16 with no mark shows itself by a zero in every other byte."""
    even, odd = sample[0::2].count(0), sample[1::2].count(0)
    if max(even, odd) > len(sample) / 8 and min(even, odd) <= max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _narrow_encoding(sample: bytes) -> str:
    text = sample.decode("utf-8", "replace")
    invalid = text.count("\ufffd") - sample.count("\ufffd".encode())
    if invalid * 2 <= len(text) - len(text.encode("ascii", "ignore")):
        return "utf-8"
    # Western accents stand alone among ASCII letters. Long runs of high bytes mean another script.
    if sum(map(len, re.findall(rb"[\x80-\xff]{4,}", sample))) * 2 < invalid:
        return "cp1252"
    import charset_normalizer

    guess = charset_normalizer.from_bytes(sample).best()
    return guess.encoding if guess else "cp1252"


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """A stray byte in UTF-8 was nearly always pasted in from Windows."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("sdgq-windows-1252", _as_windows_1252)


def _error_handler(encoding: str) -> str:
    return "sdgq-windows-1252" if encoding.startswith("utf-8") else "replace"
