"""What a document is about, in the few words by which a question can name it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from sdgq.records import (
    ChunkInput,
)
from sdgq.text.commands import commands_in, inline_code, without_code_blocks
from sdgq.text.language import language

_NAME = re.compile(r"(?<=[a-z,] )[A-Z][\w-]+(?: [A-Z][\w-]+)*|\b[A-Z]?[a-z]+[A-Z]\w*")
_PROGRAM = re.compile(r"(?:sudo )?([a-z][\w-]+)(?: |$)")
_INITIALS = re.compile("[A-Z]{,5}s?")
"""Far more often a URL or an API than a product."""
_FEWEST_MENTIONS = 3
_SAMPLE_CHUNKS = 50


def with_subjects(units: Sequence[ChunkInput]) -> Iterator[ChunkInput]:
    for _, same_document in groupby(units, lambda unit: (unit.leaf, unit.source)):
        own = list(same_document)
        subject = _subject(own[:_SAMPLE_CHUNKS]) if any(unit.spans for unit in own) else ""
        yield from (unit.model_copy(update={"subject": subject}) if subject else unit for unit in own)


def _subject(units: list[ChunkInput]) -> str:
    """A name in the title, or else the product that a page such as "Logging" names all along. Or nothing."""
    title, words = "".join(units[0].headings[:1]), language(units[0].language)
    prose = [without_code_blocks(unit.text) for unit in units]
    named: set[str] = set()
    if words.name != "German" and words.spaced:  # Elsewhere capitals show no names.
        named = {name for text in prose for name in _NAME.findall(re.sub("`.*?`", "", text))}
        # An ordinary word has a capital now and then, as in a link to another page.
        cased = Counter(re.findall(r"(?<=[a-z,] )[\w-]+", re.sub("`.*?`", "", " ".join(prose))))
        named = {name for name in named if cased[name.lower()] <= cased[name]}
    typed = (line for unit in units for line in (*commands_in(unit.text), *inline_code(unit.text)) if " " in line)
    named |= {found[1] for line in typed if (found := _PROGRAM.match(line))}
    said = [Counter(re.findall(r"[\w-]+", unit.text.casefold())) for unit in units]

    def spread(name: str) -> tuple[int, int, int]:
        mentions = [min(counts[word] for word in name.casefold().split()) for counts in said]
        return sum(map(bool, mentions)), sum(mentions), len(name.split())

    usable = [name for name in sorted(named) if not (name.casefold() in words.function or _INITIALS.fullmatch(name))]
    frequent = [name for name in usable if spread(name)[1] >= _FEWEST_MENTIONS]

    def in_title(names: list[str]) -> str:
        found = (name for name in names if re.search(rf"(?i)\b{re.escape(name)}\b", title))
        return max(found, key=lambda name: (len(name.split()), spread(name)), default="")

    throughout = max((name for name in frequent if 2 * spread(name)[0] >= len(units)), key=spread, default="")
    return in_title(frequent) or throughout or in_title(usable)
