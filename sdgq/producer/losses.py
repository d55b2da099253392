"""Telling the user that a document gave much less than it holds, and where."""

from collections import Counter
from collections.abc import Sequence

from sdgq.producer.documents.chunks import Chunk

MUCH = 0.25
_PLACES_SHOWN = 3
_NO_TEXT = {"comment", "front matter", "import or export", "markup"}
"""No reader of the published page sees these, so they are no part of its text."""


def skipped_share(chunks: Sequence[Chunk]) -> float:
    """Of the document's characters, those that no question will be asked about."""
    lost = sum(len(passage.text) for chunk in chunks for passage in chunk.skipped if passage.reason not in _NO_TEXT)
    unasked = sum(len(passage.text) for chunk in chunks for passage in chunk.unasked)
    return (lost + unasked) / max(1, lost + sum(len(chunk.unit.text) for chunk in chunks))


def warning_for(chunks: Sequence[Chunk]) -> str:
    if scans := [chunk.unit.page for chunk in chunks for one in chunk.skipped if one.reason == "page with no text"]:
        pages = ", ".join(map(str, scans[:10])) + (" and others" if len(scans) > 10 else "")
        remedy = "If they are scans, add --vision-model, or run OCR on it first."
        return f"has no text layer on {len(scans)} of its pages ({pages}). {remedy}"
    if (share := skipped_share(chunks)) < MUCH:
        return ""
    places = Counter[tuple[str, str]]()
    for chunk in chunks:
        for passage in (*chunk.skipped, *chunk.unasked):
            places[chunk.unit.section, passage.reason] += len(passage.text) * (passage.reason not in _NO_TEXT)
    where = "; ".join(f"{section}: {reason}" for (section, reason), _ in (+places).most_common(_PLACES_SHOWN))
    return f"{share:.0%} of its text is skipped, most of it in {where}. `sdgq inspect --chunks` shows each passage."
