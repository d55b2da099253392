"""A chunk cut into spans: the passages that each get a question."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt

from sdgq.records import Span, estimate_tokens
from sdgq.text import tables
from sdgq.text.language import Language, detect, is_appendix
from sdgq.text.sentences import sentence_ranges, sentences
from sdgq.text.words import content

SPAN_COLUMNS = ("evidence", "evidence_start", "evidence_end", "statement", "lead", "passage", "shape", "language")
"""What a pipeline is given of a span."""
_FEWEST_WORDS = 3
_GROUP_TOKENS = 80
"""Sentences that lean on each other share a span up to this size."""
_CAPTION_TOKENS = 30
_MOST_TOKENS = 2000
_LONG_ITEM_WORDS = 7
_MARKER = len("- ")
_CITATION = re.compile(
    r"\bISBN\b|\bdoi:|\barXiv:|\bBibcode:|\bRetrieved (on )?\w+ \w+,? \d{4}|\bpp\. ?\d", re.IGNORECASE
)
_SENTENCE_END = re.compile(r"""[.!?。！？:;।؟]["'”’)\]」`]*$|: `[^`]+`$""")
_parser = MarkdownIt("commonmark").enable("table").disable(["inline", "lheading", "html_block", "reference"])


@dataclass
class Spans:
    language: Language
    found: list[Span] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)


class _Block(NamedTuple):
    kind: str
    start: int
    end: int
    items: list[tuple[int, int]]


def find_spans(text: str, headings: tuple[str, ...] = ()) -> Spans:
    spans = Spans(detect(text))
    appendix = any(is_appendix(heading) for heading in headings[1:])
    for span in _walk(text, spans.language):
        reason = "reference list" if appendix else span if isinstance(span, str) else _flaw(span, spans.language)
        if reason:
            spans.skipped[reason] += 1
        elif isinstance(span, Span):
            spans.found.append(span)
    return spans


def _flaw(span: Span, language: Language) -> str | None:
    if _CITATION.search(span.statement):
        return "reference list"
    if estimate_tokens(span.statement) > _MOST_TOKENS:
        return "too long"
    if span.shape != "prose":
        return None
    if tables.is_run_together(span.statement):
        return "garbled table"
    words = len(content(span.statement, language))
    if words < _FEWEST_WORDS or span.statement.endswith(("?", ":")):
        return "no statement"
    digits = len(re.findall(r"\b\d", span.statement))
    if not _SENTENCE_END.search(span.statement) and (words < 8 or digits > words / 4):
        return "no statement"
    if not span.lead and language.pronouns.match(span.statement) and not re.match(r"This|These", span.statement):
        return "subject unknown"
    return None


def _walk(text: str, language: Language) -> Iterator[Span | str]:
    """Each span in order, or the reason why a passage has none."""
    blocks, before = _blocks(text), ""
    for block, previous, following in zip(blocks, [None, *blocks], [*blocks[1:], None], strict=False):
        if block.kind == "paragraph":
            ranges = _sentences(text, block, language)
            if following and following.kind != "paragraph" and _introduces(text, ranges):
                ranges.pop()
            yield from _prose(text, ranges, language, before)
            before = text[slice(*ranges[-1])] if ranges else ""
            continue
        ranges = _sentences(text, previous, language) if previous and previous.kind == "paragraph" else []
        start = ranges[-1][0] if _introduces(text, ranges) else block.start
        lead_in = text[start : block.start].strip()
        if block.kind == "table":
            yield from _rows(text, block, lead_in or (before if estimate_tokens(before) <= _CAPTION_TOKENS else ""))
        else:
            yield from _structure(text, block, start, lead_in, before, language)
        before = ""


def _blocks(text: str) -> list[_Block]:
    offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    blocks: list[_Block] = []
    for token in _parser.parse(text):
        if token.map is None or token.level > 1:
            continue
        start = offsets[token.map[0]]
        end = start + len(text[start : offsets[min(token.map[1], len(offsets) - 1)]].rstrip())
        kind = token.type.removesuffix("_open")
        if kind == "list_item":
            blocks[-1].items.append((start, end))
        elif token.level == 0 and kind not in ("heading", "hr"):
            blocks.append(_Block("paragraph" if kind == "blockquote" else kind, start, end, []))
            if kind == "ordered_list" and token.attrs.get("start", 1) != 1:
                _rejoin_steps(blocks, end)
    return blocks


