"""A pipeline: named stages, each a block, as read from a file's content."""

from collections.abc import Iterable
from typing import Any

from pydantic import ConfigDict, Field, model_validator

from sdgq.pipeline.blocks import block_type
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.knowledge import SpanBlock
from sdgq.pipeline.blocks.skills import DrawBlock
from sdgq.records import Record

PIPELINE_FORMAT = 1


class Stage(Record):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    name: str
    block: Block
    model: str = ""
    """The model that runs this stage. Empty for the run's own."""
    drop_columns: tuple[str, ...] = ()
    drop_duplicates: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _build_block(cls, entry: dict[str, Any]) -> dict[str, Any]:
        rest = {key: value for key, value in entry.items() if value is not None}
        block = block_type(str(rest.pop("type", None))).model_validate(rest.pop("config", {}))
        return rest | {"block": block}

    def columns_after(self, before: Iterable[str]) -> list[str]:
        kept = [name for name in before if name not in self.block.removes()]
        return [name for name in dict.fromkeys([*kept, *self.block.writes()]) if name not in self.drop_columns]


class Pipeline(Record):
    stages: tuple[Stage, ...] = Field(alias="blocks", min_length=1)

    @property
    def walks_spans(self) -> bool:
        return isinstance(self.stages[0].block, SpanBlock)

    @property
    def takes_draws(self) -> bool:
        """Whether its first block makes a row for each draw. Other pipelines run whole, once a round."""
        return isinstance(self.stages[0].block, SpanBlock | DrawBlock)

    @property
    def models(self) -> list[str]:
        """The models of the stages that call one, in order."""
        return [stage.model for stage in self.stages if stage.block.calls_model]

    def reads(self) -> set[str]:
        return {name for stage in self.stages for name in stage.block.reads()}

    def writes(self) -> set[str]:
        return {name for stage in self.stages for name in stage.block.writes()}
