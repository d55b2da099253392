"""What was read of some documents, in a few figures."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from sdgq.producer.documents.chunks import Chunk
from sdgq.producer.losses import skipped_share
from sdgq.text.facts import facts_in
from sdgq.text.language import language
from sdgq.text.words import words


class Loss(NamedTuple):
    """All that was skipped for one reason."""

    reason: str
    passages: int
    words: int
    example: str
    place: str


class ReadingSummary(NamedTuple):
    pages: int
    """Of the documents that have pages."""
    words: int
    spans: int
    facts: int
    shares: dict[tuple[str, str], float]
    """By leaf and document, how much of its text is in spans."""
    share: float
    losses: list[Loss]
    """The largest first."""


def summarize(chunks: Sequence[Chunk]) -> ReadingSummary:
    documents = {key: list(own) for key, own in groupby(chunks, lambda chunk: (chunk.unit.leaf, chunk.unit.source))}
    units = [chunk.unit for chunk in chunks]
    return ReadingSummary(
        pages=sum(max(chunk.unit.page or 0 for chunk in own) for own in documents.values()),
        words=sum(_count(chunk.unit.text) + sum(_count(one.text) for one in chunk.skipped) for chunk in chunks),
        spans=sum(len(unit.spans) for unit in units),
        facts=sum(len(facts_in(span, language(unit.language))) for unit in units for span in unit.spans),
        shares={key: _share(own) for key, own in documents.items()},
        share=_share(chunks),
        losses=sorted(_losses(chunks), key=lambda loss: (-loss.words, loss.reason)),
    )


def _share(chunks: Sequence[Chunk]) -> float:
    return max(0, 1 - skipped_share(chunks)) if any(chunk.unit.spans for chunk in chunks) else 0


def _losses(chunks: Sequence[Chunk]) -> list[Loss]:
    by_reason = defaultdict[str, list[Loss]](list)
    for chunk in chunks:
        for one in (*chunk.skipped, *chunk.unasked):
            place = f"{chunk.unit.source}: {chunk.unit.section}"
            by_reason[one.reason].append(Loss(one.reason, 1, _count(one.text), one.text, place))
    # The longest is the example, since it is the likeliest to be a fact that should have stayed.
    return [
        max(same, key=lambda loss: loss.words)._replace(passages=len(same), words=sum(loss.words for loss in same))
        for same in by_reason.values()
    ]


def _count(text: str) -> int:
    return sum(word[0].isalnum() for word in words(text))