def _rejoin_steps(blocks: list[_Block], end: int) -> None:
    """A list that goes on counting continues the last one, and what lies between belongs to the step before."""
    earlier = [n for n, block in enumerate(blocks[:-1]) if block.kind == "ordered_list"]
    if earlier:
        blocks[earlier[-1] :] = [blocks[earlier[-1]]._replace(end=end)]


def _sentences(text: str, block: _Block, language: Language) -> list[tuple[int, int]]:
    return [(block.start + a, block.start + b) for a, b in sentence_ranges(text[block.start : block.end], language)]


def _introduces(text: str, ranges: list[tuple[int, int]]) -> bool:
    """Whether a paragraph's last sentence is a lead-in or a caption."""
    last = text[slice(*ranges[-1])] if ranges else "."
    return last.endswith((":", "：")) or not last.endswith((".", "。", "!"))


def _prose(text: str, ranges: list[tuple[int, int]], language: Language, before: str) -> Iterator[Span]:
    current: Span | None = None
    for start, end in ranges:
        sentence = text[start:end]
        leans = language.leans(sentence)
        short = len(content(sentence, language)) < _FEWEST_WORDS
        if current and (leans or short) and estimate_tokens(text[current.start : end]) <= _GROUP_TOKENS:
            current = replace(current, end=end, statement=text[current.start : end])
            continue
        if current:
            yield current
            # A chain of sentences that lean on each other keeps the one that named the subject.
            before = f"{current.lead} {current.statement}".strip() if leans else ""
            if estimate_tokens(before) > 3 * _GROUP_TOKENS:
                before = current.statement
        current = Span(start, end, "prose", sentence, before if leans else "")
    if current:
        yield current


def _rows(text: str, block: _Block, caption: str) -> Iterator[Span | str]:
    lines = [line.span() for line in re.compile(r".+").finditer(text, block.start, block.end)]
    del lines[1]  # The rule under the header.
    rows = [tables.cells(text[start:end]) for start, end in lines]
    names, taken = tables.headers(rows)
    group = ""
    for (start, end), row in list(zip(lines, rows, strict=True))[taken:]:
        if row[0] and not any(row[1:]):
            group = row[0]  # A row with only a label is a heading for the rows under it.
        elif statement := tables.describe(names, row):
            yield Span(start, end, "row", statement, f"{caption} {group}".strip())
        else:
            yield "garbled table"


def _structure(
    text: str, block: _Block, start: int, lead_in: str, before: str, language: Language
) -> Iterator[Span | str]:
    """A list or code with its lead-in, whole. Only bullets that each say much get a span each."""
    lengths = [len(content(text[a:b], language)) for a, b in block.items]
    lead = "" if lead_in else before
    if block.kind == "bullet_list" and sum(lengths) >= _LONG_ITEM_WORDS * len(lengths):
        for item_start, item_end in block.items:
            yield from _item(text[item_start + _MARKER : item_end], item_start + _MARKER, lead_in, language)
    elif block.kind == "ordered_list":
        yield Span(start, block.end, "procedure", text[start : block.end], lead)
    elif block.kind == "bullet_list":
        yield Span(start, block.end, "list", text[start : block.end], lead)
    elif lead_in or before:
        yield Span(start, block.end, "code", text[start : block.end], lead)
    else:
        yield "code with no explanation"


def _item(text: str, offset: int, lead_in: str, language: Language) -> Iterator[Span | str]:
    """A bullet with paragraphs or code in it is cut as a chunk is, and its first sentence says what they are about."""
    if not re.search(r"\n\s*(\n|```)", text):
        yield Span(offset, offset + len(text), "prose", text, lead_in)
        return
    opening = "".join(sentences(text.partition("\n")[0], language)[:1])
    for span in _walk(text, language):
        if isinstance(span, str):
            yield span
            continue
        statement = span.statement.replace("\n" + " " * _MARKER, "\n")
        lead = span.lead or (opening if span.start else lead_in)
        yield Span(offset + span.start, offset + span.end, span.shape, statement, lead)
