"""The runs that a worker knows: each one's spec and pipelines, read once."""

import logging
from dataclasses import dataclass
from functools import cached_property

from pydantic import ValidationError

from sdgq.broker.connection import Link
from sdgq.broker.reading import Reader
from sdgq.errors import SdgqError
from sdgq.pipeline.model import Pipeline
from sdgq.records import RunSpec

log = logging.getLogger(__name__)


@dataclass
class Run:
    spec: RunSpec

    @cached_property
    def pipelines(self) -> dict[str, Pipeline]:
        try:
            return {kind: Pipeline.model_validate(content) for kind, content in self.spec.pipelines.items()}
        except ValidationError as error:
            raise SdgqError(f"This worker cannot build the pipeline: {error.errors()[0]['msg']}.") from error


class Catalog:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._runs: dict[str, Run | None] = {}

    async def get(self, run: str) -> Run | None:
        """None for a run that this worker cannot read, which is left to others."""
        if run not in self._runs:
            try:
                self._runs[run] = Run(await self._link.call(Reader(self._link.redis, run).spec))
            except (SdgqError, ValidationError) as error:
                log.warning("Leaving run %s alone: %s", run, error)
                self._runs[run] = None
        return self._runs[run]

    def keep_only(self, runs: list[str]) -> None:
        self._runs = {run: known for run, known in self._runs.items() if run in runs}
