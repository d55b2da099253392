"""What a model would be given of each document, and what it would not."""

import logging
from typing import Any

from sdgq.api.order import SubmitOptions
from sdgq.api.plan import read
from sdgq.errors import InputError
from sdgq.producer.documents.chunks import Chunk

log = logging.getLogger(__name__)


def inspect(options: SubmitOptions) -> tuple[list[Chunk], InputError | None]:
    """What could be read is worth seeing even where something else could not."""
    inputs = read(options)
    for warning in inputs.warnings:
        log.warning("%s", warning)
    if not (inputs.errors or inputs.chunks):
        raise InputError("The input has no documents. `sdgq validate` checks skills.")
    return inputs.chunks, InputError(*inputs.errors) if inputs.errors else None


def as_json(chunk: Chunk) -> dict[str, Any]:
    unit = chunk.unit
    return {
        "source": unit.source,
        "section": unit.section,
        "text": unit.text,
        "spans": [span.passage for span in unit.spans],
        "skipped": [{"text": one.text, "reason": one.reason} for one in (*chunk.skipped, *chunk.unasked)],
    }
