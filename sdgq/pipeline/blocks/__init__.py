"""The block types, by the names that pipeline files use."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from typing import Any

from pydantic import Field, model_validator

from sdgq.pipeline.blocks import columns, filter, judge, knowledge, llm, skills
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.job import ROUND, Job, together
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns

ENTRY_POINT_GROUP = "sdgq.blocks"


class IterBlock(Block):
    """Runs another block several times on the same rows. That block's keys stand beside these."""

    num_iters: int = Field(ge=1)
    block: Block

    @model_validator(mode="before")
    @classmethod
    def _build_inner(cls, config: dict[str, Any]) -> dict[str, Any]:
        inner = dict(config)
        own = {"num_iters": inner.pop("num_iters", None)}
        return own | {"block": block_type(inner.pop("block_type", None)).model_validate(inner)}

    @property
    def calls_model(self) -> bool:
        return self.block.calls_model

    def reads(self) -> Iterable[str]:
        return self.block.reads()

    def writes(self) -> Iterable[str]:
        return self.block.writes()

    def removes(self) -> Iterable[str]:
        return self.block.removes()

    def prompts(self) -> Iterable[Prompt]:
        return self.block.prompts()

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        # Each pass is a round of its own, or it would draw the same samples.
        passes = [[row | {ROUND: f"{row.get(ROUND, 0)}.{n}"} for row in rows] for n in range(self.num_iters)]
        return [row for made in await together(self.block.run(each, job) for each in passes) for row in made]


_BUILT_IN: tuple[type[Block], ...] = (
    llm.LLMBlock,
    llm.ConditionalLLMBlock,
    llm.LLMMessagesBlock,
    IterBlock,
    filter.FilterByValueBlock,
    columns.DuplicateColumnsBlock,
    columns.RenameColumnsBlock,
    columns.FlattenColumnsBlock,
    columns.CombineColumnsBlock,
    columns.SelectorBlock,
    columns.SamplePopulatorBlock,
    columns.SetToMajorityValueBlock,
    knowledge.SpanBlock,
    knowledge.QuestionBlock,
    knowledge.AnswerBlock,
    knowledge.DistractorBlock,
    judge.TrialBlock,
    judge.JudgeBlock,
    skills.DrawBlock,
    skills.NoveltyBlock,
)


@cache
def block_type(name: str | None) -> type[Block]:
    """Only installed code is found: a pipeline, which may come from Redis, cannot name a module."""
    built_in = {block.__name__: block for block in _BUILT_IN} | {"LLMLogProbBlock": llm.LLMBlock}
    if name in built_in:
        return built_in[name]
    plugins = entry_points(group=ENTRY_POINT_GROUP)
    if name in plugins.names:
        loaded: type[Block] = plugins[name].load()
        return loaded
    known = ", ".join(sorted({*built_in, *plugins.names}))
    raise ValueError(f"there is no block type {name}. Install the package that has it, or use one of: {known}")
