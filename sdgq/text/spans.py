"""A chunk cut into spans: the passages that each get a question."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pyromark

from sdgq.records import Columns, Span, Unit, estimate_tokens
from sdgq.text import tables
from sdgq.text.blocks import Skipped
from sdgq.text.citations import is_citation
from sdgq.text.language import Language, detect
from sdgq.text.sentences import sentence_ranges, sentences
from sdgq.text.words import content, words

SPAN_COLUMNS = ("evidence", "evidence_start", "evidence_end", "statement", "lead", "passage", "shape", "language")
"""What a pipeline is given of a span."""
_FEWEST_WORDS = 3
_GROUP_TOKENS = 80
"""Sentences that lean on each other share a span up to this size."""
_CAPTION_TOKENS = 30
_MOST_TOKENS = 2000
_LONG_ITEM_WORDS = 7
_MARKER = len("- ")
_SENTENCE_END = re.compile(r"""[.!?。！？:;।؟۔։።။។]["'”’)\]」`]*$|: `[^`]+`$""")
_DIGIT = re.compile(r"\d")
_LEADER = re.compile(r"(?:\. ?){5}\s*\d")
_ASKS, _LEADS_IN = ("?", "？", "؟"), (":", "：")
_KINDS = {"Paragraph": "paragraph", "BlockQuote": "paragraph", "CodeBlock": "code", "Table": "table"}
_INERT = bytes.maketrans(b"<[", b"xx")


@dataclass
class Spans:
    language: Language
    found: list[Span] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


class _Block(NamedTuple):
    kind: str
    start: int
    end: int
    items: list[tuple[int, int]]


def with_spans(unit: Unit) -> tuple[Unit, tuple[Skipped, ...]]:
    spans = find_spans(unit.text, unit.headings)
    cut = {"spans": tuple(spans.found), "parts": len(spans.found), "language": spans.language.name}
    return unit.model_copy(update=cut), tuple(spans.skipped)


def span_columns(unit: Unit, span: Span) -> Columns:
    own = (span.start, span.end, span.statement, span.lead, span.passage, span.shape, unit.language)
    return dict(zip(SPAN_COLUMNS, (unit.text[span.start : span.end], *own), strict=True))


def find_spans(text: str, headings: tuple[str, ...] = ()) -> Spans:
    spans = Spans(detect(text))
    # As in an FAQ, where the heading asks and the text answers.
    opening = headings[-1] if headings and headings[-1].endswith(_ASKS) else ""
    asked: Span | None = None
    for span in _walk(text, spans.language):
        if isinstance(span, Span) and span.shape == "prose" and (opening or asked):
            span = _as_answer(span, asked.statement if asked else opening, spans.language)
        elif asked:
            spans.skipped.append(Skipped(asked.statement, "no statement"))
        opening, asked = "", None
        if isinstance(span, Skipped):
            spans.skipped.append(span)
        elif span.shape == "prose" and span.statement.endswith(_ASKS + _LEADS_IN):
            asked = span
        elif reason := _flaw(span, spans.language):
            spans.skipped.append(Skipped(span.statement, reason))
        else:
            spans.found.append(span)
    spans.skipped += [Skipped(asked.statement, "no statement")] if asked else []
    return spans


def _as_answer(span: Span, question: str, language: Language) -> Span:
    """What follows a question or a lead-in. "No." states nothing alone, so there the question is part of it."""
    if question.endswith(_ASKS) and (_flaw(span, language) or len(words(span.statement.partition(",")[0])) < 2):
        return replace(span, statement=f"{question} {span.statement}", lead="")
    return replace(span, lead=question)


def _flaw(span: Span, language: Language) -> str | None:
    text = span.statement
    has_digits = _DIGIT.search(text)
    if has_digits and is_citation(text):
        return "references"
    if has_digits and _LEADER.search(text):
        return "table of contents"
    if estimate_tokens(text) > _MOST_TOKENS:
        return "too long"
    if span.shape != "prose":
        return None
    if has_digits and tables.is_run_together(text) and not language.function.intersection(words(text)):
        return "garbled table"
    is_answer = any(map(text.__contains__, _ASKS))
    if (_is_short(text, language) and not is_answer) or not (
        text.endswith(".") or _SENTENCE_END.search(text[-200:]) or _is_clause(text, language)
    ):
        return "no statement"
    if not (span.lead or is_answer) and language.pronouns.match(text) and not text.startswith(("This", "These")):
        return "subject unknown"
    return None


