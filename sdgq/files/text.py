"""Text files as people save them: any byte-order mark, encoding and line ending."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import chardet

from sdgq.errors import InputError

MB = 2**20
MAX_TEXT_BYTES = 200 * MB
_SAMPLE_BYTES = 16 * MB
# Those that people's machines save in. With every known one to choose from, a short text is often taken for a rare one.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "iso8859-2", "koi8-r"),
    *("cp874", "cp932", "euc-jp", "gb18030", "big5", "cp949"),
)


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """The whole file, with `\\n` for every line ending."""
    return decode(read_bytes(path, max_bytes), path)


def open_text(path: Path) -> TextIO:
    """Like `read_text`, as a stream with no limit on size."""
    return path.open(encoding=encoding_of(read_start(path, _SAMPLE_BYTES), path), errors="replace")


def decode(data: bytes, name: object, encoding: str = "") -> str:
    """`name` is what an error calls the file."""
    return io.TextIOWrapper(io.BytesIO(data), encoding or encoding_of(data, name), "replace").read()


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


def map_texts(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with every text changed, the keys too."""
    if isinstance(value, dict):
        return {map_texts(key, change): map_texts(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def printable(name: Path | str) -> str:
    """A file's name or an argument, fit to be stored. Python keeps the bytes that it could not read as surrogates."""
    return str(name).encode(errors="surrogateescape").decode(errors="replace")


def doubt_about(encoding: str) -> str:
    """Only Unicode's encodings can be told for certain."""
    is_sure = encoding.lower().startswith("utf")
    return "" if is_sure else f"is not UTF-8, and was read as {encoding}. If its letters look wrong, save it as UTF-8."


def encoding_of(data: bytes, name: object) -> str:
    data = data.replace(b"\x1b[", b" [").replace(b"\x1b]", b" ]")  # A terminal's codes are no sign of binary data.
    if encoding := chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]:
        return "utf-8" if encoding == "ascii" else encoding  # What follows a sample need not be ASCII.
    raise InputError.at(name, "holds binary data, not text. Unpack it, or save it as UTF-8 text.")
