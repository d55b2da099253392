"""A document's warnings, and the commands that they are about."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

from sdgq.records import (
    Caution,
    ChunkInput,
)
from sdgq.text.blocks import Admonition, Code, Definition, Group, List, Placed, Table
from sdgq.text.commands import commands_in, gives, inline_code, key_of, tokens
from sdgq.text.language import Language
from sdgq.text.sentences import sentence_ranges

_SHORT_WARNING = 300


class _Piece(NamedTuple):
    """A paragraph, a table, a block of code, a list of single lines or a whole warning."""

    start: int
    end: int
    text: str
    kind: Literal["text", "table", "code", "steps", "warning"]
    within: Placed | None
    """The tab or the definition that it is in. A warning there is about nothing outside."""


class _Known:
    """A document's warnings, each with its commands. To try them all on every chunk would take a long manual hours."""

    def __init__(self, warnings: Iterable[tuple[str, tuple[str, ...]]]) -> None:
        first: dict[tuple[str, ...], str] = {}
        for warning, commands in warnings:
            first.setdefault(commands, warning)
        self.warnings = [(warning, commands) for commands, warning in first.items()]
        self.by_token = defaultdict[str, list[tuple[int, set[str]]]](list)
        for number, commands in enumerate(first):
            for needed in filter(None, map(tokens, commands)):
                self.by_token[needed[-1]].append((number, set(needed[1:])))

    def maybe_for(self, text: str) -> list[tuple[str, tuple[str, ...]]]:
        said = set(tokens(text)) if self.by_token else set()
        found = {number for token in said for number, needed in self.by_token.get(token, ()) if needed <= said}
        return [self.warnings[number] for number in sorted(found)]


def find_cautions(text: str, blocks: Sequence[Placed], words: Language) -> Iterator[Caution]:
    if not (words.warning.search(text) or words.harm.search(text)):
        return
    pieces = list(_pieces(text, blocks, words, None))
    for index, piece in enumerate(pieces):
        if piece.kind == "code" or not (found := _warning_at(pieces, index, words)):
            continue
        start, end, is_labelled = found
        low, high = (piece.within.start, piece.within.end) if piece.within else (0, len(text))
        before = [one for one in pieces if low <= one.start and one.end <= start]
        after = [one for one in pieces if end <= one.start and one.end <= high]
        named = inline_code(text[piece.start : start])[-1:] or inline_code(text[start:end])[:1]
        if is_labelled and piece.within and isinstance(piece.within.block, Definition):
            named += (re.sub(r"\(.*| [<\[].*", "", name) for name in inline_code(piece.within.block.label))
        near = _neighbours(before, after, is_labelled and not _has_its_own_case(text[start:end], words))
        lines = [line for one in near for line in commands_in(one.text) or inline_code(one.text)[-1:]]
        covers = tuple((one.start, one.end) for one in (*near, piece))
        yield Caution(start=start, end=end, commands=tuple(named + lines), covers=covers)


def with_cautions(units: Sequence[ChunkInput]) -> Iterator[ChunkInput]:
    """A chunk that gives a command gets its warning, even from another section of the document."""
    for _, same_document in groupby(units, lambda unit: (unit.leaf, unit.source)):
        chunks = [(unit, [_keyed(one, unit) for one in unit.cautions]) for unit in same_document]
        known = _Known((unit.text[one.start : one.end], one.commands) for unit, own in chunks for one in own)
        for unit, own in chunks:
            text = unit.text
            for warning, commands in known.maybe_for(unit.text) if unit.spans else ():
                given = tuple(key for key in commands if gives(unit.text, key))
                if given and not any(set(given) <= set(one.commands) for one in own):
                    text += "" if warning in text else f"\n\n{warning}"
                    own.append(Caution(start=(at := text.index(warning)), end=at + len(warning), commands=given))
            yield unit.model_copy(update={"text": text, "cautions": tuple(own)}) if own else unit


