"""A pipeline: what it reads, its named stages, and what it writes."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, NonNegativeFloat, PositiveInt, model_validator

from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.registry import block_type
from sdgq.records import Record
from sdgq.row_types import row_type


class Input(Record):
    model_config = ConfigDict(extra="forbid")

    type: Literal["spans", "chunks", "seeds", "rows", "variations", "tools"] = Field(alias="from")
    rows: PositiveInt | None = None
    """The rows that a skill gets without `--rows`, each from a first row of its own. None is one pass a seed."""
    mix: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    """The share of the rows for each value of the column `case`."""
    columns: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For a column that the blocks read, the other names that a table may give it."""

    @model_validator(mode="after")
    def _can_be_mixed(self) -> Self:
        if self.mix and self.type not in ("spans", "chunks", "tools"):
            raise ValueError("`mix` applies to spans, chunks and tools. Leave it out")
        if self.mix and not any(self.mix.values()):
            raise ValueError("`mix` needs a share above 0")
        return self


class Output(Record):
    model_config = ConfigDict(extra="forbid")

    type: str
    columns: dict[str, str] = Field(default_factory=dict)
    """For a value that the type requires, the pipeline's column that has it, if that has another name."""
    keep: tuple[str, ...] | None = None
    """None is all that the blocks add."""

    @model_validator(mode="after")
    def _fits_its_type(self) -> Self:
        required = row_type(self.type).required
        if unknown := self.columns.keys() - required:
            raise ValueError(f"a {self.type} row has no `{min(unknown)}`. It has: {', '.join(required) or 'none'}")
        return self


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
    input: Input
    stages: tuple[Stage, ...] = Field(alias="blocks", min_length=1)
    output: Output

    @property
    def models(self) -> list[str]:
        """The models of the stages that call one, in order."""
        return [stage.model for stage in self.stages if stage.block.calls_model]

    @cached_property
    def prompt_sizes(self) -> list[tuple[set[str], int]]:
        """Each prompt's variables, and its tokens without them."""
        return [(prompt.variables(), prompt.tokens()) for stage in self.stages for prompt in stage.block.prompts()]

    @cached_property
    def reads(self) -> set[str]:
        declared = {*self.output.columns.values(), *(self.output.keep or ())}
        return {name for stage in self.stages for name in stage.block.reads()} | declared

    @property
    def searches(self) -> bool:
        return any(stage.block.searches for stage in self.stages)

    def keeps(self) -> set[str]:
        added = (name for stage in self.stages for name in stage.block.adds())
        return set(added if self.output.keep is None else self.output.keep)

    def sampled_on(self) -> list[list[str]]:
        """For each stage that samples, the first row's columns that its prompt is made from, however indirectly."""
        origins: dict[str, set[str]] = {}
        found = []
        for block in (stage.block for stage in self.stages):
            used = {origin for name in block.reads() for origin in origins.get(name, {name})}
            origins |= dict.fromkeys(block.writes(), used)
            found += [sorted(used)] if block.is_random else []
        return found
