"""The block types, by the names that pipeline files use."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field, model_validator

from sdgq.entry_points import look_up
from sdgq.pipeline.blocks import columns, embedding, filter, llm, skills
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.grounded import checks, distractors, judges
from sdgq.pipeline.grounded.block import QABlock
from sdgq.pipeline.job import PASS, Job, gather, pass_of
from sdgq.pipeline.prompt import Prompt
from sdgq.pipeline.tasks import assistant, exam, faults, refusals, solutions, tools
from sdgq.records import Columns


class IterBlock(Block):
    """Runs another block several times on the same rows. That block's keys stand beside these."""

    num_iters: int = Field(ge=1)
    block: Block

    @model_validator(mode="before")
    @classmethod
    def _build_inner(cls, config: dict[str, Any]) -> dict[str, Any]:
        inner = dict(config)
        own = {"num_iters": inner.pop("num_iters", None)}
        return own | {"block": block_type(str(inner.pop("block_type", None))).model_validate(inner)}

    @property
    def calls_model(self) -> bool:
        return self.block.calls_model

    @property
    def is_random(self) -> bool:
        return self.block.is_random

    def reads(self) -> Iterable[str]:
        return self.block.reads()

    def writes(self) -> Iterable[str]:
        return self.block.writes()

    def adds(self) -> Iterable[str]:
        return self.block.adds()

    def removes(self) -> Iterable[str]:
        return self.block.removes()

    def prompts(self) -> Iterable[Prompt]:
        return self.block.prompts()

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        passes = [[row | {PASS: f"{pass_of(row)}.{n}"} for row in rows] for n in range(self.num_iters)]
        return [row for made in await gather(self.block.run(each, job) for each in passes) for row in made]


_LLM = (llm.LLMBlock, llm.ConditionalLLMBlock, llm.LLMMessagesBlock, IterBlock)
_MOVING = (columns.DuplicateColumnsBlock, columns.RenameColumnsBlock, columns.FlattenColumnsBlock)
_VALUES = (columns.CombineColumnsBlock, columns.SelectorBlock, columns.SamplePopulatorBlock)
_CHOOSING = (filter.FilterByValueBlock, columns.SetToMajorityValueBlock, judges.JudgeBlock, checks.CheckBlock)
_KNOWLEDGE = (QABlock, distractors.DistractorBlock, faults.FaultBlock, assistant.AssistantBlock, exam.ExamBlock)
_SKILLS = (skills.DrawBlock, skills.NoveltyBlock)
_OTHERS = (refusals.RefusalBlock, solutions.SolveBlock, tools.ToolBlock, embedding.EmbeddingBlock)
BUILT_IN_BLOCKS: dict[str, type[Block]] = {"LLMLogProbBlock": llm.LLMBlock} | {
    kind.__name__: kind for kind in (*_LLM, *_MOVING, *_VALUES, *_CHOOSING, *_KNOWLEDGE, *_SKILLS, *_OTHERS)
}


def block_type(name: str) -> type[Block]:
    return look_up("block type", name, BUILT_IN_BLOCKS, "sdgq.blocks")
