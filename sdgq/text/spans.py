"""A chunk's blocks cut into spans: the passages that each get a question."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from typing import Literal, NamedTuple

from sdgq.records import (
    ChunkInput,
    Columns,
    Span,
    estimate_tokens,
)
from sdgq.text import tables
from sdgq.text.blocks import Admonition, Code, Definition, Group, List, Paragraph, Placed, Skipped, Table
from sdgq.text.cohesion import continues, shares_span
from sdgq.text.commands import blocks_to_type, without_code_blocks
from sdgq.text.language import Language
from sdgq.text.sentences import sentence_ranges, sentences
from sdgq.text.statements import ASKS, LEADS_IN, NO_STATEMENT, SIGNPOST, flaw, is_short, is_stray, run_in_label
from sdgq.text.words import content, words

SPAN_COLUMNS = ("evidence", "evidence_start", "evidence_end", "statement", "lead", "passage", "shape", "language")
"""What a pipeline is given of a span."""
_CAPTION_TOKENS, _LEAD_TOKENS = 30, 240
_LONG_ITEM_WORDS = 7

_Range = tuple[int, int]


class _Scope(NamedTuple):
    """What the groups and the list's item round some blocks say of them."""

    label: str = ""
    lead: str = ""


def span_columns(unit: ChunkInput, span: Span) -> Columns:
    own = (span.start, span.end, span.statement, span.lead, span.passage, span.shape, unit.language)
    return dict(zip(SPAN_COLUMNS, (unit.text[span.start : span.end], *own), strict=True))


def find_spans(
    text: str, blocks: Sequence[Placed], language: Language, heading: str = ""
) -> tuple[tuple[Span, ...], tuple[Skipped, ...]]:
    """The spans, and all the text that is in none of them."""
    cutter = _Cutter(text, language)
    # As in an FAQ, where the heading asks and the text answers.
    cutter.keep(cutter.walk(blocks, _Scope()), _Scope(), heading if heading.endswith(ASKS) else "")
    said = "\n".join(span.passage for span in cutter.found) if cutter.aids else ""
    unused = (Skipped(aid, NO_STATEMENT) for aid in dict.fromkeys(cutter.aids) if not _has(said, aid))
    return tuple(cutter.found), (*cutter.skipped, *unused)


