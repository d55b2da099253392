"""What `sdgq inspect` prints: each section's spans, numbered, and under them what was skipped."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import click

from sdgq.errors import counted
from sdgq.output import safe
from sdgq.producer.documents.chunks import Chunk
from sdgq.producer.losses import skipped_share
from sdgq.records import Span, estimate_tokens

_MARGIN = " " * 6
_SKIPPED_CHARACTERS = 240


def show(chunks: Sequence[Chunk]) -> None:
    for (_, source), group in groupby(chunks, lambda chunk: (chunk.unit.leaf, chunk.unit.source)):
        own, number = list(group), 0
        click.secho(safe(source), bold=True, underline=True)
        for chunk in own:
            size = f"  ({counted(estimate_tokens(chunk.unit.text), 'token')})" if chunk.unit.text else ""
            click.echo(f"\n{click.style(safe(chunk.unit.section), bold=True)}{click.style(size, dim=True)}")
            for number, span in enumerate(chunk.unit.spans, number + 1):  # noqa: B020
                _span(number, span)
            for one in (*chunk.skipped, *chunk.unasked):
                text = textwrap.shorten(one.text[: 4 * _SKIPPED_CHARACTERS], _SKIPPED_CHARACTERS, placeholder=" ...")
                click.secho(_wrapped(f"skipped, {one.reason}{text and ': '}{text}", "   -  "), fg="yellow")
        click.echo(f"\n{safe(source)}: {_totals(own, number)}\n")


def _span(number: int, span: Span) -> None:
    click.echo(_wrapped(span.statement, f"{number:>4}  "))
    if span.lead:
        click.secho(_wrapped(f"with: {span.lead}", _MARGIN), dim=True)


def _wrapped(text: str, label: str) -> str:
    width = min(shutil.get_terminal_size((110, 0)).columns, 110) - len(_MARGIN)
    lines = [part for line in safe(text).split("\n") for part in textwrap.wrap(line, max(width, 20))]
    return label + f"\n{_MARGIN}".join(lines)


def _totals(chunks: Sequence[Chunk], spans: int) -> str:
    kept = f"{counted(sum(bool(chunk.unit.text) for chunk in chunks), 'chunk')}, {counted(spans, 'span')}"
    reasons = Counter(one.reason for chunk in chunks for one in (*chunk.skipped, *chunk.unasked))
    why = ", ".join(f"{reason} ({count})" for reason, count in reasons.most_common())
    return f"{kept}; {skipped_share(chunks):.0%} skipped: {why}." if reasons else f"{kept}; nothing skipped."
