"""What `sdgq inspect` prints: a summary, and on request each section's spans with what was skipped there."""

import math
import shutil
import textwrap
from collections.abc import Sequence
from itertools import groupby

import click

from sdgq.errors import counted
from sdgq.output import safe
from sdgq.producer.documents.chunks import Chunk
from sdgq.producer.summary import Loss, summarize
from sdgq.records import (
    ChunkInput,
    Span,
    estimate_tokens,
)

_MARGIN = " " * 6
_SKIPPED_CHARACTERS, _EXAMPLE_CHARACTERS = 240, 100
_DOCUMENTS_SHOWN = 5


def show_summary(chunks: Sequence[Chunk]) -> None:
    summary = summarize(chunks)
    counts = {"page": summary.pages, "word": summary.words}
    name = safe(chunks[0].unit.source) if len(summary.shares) == 1 else counted(len(summary.shares), "document")
    click.secho(f"{name}: {', '.join(counted(count, noun) for noun, count in counts.items() if count)}", bold=True)
    found = f"{counted(summary.facts, 'fact')} in {counted(summary.spans, 'span')}"
    click.echo(f"{found}. {_percent(summary.share)} of the text is in spans.")
    click.echo("\nSkipped:" if summary.losses else "Nothing was skipped.")
    for loss in summary.losses:
        _loss(loss)
    poorest = sorted((share, source) for (_, source), share in summary.shares.items() if share < summary.share)
    if poorest:
        click.echo("\nLeast in spans:")
    for share, source in poorest[:_DOCUMENTS_SHOWN]:
        click.echo(f"  {_percent(share):>4}  {safe(source)}")


def _loss(loss: Loss) -> None:
    click.secho(f"  {loss.reason}: {counted(loss.passages, 'passage')}, {counted(loss.words, 'word')}", fg="yellow")
    if loss.example:
        click.echo(_wrapped(_shortened(loss.example, _EXAMPLE_CHARACTERS), _MARGIN))
    click.secho(_wrapped(f"in {loss.place}", _MARGIN), dim=True)


def _percent(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{math.floor(100 * share)}%"


def show_chunks(chunks: Sequence[Chunk]) -> None:
    for (_, source), group in groupby(chunks, lambda chunk: (chunk.unit.leaf, chunk.unit.source)):
        number = 0
        click.secho(f"\n{safe(source)}", bold=True, underline=True)
        for chunk in group:
            size = f"  ({counted(estimate_tokens(chunk.unit.text), 'token')})" if chunk.unit.text else ""
            click.echo(f"\n{click.style(safe(chunk.unit.section), bold=True)}{click.style(size, dim=True)}")
            for number, span in enumerate(chunk.unit.spans, number + 1):  # noqa: B020
                _span(number, span, chunk.unit)
            for one in (*chunk.skipped, *chunk.unasked):
                text = _shortened(one.text, _SKIPPED_CHARACTERS)
                click.secho(_wrapped(f"skipped, {one.reason}{text and ': '}{text}", "   -  "), fg="yellow")


def _span(number: int, span: Span, unit: ChunkInput) -> None:
    click.echo(_wrapped(span.statement, f"{number:>4}  "))
    beside = (unit.text[one.start : one.end] for one in unit.cautions if one.is_beside(span))
    for text in filter(None, [span.lead, *(warning for warning in beside if warning not in span.statement)]):
        click.secho(_wrapped(f"with: {text}", _MARGIN), dim=True)


def _shortened(text: str, length: int) -> str:
    line = " ".join(text[: 4 * length].split())
    return line if len(line) <= length else f"{line[:length]} ..."


def _wrapped(text: str, label: str) -> str:
    width = min(shutil.get_terminal_size((110, 0)).columns, 110) - len(_MARGIN)
    lines = [part for line in safe(text).split("\n") for part in textwrap.wrap(line, max(width, 20))]
    return label + f"\n{_MARGIN}".join(lines)