def _is_short(text: str, language: Language) -> bool:
    # Plain words settle it for most sentences, and to stem them all would double the time that a book takes.
    plain = [word for word in text[:70].lower().split() if word not in language.function and word.isalpha()]
    return (len(plain) < _FEWEST_WORDS or not language.spaced) and len(content(text, language)) < _FEWEST_WORDS


def _is_clause(text: str, language: Language) -> bool:
    """With no full stop, as against a title or a label."""
    size, digits, parts = len(content(text, language)), len(re.findall(r"\b\d", text)), text.split()
    lower = [word for word in parts if word.islower()]
    is_worded = len(parts) >= 5 and len(lower) >= 3 and bool(language.function.intersection(words(text)))
    return (size >= 8 or is_worded) and digits <= size / 3


def _walk(text: str, language: Language) -> Iterator[Span | Skipped]:
    blocks, before = _blocks(text), ""
    opening: int | None = None
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if block.kind == "paragraph":
            ranges = _sentences(text, block, language)
            if following and following.kind != "paragraph" and _introduces(text, ranges):
                opening, _ = ranges.pop()
            yield from _prose(text, ranges, language, before)
            before = text[slice(*ranges[-1])] if ranges else ""
            continue
        start, opening = block.start if opening is None else opening, None
        lead_in = text[start : block.start].strip()
        if block.kind == "table":
            yield from _rows(text, block, lead_in or (before if estimate_tokens(before) <= _CAPTION_TOKENS else ""))
        else:
            yield from _structure(text, block, start, lead_in, before, language)
        before = ""


def _blocks(text: str) -> list[_Block]:
    # One byte for each character, so that the parser's offsets are ours, and nothing that could open HTML or a link.
    source = text.encode("ascii", "replace").translate(_INERT).decode()
    events: Any = pyromark.events_with_range(source, options=pyromark.Options.ENABLE_TABLES)
    blocks: list[_Block] = []
    depth = 0
    for event, place in events:
        opens = event.get("Start") if isinstance(event, dict) else None
        if opens and depth < 2:
            start = text.rfind("\n", 0, place["start"]) + 1
            end = start + len(text[start : place["end"]].rstrip())
            name, detail = (opens, None) if isinstance(opens, str) else next(iter(opens.items()))
            if name == "Item":
                blocks[-1].items.append((start, end))
            elif not depth and name != "Heading":
                blocks.append(
                    _Block(_KINDS.get(name, "bullet_list" if detail is None else "ordered_list"), start, end, [])
                )
                if name == "List" and detail not in (None, 1):
                    _rejoin_steps(blocks, end)
        depth += bool(opens) - (isinstance(event, dict) and "End" in event)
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
        fits = current is not None and estimate_tokens(text[current.start : end]) <= _GROUP_TOKENS
        if current and fits and not sentence.endswith(_ASKS) and (leans or _is_short(sentence, language)):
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


def _rows(text: str, block: _Block, caption: str) -> Iterator[Span | Skipped]:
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
            yield Skipped(text[start:end], "garbled table")


def _structure(
    text: str, block: _Block, start: int, lead_in: str, before: str, language: Language
) -> Iterator[Span | Skipped]:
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
        yield Skipped(text[start : block.end], "code with no explanation")


def _item(text: str, offset: int, lead_in: str, language: Language) -> Iterator[Span | Skipped]:
    """A bullet with paragraphs or code in it is cut as a chunk is, and its first sentence says what they are about."""
    if not re.search(r"\n\s*(\n|```)", text):
        yield Span(offset, offset + len(text), "prose", text, lead_in)
        return
    opening = "".join(sentences(text.partition("\n")[0], language)[:1])
    for span in _walk(text, language):
        if isinstance(span, Skipped):
            yield span
            continue
        statement = span.statement.replace("\n" + " " * _MARKER, "\n")
        lead = span.lead or (opening if span.start else lead_in)
        yield Span(offset + span.start, offset + span.end, span.shape, statement, lead)