class _Cutter:
    def __init__(self, text: str, language: Language) -> None:
        self.text, self.language = text, language
        self.found: list[Span] = []
        self.skipped: list[Skipped] = []
        self.aids: list[str] = []
        """Lead-ins, labels and headers. They state nothing alone, so one that no span takes up is skipped."""
        self.bullets: set[int] = set()
        """Where those start that are statements with no full stop, as in a changelog."""

    def keep(self, spans: Iterable[Span], scope: _Scope, asked: str = "", opening: int | None = None) -> None:
        """Keeps those that state something, under their label. The one that starts at `opening` completes it."""
        for span in spans:
            is_whole = span.start == opening or span.start in self.bullets
            if asked and span.shape == "prose":
                span = self._as_answer(span, asked)
                is_whole = span.statement.startswith(asked)
            asked = ""
            if span.shape == "prose" and span.statement.endswith(ASKS + LEADS_IN):
                self.aids.append(asked := span.statement)
            elif reason := flaw(span, self.language, bool(scope.label or span.label), is_whole):
                self.skipped.append(Skipped(span.statement, reason))
            else:
                self._add(_labelled(span, scope) if scope.label or span.label else span)

    def _add(self, span: Span) -> None:
        last = self.found[-1] if self.found and self._is_next(self.found[-1], span) else None
        if last and continues(last, span, self.language):
            gap = " " if span.shape == "prose" else "\n\n"
            statement = last.statement + gap + span.statement.removeprefix(span.label.rstrip()).lstrip()
            self.found[-1] = replace(last, end=span.end, shape=span.shape, statement=statement)
        elif last and last.shape == "code" and not span.lead and self.language.pronouns.match(span.statement):
            shown = "\n\n".join([without_code_blocks(last.statement).strip(), *blocks_to_type(last.statement)])
            self.found.append(replace(span, lead=shown.strip()))  # The "this" after a command is that command.
        else:
            self.found.append(span)

    def _is_next(self, last: Span, span: Span) -> bool:
        between = self.text[last.end : span.start].strip()
        return last.label == span.label and (not between or Skipped(between, SIGNPOST) in self.skipped[-1:])

    def _as_answer(self, span: Span, asked: str) -> Span:
        """What follows a question or a lead-in. "No." and "5 V" state nothing alone, so there that is part of it."""
        text, reason = span.statement, flaw(span, self.language)
        if asked.endswith(ASKS):
            is_part = bool(reason) or is_short(text, self.language) or len(words(text.partition(",")[0])) < 2
        else:
            is_value = any(map(str.isalpha, text)) and not text.endswith(ASKS + LEADS_IN)
            is_part = reason == NO_STATEMENT and is_value and estimate_tokens(asked + text) <= _CAPTION_TOKENS
        if is_part:
            return replace(span, statement=f"{asked} {text}", lead="", label="")
        return replace(span, lead=asked)

    def walk(self, blocks: Sequence[Placed], scope: _Scope, before: str = "") -> Iterator[Span]:
        """A group keeps its own spans. `before` is the last sentence of the paragraph before."""
        opening: _Range | None = None
        title = ""
        for placed, following, third in zip_longest(blocks, blocks[1:], blocks[2:]):
            if third and isinstance(third.block, Table) and self._is_caption(placed) and self._is_caption(following):
                self.aids.append(title := self.text[placed.start : placed.end])  # With a line of units under it.
                continue
            if isinstance(placed.block, Paragraph):
                own = self.text[placed.start : placed.end]
                ranges = [(placed.start + a, placed.start + b) for a, b in sentence_ranges(own, self.language)]
                is_last = not following or isinstance(following.block, Paragraph)
                opening = None if is_last or not ranges or not self._introduces(ranges[-1]) else ranges.pop()
                self.aids += [self.text[slice(*opening)]] if opening else []
                yield from _under_label(
                    self._prose([] if placed.block.is_repeat else ranges, before), run_in_label(own)
                )
                before = before if is_stray(own) else self.text[slice(*ranges[-1])] if ranges else ""
                continue
            lead_in = self.text[slice(*opening)] if opening else ""
            if isinstance(placed.block, Group):
                self._group(placed, placed.block, _Scope(scope.label, lead_in or scope.lead), before)
                # A lead-in is for all the tabs or entries that follow it, and it reaches past a note.
                if isinstance(placed.block, Admonition) or (following and isinstance(following.block, Group)):
                    continue
            elif isinstance(placed.block, Table):
                caption = lead_in or (before if estimate_tokens(before) <= _CAPTION_TOKENS else "")
                yield from self._rows(placed, placed.block, f"{title} {caption}".strip())
            else:
                yield from self._structure(placed, opening, scope, before)
            # Code that follows code is its output, or the same in another language.
            is_more = following and isinstance(placed.block, Code) and isinstance(following.block, Code)
            opening, before, title = None, (lead_in or before) if is_more else "", ""

    def _introduces(self, sentence: _Range) -> bool:
        """Whether a paragraph's last sentence is a lead-in or a caption."""
        last = self.text[slice(*sentence)]
        return not (last.endswith((".", "。", "!")) or is_stray(last))

    def _is_caption(self, placed: Placed) -> bool:
        is_line = isinstance(placed.block, Paragraph) and estimate_tokens(placed.block.text) <= _CAPTION_TOKENS
        return is_line and self._introduces((placed.start, placed.end))

    def _prose(self, ranges: list[_Range], before: str) -> Iterator[Span]:
        text, current, earlier = self.text, None, list[str]()
        for start, end in ranges:
            sentence = text[start:end]
            leans = self.language.leans(sentence)
            may_join = earlier and not sentence.endswith(ASKS)
            if (
                current
                and may_join
                and shares_span(sentence, earlier, is_short(sentence, self.language), self.language)
            ):
                earlier.append(sentence)
                current = Span(current.start, end, "prose", text[current.start : end], current.lead)
                continue
            if current:
                yield current
                # A chain of sentences that lean on each other keeps the one that named the subject.
                before = f"{current.lead} {current.statement}".strip() if leans else ""
                if estimate_tokens(before) > _LEAD_TOKENS:
                    before = current.statement
            current, earlier = Span(start, end, "prose", sentence, before if leans else ""), [sentence]
        if current:
            yield current

    def _group(self, placed: Placed, group: Group, outer: _Scope, before: str) -> None:
        [blocks], details = placed.parts, group.details if isinstance(group, Definition) else []
        label = (placed.start, placed.start + len(group.opening))
        if details:
            self.keep([Span(*label, "row", "; ".join([f"Name: {group.label}", *details]) + ".", outer.lead)], outer)
        elif not blocks:
            self.keep([Span(*label, "prose", f"{group.label.rstrip('.:')}.", outer.lead)], outer)
        if not blocks:
            return
        self.aids.append(group.label)
        scope, first = outer._replace(label=f"{outer.label}{group.prefix} "), len(self.found)
        self.keep(self.walk(blocks, scope, before), scope, opening=blocks[0].start)
        # The evidence takes the label in, so that two entries with one description are not taken for one span.
        for span in self.found[first : first + 1]:
            if span.start == blocks[0].start and span.shape != "row" and not details:
                self.found[first] = replace(span, start=placed.start)

    def _rows(self, placed: Placed, table: Table, caption: str) -> Iterator[Span]:
        lines = [line.span() for line in re.compile(r"\|.*").finditer(self.text, placed.start, placed.end)]
        self.aids += filter(None, (*table.header, *table.units))
        group = ""
        for (start, end), row in zip(lines[len(lines) - len(table.rows) :], table.rows, strict=True):
            if tables.is_label(row):
                self.aids.append(group := row[0])
            elif statement := tables.describe(table, row):
                yield Span(start, end, "row", statement, f"{caption} {group}".strip())
            else:
                self.skipped.append(Skipped(self.text[start:end], "garbled table"))

    def _structure(self, placed: Placed, opening: _Range | None, scope: _Scope, before: str) -> Iterator[Span]:
        """A list or code with its lead-in, whole. Only bullets that each say much get a span each."""
        block, lead_in = placed.block, self.text[slice(*opening)] if opening else ""
        shape: Literal["code", "list", "procedure"] = "code"
        if isinstance(block, List):
            shape = "list" if block.start is None else "procedure"
        if shape == "list" and self._says_much(placed):
            for item in placed.parts:
                yield from self._item(item, placed.margin, lead_in, scope)
            return
        start, statement = placed.start, self._own(placed.start, placed.end, placed.margin)
        if opening and not self.text[opening[1] : start].strip():
            start, statement = opening[0], self._own(opening[0], placed.end, placed.margin)
        elif introduction := lead_in or (scope.lead if scope.label and scope.lead.endswith(LEADS_IN) else ""):
            statement, lead_in = f"{introduction}\n\n{statement}", introduction  # A note or a tab's label is between.
        if isinstance(block, Code) and not (lead_in or before or scope.label):
            self.skipped.append(Skipped(statement, "code with no explanation"))
        else:
            yield Span(start, placed.end, shape, statement, "" if lead_in else before)

    def _says_much(self, bullets: Placed) -> bool:
        size = sum(len(content(self.text[item[0].start : item[-1].end], self.language)) for item in bullets.parts)
        return size >= _LONG_ITEM_WORDS * len(bullets.parts)

    def _item(self, blocks: list[Placed], margin: str, lead_in: str, scope: _Scope) -> Iterator[Span]:
        """A bullet with paragraphs or code is cut as a chunk is, and its first sentence says what they are about."""
        start, end = blocks[0].start, blocks[-1].end
        own = self._own(start, end, margin)
        if "\n\n" not in own and isinstance(blocks[0].block, Paragraph):
            if len(own.split()) > 3 and not (self.language.pronouns.match(own) or tables.is_run_together(own)):
                self.bullets.add(start)
            yield Span(start, end, "prose", own, lead_in, run_in_label(own))
            return
        first = blocks[0].block
        opening = "".join(sentences(first.text, self.language)[:1]) if isinstance(first, Paragraph) else lead_in
        for span in self.walk(blocks, scope._replace(lead=opening)):
            yield replace(span, lead=span.lead or (opening if span.start > start else lead_in))

    def _own(self, start: int, end: int, margin: str) -> str:
        return self.text[start:end].replace(f"\n{margin}", "\n")


def _has(text: str, phrase: str) -> bool:
    """Not as a part of a longer word."""
    return any(not (a[-1:].isalnum() or b[:1].isalnum()) for a, b in pairwise(text.split(phrase)))


def _under_label(spans: Iterator[Span], label: str) -> Iterator[Span]:
    return (replace(span, label=label) for span in spans) if label else spans


def _labelled(span: Span, scope: _Scope) -> Span:
    """Answers are made from the statement, and one that holds only on Windows would be false without its label."""
    label, own = scope.label + span.label, span.statement.removeprefix(span.label)
    starts_a_line = span.shape not in ("prose", "row") and re.match(r"```|- |\d+\. ", own)
    lead = span.lead or ("" if scope.lead in own else scope.lead)
    return replace(span, statement=f"{label.rstrip()}\n{own}" if starts_a_line else label + own, lead=lead, label=label)
