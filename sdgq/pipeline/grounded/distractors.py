"""Wrong answers for a multiple-choice set."""

import json
from collections.abc import Iterable
from typing import ClassVar

from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.llm import Generation, ask_for_text
from sdgq.pipeline.job import Job, Reject
from sdgq.pipeline.prompt import Prompt
from sdgq.pipeline.schemas import as_json
from sdgq.records import Columns, estimate_tokens
from sdgq.row_types.chat import pair_of
from sdgq.teachers.protocol import Constraint
from sdgq.text.words import words


class DistractorBlock(Block):
    """Adds three wrong answers for the multiple-choice set. A row that gets none is still a row."""

    is_random: ClassVar[bool] = False

    prompt: Prompt

    def writes(self) -> Iterable[str]:
        return ("distractors",)

    def adds(self) -> Iterable[str]:
        return ()

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        schema = {"type": "array", "items": {"type": "string", "minLength": 1}, "minItems": 3, "maxItems": 3}

        async def add(row: Columns) -> list[Columns]:
            question, answer = pair_of(row)
            settings = Generation(max_tokens=60 + 5 * estimate_tokens(answer), temperature=0.7)
            messages = self.prompt.render({"question": question, "response": answer})
            try:
                text = await ask_for_text(job, settings, messages, Constraint(kind="json", source=json.dumps(schema)))
                wrong = [choice.strip() for choice in as_json(text, schema)]
            except Reject:
                wrong = []
            # An option that the source states would be right too.
            source = " ".join(words(f"{answer} {job.chunk.text}"))
            usable = {key: choice for choice in wrong if (key := " ".join(words(choice))) not in source}
            if len(usable) < 3:
                job.notes.append("Some rows have no multiple-choice question: the model gave no three wrong answers.")
                return [row]
            return [row | {"distractors": wrong}]

        return await job.each(rows, add)
