"""A document's warnings, and the commands that they are about."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from sdgq.records import Caution, Unit
from sdgq.text.commands import commands_in, gives, inline_code, key_of
from sdgq.text.language import Language, language
from sdgq.text.sentences import sentence_ranges

_PARAGRAPH = re.compile(r"(?ms)^ *(?:[-*] )?(`{3,}).*?^ *\1|^[^\n]+(?:\n(?! *```)[^\n]+)*")
_LABEL_WORDS, _SHORT_WARNING = 2, 300


class _Paragraph(NamedTuple):
    """Or a list, a table or a block of code."""

    start: int
    end: int
    text: str

    @property
    def is_code(self) -> bool:
        return self.text.lstrip("-* ").startswith("```")


def with_cautions(units: Sequence[Unit]) -> Iterator[Unit]:
    """A chunk that gives a command gets its warning, even from another section of the document."""
    for _, same_document in groupby(units, lambda unit: (unit.leaf, unit.source)):
        chunks = [(unit, list(_cautions(unit))) for unit in same_document]
        known = [(unit.text[one.start : one.end], one.commands) for unit, own in chunks for one in own]
        for unit, own in chunks:
            text = unit.text
            for warning, commands in known if unit.spans else ():
                given = tuple(key for key in commands if gives(unit.text, key))
                if given and not any(set(given) <= set(one.commands) for one in own):
                    text += "" if warning in text else f"\n\n{warning}"
                    own.append(Caution(start=(at := text.index(warning)), end=at + len(warning), commands=given))
            yield unit.model_copy(update={"text": text, "cautions": tuple(own)}) if own else unit


def _cautions(unit: Unit) -> Iterator[Caution]:
    words = language(unit.language)
    if not (unit.spans and (words.warning.search(unit.text) or words.harm.search(unit.text))):
        return
    paragraphs = [_Paragraph(*found.span(), found[0]) for found in _PARAGRAPH.finditer(unit.text)]
    for first, paragraph in enumerate(paragraphs):
        if paragraph.is_code or not (found := _warning_at(paragraphs, first, words)):
            continue
        start, end, is_labelled = found
        before = [one for one in paragraphs if one.end <= start]
        after = [one for one in paragraphs if one.start >= end]
        lead = unit.text[paragraph.start : start]
        named = inline_code(lead)[-1:] or inline_code(unit.text[start:end])[:1]
        near = _neighbours(before, after, is_labelled and not _has_its_own_case(unit.text[start:end], words))
        lines = [line for one in near for line in commands_in(one.text) or inline_code(one.text)[-1:]]
        covers = tuple((one.start, one.end) for one in (*near, paragraph))
        keys = (_key(line, unit) for line in named + lines)
        yield Caution(start=start, end=end, commands=tuple(dict.fromkeys(keys)), covers=covers)


def _key(command: str, unit: Unit) -> str:
    """Prose may leave out the program, and the first of two subcommands would then pass for it."""
    whole = f"{unit.subject.lower()} {command}"
    return whole if unit.subject and any(line.startswith(whole) for line in commands_in(unit.text)) else key_of(command)


def _has_its_own_case(warning: str, words: Language) -> bool:
    """As in "If you suspect a hardware fault, ...". It is about no command further off."""
    clause = re.sub(rf"(?i)^\W*(?:{words.warning.pattern})\W*", "", warning).partition(",")[0]
    return bool(words.condition.match(clause)) and not words.pronouns.search(clause)


def _warning_at(paragraphs: list[_Paragraph], index: int, words: Language) -> tuple[int, int, bool] | None:
    """Where it starts and ends, and whether it has a label. One without is a sentence that speaks of lasting harm."""
    paragraph = paragraphs[index]
    if index and _is_label(paragraphs[index - 1].text, words):
        return None
    if _is_label(paragraph.text, words) and index + 1 < len(paragraphs):
        return paragraph.start, _end_of(paragraphs, index + 1), True
    if label := re.search(
        rf"(?im)(?:^\W*|(?<=[.!] ))(?:{words.warning.pattern})\W*?(?:[:!：\]]| [-–—] )", paragraph.text
    ):
        return paragraph.start + label.start(), _end_of(paragraphs, index), True
    if paragraph.text.startswith("|"):  # A table's row is a span of its own, and keeps what it says.
        return None
    ranges = list(sentence_ranges(paragraph.text, words))
    harmful = [(a, b) for a, b in ranges if words.harm.search(paragraph.text[a:b])]
    if not harmful:
        return None
    if words.explains.match(paragraph.text, harmful[0][0]):  # "That is, ..." means nothing after another answer.
        harmful.insert(0, ranges[max(ranges.index(harmful[0]) - 1, 0)])
    # In a short paragraph, the sentences after it say what is lost or what to do first.
    end = paragraph.end if len(paragraph.text) - harmful[0][0] <= _SHORT_WARNING else paragraph.start + harmful[-1][1]
    return paragraph.start + harmful[0][0], end, False


def _is_label(text: str, words: Language) -> bool:
    return len(text.split()) <= _LABEL_WORDS and bool(words.warning.fullmatch(re.sub(r"^\W+|\W+$", "", text)))


def _end_of(paragraphs: list[_Paragraph], index: int) -> int:
    """With the list that it leads in to."""
    goes_on = paragraphs[index].text.endswith((":", "：")) and index + 1 < len(paragraphs)
    return paragraphs[index + (goes_on and not paragraphs[index + 1].is_code)].end


def _neighbours(before: list[_Paragraph], after: list[_Paragraph], is_labelled: bool) -> list[_Paragraph]:
    """The code or steps beside it. For a labelled warning with none there, the nearest that its chunk has."""
    for reach in range(max(len(before), len(after)) if is_labelled else 1):
        beside = [*before[::-1][reach : reach + 1], *after[reach : reach + 1]]
        if not reach and len(after) > 1 and after[0].text.endswith((":", "：")):
            beside.append(after[1])  # With a lead-in between, it is still beside it.
        if found := [one for one in beside if one.is_code or re.match(r"\d+[.)] ", one.text)]:
            return found
        if is_labelled and not reach and before and inline_code(before[-1].text):
            return before[-1:]
    return []
