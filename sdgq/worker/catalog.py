"""The runs that a worker knows: each one's spec and pipelines, read once."""

import asyncio
import logging
from dataclasses import dataclass, field

from pydantic import ValidationError

from sdgq.broker.connection import RetryingRedis
from sdgq.broker.reading import Reader
from sdgq.errors import SdgqError
from sdgq.pipeline.load import build
from sdgq.pipeline.model import Pipeline
from sdgq.planning.estimate import corpus_of
from sdgq.records import RunSpec
from sdgq.text.search import Corpus

log = logging.getLogger(__name__)


@dataclass
class Run:
    spec: RunSpec
    pipelines: dict[str, Pipeline]
    _corpus: Corpus | None = None
    _indexing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def corpus(self, connection: RetryingRedis, run: str) -> Corpus:
        """Indexed for the first job that needs it, since by then the submit has stored every unit."""
        async with self._indexing:
            self._corpus = self._corpus or await connection.call(
                lambda: corpus_of(Reader(connection.redis, run).all_units())
            )
        return self._corpus


class Catalog:
    def __init__(self, connection: RetryingRedis) -> None:
        self._connection = connection
        self._runs: dict[str, Run | None] = {}

    async def get(self, run: str) -> Run | None:
        """None for a run that this worker cannot read or build, which is left to others."""
        if run not in self._runs:
            try:
                spec = await self._connection.call(Reader(self._connection.redis, run).spec)
                self._runs[run] = Run(spec, {kind: build(content, kind) for kind, content in spec.pipelines.items()})
            except (SdgqError, ValidationError) as error:
                why = error.errors()[0]["msg"].removeprefix("Value error, ") if isinstance(error, ValueError) else error
                log.warning("Leaving run %s alone: %s", run, why)
                self._runs[run] = None
        return self._runs[run]

    def left_alone(self) -> tuple[str, ...]:
        return tuple(run for run, known in self._runs.items() if known is None)

    def keep_only(self, runs: list[str]) -> None:
        self._runs = {run: known for run, known in self._runs.items() if run in runs}
