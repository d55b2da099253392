"""What a model would be given of each document, and what it would not."""

import logging
from typing import Any

from sdgq.api.plan import read
from sdgq.config.options import PlanOptions, ReadOptions
from sdgq.errors import InputError
from sdgq.producer.documents.chunks import Chunk
from sdgq.sensitive.summary import sentences

log = logging.getLogger(__name__)


def inspect(options: ReadOptions) -> tuple[list[Chunk], list[str], InputError | None]:
    """What could be read is worth seeing even where something else could not. The lines say what is sensitive."""
    if not options.inputs:
        raise InputError(
            "Give an INPUT: documents, or a folder of them. `sdgq init INPUT` keeps it for later commands."
        )
    inputs = read(PlanOptions(**vars(options)))
    for warning in inputs.warnings:
        log.warning("%s", warning)
    if not (inputs.errors or inputs.chunks):
        raise InputError("The input has no documents. `sdgq validate` checks skills.")
    lines = [line for one in inputs.sensitive for line in sentences([one], options.redact)]
    return inputs.chunks, lines, InputError(*inputs.errors) if inputs.errors else None


def as_json(chunk: Chunk) -> dict[str, Any]:
    unit = chunk.unit
    return {
        "source": unit.source,
        "section": unit.section,
        "text": unit.text,
        "spans": [span.passage for span in unit.spans],
        "skipped": [{"text": one.text, "reason": one.reason} for one in (*chunk.skipped, *chunk.unasked)],
    }
