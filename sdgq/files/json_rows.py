"""JSON rows: an object a line, an array of objects, or an object that wraps such an array."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, TextIO

from sdgq.errors import InputError
from sdgq.files.text import MAX_TEXT_BYTES, MB, mend_surrogates, open_text
from sdgq.records import Columns

MAX_DEPTH = 64
_READ_CHARACTERS = 2**16
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_decode = json.JSONDecoder(strict=False).raw_decode


def read(path: Path, fits: Callable[[Sequence[str]], bool]) -> tuple[tuple[str, ...], Callable[[], Iterator[Columns]]]:
    # The last row may bring a new column or a fault, so the whole file is read once before any job is made.
    columns = tuple(dict.fromkeys(key for row in _objects(path, fits) for key in row))
    return columns, lambda: ({name: row.get(name) for name in columns} for row in _objects(path, fits))


def _objects(path: Path, fits: Callable[[Sequence[str]], bool]) -> Iterator[Columns]:
    with open_text(path) as file:
        scanner = _Scanner(file, path)
        may_wrap, values = path.suffix.lower() == ".json" and scanner.peek() == "{", scanner.values()
        first = list(islice(values, 2))
        if len(first) == 1 and may_wrap:
            line, only = first[0]
            first = [(line, row) for row in _unwrapped(only, fits)]
        for line, value in chain(first, values):
            if not isinstance(value, dict):
                raise InputError.at(path, 'has a row that is not an object. Write each as {"text": ...}.', line)
            try:
                yield _mended(value, 0)
            except RecursionError:
                raise _too_deep(path, line) from None


def _unwrapped(value: Columns, fits: Callable[[Sequence[str]], bool]) -> list[Any]:
    """The rows of `{"data": [{...}, ...]}`, or else the object as a row of its own."""
    arrays = [one for one in value.values() if isinstance(one, list) and one and isinstance(one[0], dict)]
    return arrays[0] if len(arrays) == 1 and (fits(list(arrays[0][0])) or not fits(list(value))) else [value]


def _mended(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return mend_surrogates(value)
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(value, dict):
        return {mend_surrogates(key): _mended(member, depth + 1) for key, member in value.items()}
    return [_mended(item, depth + 1) for item in value] if isinstance(value, list) else value


def _too_deep(path: Path, line: int) -> InputError:
    return InputError.at(path, f"has a row nested more than {MAX_DEPTH} levels deep. Flatten it.", line)


class _Scanner:
    """Decodes one value at a time from a sliding window, so a huge array takes the memory of one row."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self.file = file
        self.path = path
        self.window = ""
        self.position = 0
        self.line = 1

    def values(self) -> Iterator[tuple[int, Any]]:
        """Each row with its line: the items of a top-level array, or else the top-level values."""
        in_array = self.peek() == "["
        self.position += in_array
        while character := self.peek():
            if in_array and character == "]":
                in_array = False
                self.position += 1
            else:
                yield self.line, self._value()
        if in_array:
            raise InputError.at(self.path, "ends before its closing ]. Export the file again.", self.line)

    def peek(self) -> str:
        while True:
            gap = _BETWEEN_VALUES.match(self.window, self.position)
            self._advance(gap.end() if gap else self.position)
            if self.position < len(self.window) or not self._refill():
                return self.window[self.position : self.position + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _decode(self.window, self.position)
            except json.JSONDecodeError as error:
                # The window may only have cut the value short, and then the fault is at its end.
                cut_short = error.pos > len(self.window) - 16 or error.msg.startswith("Unterminated")
                if not (cut_short and self._refill()):
                    raise self._syntax_error(error) from error
            except RecursionError:
                raise _too_deep(self.path, self.line) from None
            except ValueError as error:
                raise InputError.at(self.path, "has too long a number. Put it in quotes.", self.line) from error
            else:
                self._advance(end)
                return value

    def _syntax_error(self, error: json.JSONDecodeError) -> InputError:
        message = f"has a row that is not valid JSON: {error.msg.removesuffix(' at')}. Mend or remove that row."
        return InputError.at(self.path, message, self.line)

    def _advance(self, position: int) -> None:
        self.line += self.window.count("\n", self.position, position)
        self.position = position

    def _refill(self) -> bool:
        rest = self.window[self.position :]
        if len(rest) > MAX_TEXT_BYTES:
            message = f"has a value of more than {MAX_TEXT_BYTES // MB} MB. Save the rows as JSON Lines."
            raise InputError.at(self.path, message, self.line)
        more = self.file.read(max(_READ_CHARACTERS, len(rest)))
        self.window, self.position = rest + more, 0
        return bool(more)