def _pieces(
    text: str, blocks: Sequence[Placed], words: Language, within: Placed | None, is_step: bool = False
) -> Iterator[_Piece]:
    for placed in blocks:
        block, own = placed.block, text[placed.start : placed.end]
        in_steps = is_step or (isinstance(block, List) and block.start is not None)
        if isinstance(block, Admonition) and words.warning.match(block.label):
            yield _Piece(placed.start, placed.end, own, "warning", within)
        elif isinstance(block, Group):
            yield from _pieces(text, placed.parts[0], words, within if isinstance(block, Admonition) else placed)
        elif isinstance(block, List) and "\n\n" in own:
            yield from (piece for item in placed.parts for piece in _pieces(text, item, words, within, in_steps))
        elif isinstance(block, Code | Table):
            yield _Piece(placed.start, placed.end, own, "code" if isinstance(block, Code) else "table", within)
        else:
            yield _Piece(placed.start, placed.end, own, "steps" if in_steps else "text", within)


def _keyed(caution: Caution, unit: ChunkInput) -> Caution:
    return caution.model_copy(update={"commands": tuple(dict.fromkeys(_key(one, unit) for one in caution.commands))})


def _key(command: str, unit: ChunkInput) -> str:
    """Prose may leave out the program, and the first of two subcommands would then pass for it."""
    whole = f"{unit.subject.lower()} {command}"
    return whole if unit.subject and any(line.startswith(whole) for line in commands_in(unit.text)) else key_of(command)


def _has_its_own_case(warning: str, words: Language) -> bool:
    """As in "If you suspect a hardware fault, ...". It is about no command further off."""
    clause = re.sub(rf"(?i)^\W*(?:{words.warning.pattern})\W*", "", warning).partition(",")[0]
    return bool(words.condition.match(clause)) and not words.pronouns.search(clause)


def _warning_at(pieces: list[_Piece], index: int, words: Language) -> tuple[int, int, bool] | None:
    """Where it starts and ends, and whether it has a label. One without is a sentence that speaks of lasting harm."""
    piece = pieces[index]
    if piece.kind == "warning":
        return piece.start, _end_of(pieces, index), True
    if label := re.search(rf"(?im)(?:^\W*|(?<=[.!] ))(?:{words.warning.pattern})\W*?(?:[:!：\]]| [-–—] )", piece.text):
        return piece.start + label.start(), _end_of(pieces, index), True
    if piece.kind == "table":  # A table's row is a span of its own, and keeps what it says.
        return None
    ranges = list(sentence_ranges(piece.text, words))
    harmful = [(a, b) for a, b in ranges if words.harm.search(piece.text[a:b])]
    if not harmful:
        return None
    if words.explains.match(piece.text, harmful[0][0]):  # "That is, ..." means nothing after another answer.
        harmful.insert(0, ranges[max(ranges.index(harmful[0]) - 1, 0)])
    # In a short paragraph, the sentences after it say what is lost or what to do first.
    end = piece.end if len(piece.text) - harmful[0][0] <= _SHORT_WARNING else piece.start + harmful[-1][1]
    return piece.start + harmful[0][0], end, False


def _end_of(pieces: list[_Piece], index: int) -> int:
    """With the list that it leads in to."""
    goes_on = pieces[index].text.endswith((":", "：")) and index + 1 < len(pieces)
    return pieces[index + (goes_on and pieces[index + 1].kind != "code")].end


def _neighbours(before: list[_Piece], after: list[_Piece], is_labelled: bool) -> list[_Piece]:
    """The code or steps beside it. For a labelled warning with none there, the nearest that its chunk has."""
    for reach in range(max(len(before), len(after)) if is_labelled else 1):
        beside = [*before[::-1][reach : reach + 1], *after[reach : reach + 1]]
        if not reach and len(after) > 1 and after[0].text.endswith((":", "：")):
            beside.append(after[1])  # With a lead-in between, it is still beside it.
        if found := [one for one in beside if one.kind in ("code", "steps")]:
            return found
        if is_labelled and not reach and before and inline_code(before[-1].text):
            return before[-1:]
    return []
