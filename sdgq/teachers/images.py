"""Where images stand in a message. Its text has a mark for each, and the request has the images by id."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

# Between noncharacters, which Unicode keeps for a program's own use.
_MARK = re.compile("\ufdd1([0-9a-f]{32})\ufdd1")


class ImagePart(NamedTuple):
    id: str
    encoded: str


def mark(id: str) -> str:
    return f"\ufdd1{id}\ufdd1"


def named_in(text: str, images: Mapping[str, str]) -> dict[str, str]:
    return {id: images[id] for id in _MARK.findall(text) if id in images}


def parts(text: str, images: Mapping[str, str]) -> Iterator[str | ImagePart]:
    for number, part in enumerate(_MARK.split(text)):
        if number % 2 and part in images:
            yield ImagePart(part, images[part])
        elif part:
            yield part
