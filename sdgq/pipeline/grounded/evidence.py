"""What in a section an answer rests on, and what the section says must go with it."""

import re
from typing import NamedTuple

from sdgq.records import (
    Caution,
    ChunkInput,
    Span,
)
from sdgq.text.commands import blocks_to_type, code_blocks, commands_in, gives, inline_code, squeezed
from sdgq.text.rules import QAContext
from sdgq.text.words import names, numbers

_FEWEST_NEW_WORDS = 3


class Evidence(NamedTuple):
    start: int
    end: int
    others: list[str]
    """The passages that it takes beside the span's own."""


def evidence_for(qa: QAContext, own: tuple[int, int], unit: ChunkInput) -> Evidence:
    """The span, and the fewest others that hold what else the answer says. Of two that do, the nearer."""
    spans = sorted((span for span in unit.spans if span.start != own[0]), key=lambda span: abs(span.start - own[0]))
    used = [span for span in spans if span.statement in qa.lead and 0 < own[0] - span.start <= 2 * len(qa.lead)]
    exact = numbers(qa.answer, qa.language, spelled=False) | names(qa.answer, qa.language)
    exact |= qa.stems(" ".join(inline_code(qa.answer)))
    lacking = (exact if qa.is_translated else qa.stems(qa.answer)) - qa.stems(qa.source)
    others: list[Span] = []

    def gain(span: Span) -> int:
        new = lacking & qa.stems(span.statement)
        return len(new) + _FEWEST_NEW_WORDS * len(new & exact)

    while (best := max(spans, key=gain, default=None)) and gain(best) >= _FEWEST_NEW_WORDS:
        others.append(best)
        lacking -= qa.stems(best.passage)
    places = [own, *((span.start, span.end) for span in used + others)]
    passages = [span.passage for span in sorted(others, key=lambda span: span.start)]
    return Evidence(min(start for start, _ in places), max(end for _, end in places), passages)


def missing_code(qa: QAContext) -> list[str]:
    """The span's blocks of code that the answer does not give whole. To copy them is surer and cheaper than to ask."""
    if qa.shape != "code":
        return []
    missing = []
    for block in blocks_to_type(qa.evidence):
        lines = commands_in(block)
        # Several lines that were run together in a sentence are no longer that code.
        said = squeezed("".join(code_blocks(qa.answer)) if len(lines) > 1 else qa.answer)
        missing += [block] if any(squeezed(line) not in said for line in lines) else []
    return missing


def without_joined_lines(text: str, qa: QAContext) -> str:
    """Lines of code that were run together in a sentence would fail if typed. `missing_code` gives them as they are."""
    for block in blocks_to_type(qa.evidence) if qa.shape == "code" and not code_blocks(text) else ():
        if len(lines := commands_in(block)) > 1:
            joined = r"[\s`]+".join(re.escape(word) for line in lines for word in line.split())
            text = re.sub(rf"(?<=:) `?{joined}`?\.?", "", text)
    return text


def warnings_for(said: str, span: int, unit: ChunkInput) -> list[Caution]:
    """Those of the commands that a pair gives, and those that stand beside the code or the steps that it is on."""
    own = next((one for one in unit.spans if one.start == span), None)
    return [
        caution
        for caution in unit.cautions
        if any(gives(said, key) for key in caution.commands) or (own and caution.is_beside(own))
    ]
