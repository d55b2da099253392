"""The one contract that every step of a pipeline keeps."""

from collections.abc import Iterable
from typing import ClassVar

from pydantic import ConfigDict

from sdgq.pipeline.job import Job
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns, Record


class Block(Record):
    """Its fields are its `config` in the pipeline file. A row that it does not pass on, it gives to `job.reject`."""

    model_config = ConfigDict(extra="forbid", protected_namespaces=())

    rows_from_each: ClassVar[int] = 1
    """A cautious guess at how many rows it makes of one."""
    ability: ClassVar[str] = "generate"
    """What its model must be able to do."""
    searches: ClassVar[bool] = False
    """Whether it needs `job.corpus`."""
    needs_spans: ClassVar[bool] = False
    """Whether it needs its chunk's spans, even in a pipeline that reads chunks."""

    @property
    def calls_model(self) -> bool:
        return any(self.prompts())

    @property
    def is_random(self) -> bool:
        """Whether equal rows should come out of it differently."""
        return self.calls_model

    def reads(self) -> Iterable[str]:
        """The columns that it needs. They are checked at submit."""
        return ()

    def writes(self) -> Iterable[str]:
        return ()

    def adds(self) -> Iterable[str]:
        """Those of `writes` that belong in the dataset."""
        return self.writes()

    def removes(self) -> Iterable[str]:
        return ()

    def prompts(self) -> Iterable[Prompt]:
        return ()

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        raise NotImplementedError
