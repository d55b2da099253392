"""Where a text has credentials. Kingfisher knows the providers' formats, and never uses the network to scan."""

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sdgq.sensitive import labelled

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

Range = tuple[int, int]

# The scanner's rules are for code, where a key ends at a quote or a space. In prose it may end at a full stop.
_CLOSING = re.compile(r"[.,!?)\]>*|](?=[.,!?)\]>*|]{0,3}(?:\s|$))")
_NOT_ASCII = re.compile(r"[^\x01-\x7f]")
_BASE64 = re.compile(r"[A-Za-z0-9+/=]{16,}")
_TOKEN = re.compile(r"[^\s'\"`=:(),;|<>“”‘’]{6,}(?<![.?])")
# What the scanner passes over since it could not be tried on its provider: half of a pair, or a key that is cut short.
_PREFIXED = re.compile(
    r"\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|(?:[sr]k|gh[pousr]|xox[a-z]|hf|glpat)[-_][\w-]{16,}|AIza[\w-]{30,})", re.ASCII
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN[ A-Z0-9]{0,40}PRIVATE KEY[ A-Z]{0,9}-----(?:(?:\s|\\n)*+[A-Za-z0-9+/=]{16,}+)++"
    r"(?:(?:\s|\\n)*+[A-Za-z0-9+/=.]{0,15}(?:\s|\\n)*+-----END[ A-Z0-9]{0,60}-----)?"
)
_IN_ADDRESS = re.compile(r"://[^\s:/@]{0,128}:([^\s/]{3,128})@[\w\[]")


@functools.cache
def scanner() -> "Scanner":
    """Its rules are compiled once for a machine, which takes some seconds."""
    from kingfisher_sdk import Scanner

    return Scanner()


def find(text: str) -> list[Range]:
    """They may overlap."""
    places = [*_by_scanner(text), *_by_form(text), *labelled.find(text)]
    return places + list(_repeats(text, places))


def _by_scanner(text: str) -> Iterator[Range]:
    # In ASCII, its offsets in bytes are ours in characters.
    for finding in scanner().scan(_CLOSING.sub(" ", _NOT_ASCII.sub(" ", text))):
        start, end = finding.location["start_offset"], finding.location["end_offset"]
        if finding.visible and not _is_prose(text[start:end]) and not labelled.is_placeholder(text[start:end]):
            yield start, end


def _is_prose(found: str) -> bool:
    """Whatever stands between a mention of a key's first line and one of its last is taken for the key."""
    return len(found.split()) > 8 and 2 * sum(map(len, _BASE64.findall(found))) < len(found)


def _by_form(text: str) -> Iterator[Range]:
    yield from (found.span() for found in _PRIVATE_KEY.finditer(text))
    yield from (found.span() for found in _PREFIXED.finditer(text) if labelled.is_key(found[0]))
    yield from (found.span(1) for found in _IN_ADDRESS.finditer(text) if not labelled.is_placeholder(found[1]))


def _repeats(text: str, places: list[Range]) -> Iterator[Range]:
    """A password is named once, and may then stand alone. One such as `admin` is also a word, and stays there."""
    if known := {value for start, end in places if labelled.is_no_word(value := text[start:end])}:
        yield from (token.span() for token in _TOKEN.finditer(text) if token[0] in known)
