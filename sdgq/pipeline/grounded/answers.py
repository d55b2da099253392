"""The right answer to a question on a span, and wrong ones for a multiple-choice set."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import ClassVar

from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.llm import Generation, ask_for_text
from sdgq.pipeline.grounded.case import case_of
from sdgq.pipeline.grounded.trials import odds, passes_trials, threshold_of
from sdgq.pipeline.job import Job, Reject
from sdgq.pipeline.prompt import Prompt
from sdgq.pipeline.schemas import as_json
from sdgq.records import Columns, estimate_tokens
from sdgq.samples.chat import pair_of
from sdgq.teachers.protocol import Constraint
from sdgq.text import rules
from sdgq.text.spans import SPAN_COLUMNS
from sdgq.text.words import words

_ALWAYS_QUOTED = ("procedure", "code")
"""So that no step or command is dropped or altered."""


class AnswerBlock(Block):
    """A trusted model words the answer. Otherwise, and for steps and commands, the answer quotes the evidence."""

    is_random: ClassVar[bool] = False

    prompt: Prompt

    def reads(self) -> Iterable[str]:
        return {*SPAN_COLUMNS, "question", *self.prompt.variables()}

    def writes(self) -> Iterable[str]:
        return ("response",)

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        async def answer(row: Columns) -> list[Columns]:
            if row["shape"] not in _ALWAYS_QUOTED and await passes_trials(row, job):
                text = await _answer(self.prompt, row, job)
            else:
                text = row["passage" if row["shape"] == "row" else "statement"]  # A caption may hold the units.
            answered = row | {"response": text}
            if fault := rules.first_fault(case_of(answered, job), rules.ANSWER):
                job.reject(answered, *fault)
                return []
            return [answered]

        return await job.each(rows, answer)


class RewordBlock(Block):
    """Has a model that passes the judge's trial put each quoted answer in its own words.

    The quote stays wherever the new wording fails a rule or the judge, so no row is lost or made false here.
    """

    is_random: ClassVar[bool] = False

    prompt: Prompt
    judge_prompt: Prompt

    def reads(self) -> Iterable[str]:
        return {*SPAN_COLUMNS, "question", "response", *self.prompt.variables()}

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt, self.judge_prompt)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        threshold = await threshold_of(self.judge_prompt, job)

        async def reword(row: Columns) -> list[Columns]:
            if threshold is not None and row["shape"] not in _ALWAYS_QUOTED:
                with suppress(Reject):
                    worded = row | {"response": await _answer(self.prompt, row, job)}
                    if (
                        not rules.first_fault(case_of(worded, job), rules.ANSWER)
                        and await odds(self.judge_prompt, worded, job) >= threshold
                    ):
                        return [worded]
            return [row]

        return await job.each(rows, reword)


async def _answer(prompt: Prompt, row: Columns, job: Job) -> str:
    settings = Generation(max_tokens=100 + 2 * estimate_tokens(row["passage"]))
    return re.sub(r"^\W*Answer\W*:\W*", "", await ask_for_text(job, settings, prompt.render(row), None))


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
            source = " ".join(words(f"{answer} {job.unit.text}"))
            usable = {key: choice for choice in wrong if (key := " ".join(words(choice))) not in source}
            if len(usable) < 3:
                job.notes.append("Some rows have no multiple-choice question: the model gave no three wrong answers.")
                return [row]
            return [row | {"distractors": wrong}]

        return await job.each(rows, add)
