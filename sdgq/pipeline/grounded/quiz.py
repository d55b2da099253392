"""Asking about every fact of a span, in turns: part by part, then as a whole, then in other words."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import ClassVar

from pydantic import Field

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.llm import Generation, literal
from sdgq.pipeline.grounded.case import warn_if_too_small
from sdgq.pipeline.grounded.joins import joined, next_span
from sdgq.pipeline.grounded.paraphrases import paraphrase
from sdgq.pipeline.grounded.sheet import Marked, Sheet
from sdgq.pipeline.grounded.trials import threshold_of
from sdgq.pipeline.job import PASS, ROUND, Job, Reject, together
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns, estimate_tokens
from sdgq.teachers.protocol import Constraint
from sdgq.teachers.reasoning import without_thinking
from sdgq.text import rules
from sdgq.text.spans import SPAN_COLUMNS

_WHOLE = "all of it"
"""The short answer to a question on a list, a procedure or code."""
_PAIR = re.compile(r"(?:Part\W*:\W*(.*)\s+)?\W*Q\w*\W*:[\s*\"]*(.+?)[\s*\"]*\n\W*A\w*\W*?:[ *]*(.+)")
_CYCLE = 3
"""The kinds of turn. After the first cycle they are sampled, so that they bring something new."""
_OPEN_TURN, _PARAPHRASE_TURN = 1, 2
_TOKENS_A_PAIR = 50
_THINKING_TOKENS = 2048


class QuizBlock(Block):
    rows_from_each: ClassVar[int] = 2

    prompt: Prompt
    open_prompt: Prompt
    paraphrase_prompt: Prompt
    judge_prompt: Prompt | None = None
    """A model that fails its trial must keep near the source's words."""
    join_prompt: Prompt | None = None
    """For a model that passes it, once a span's own facts have had their turns."""
    turns: int = Field(_CYCLE, ge=1)

    def reads(self) -> Iterable[str]:
        own = {"parts", "retry", "turn", "able"}
        return {*SPAN_COLUMNS, *self.prompt.variables(), *self.open_prompt.variables()} - own

    def writes(self) -> Iterable[str]:
        return ("question", "response", "short_answer")

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt, self.open_prompt)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        warn_if_too_small(job)
        is_able = not self.judge_prompt or await threshold_of(self.judge_prompt, job) is not None
        return await job.each(rows, partial(self._quiz, job=job, is_able=is_able))

    async def _quiz(self, row: Columns, job: Job, is_able: bool) -> list[Columns]:
        """Under a row target, a span gets its later turns only once every other has had its first."""
        sheet, kept = Sheet(row, job, is_able), []
        turns = job.questions_per_span + (0 if job.has_target else self.turns - 1)
        # The turns of earlier rounds come from the reply cache, and tell this one what was asked.
        for turn in range((row[ROUND] + 1) * turns):
            for candidate, fault in await self._turn(sheet, turn, job):
                if turn < row[ROUND] * turns:
                    continue
                if fault:
                    job.reject(candidate, *fault)
                else:
                    kept.append(candidate)
        return kept

    async def _turn(self, sheet: Sheet, turn: int, job: Job) -> list[Marked]:
        if turn % _CYCLE != _PARAPHRASE_TURN:
            return await self._new_questions(sheet, turn, job)
        # A fact that has no question to put in other words gets another try.
        retried = await self._new_questions(sheet, turn, job, missed) if (missed := sheet.missed()) else []
        originals = sheet.take_originals()
        worded = await together(paraphrase(self.paraphrase_prompt, row, job) for row in originals)
        marked = retried + [sheet.mark_paraphrase(*pair) for pair in zip(originals, worded, strict=True)]
        return marked or await self._new_questions(sheet, turn, job)

    async def _new_questions(self, sheet: Sheet, turn: int, job: Job, only: Sequence[Columns] = ()) -> list[Marked]:
        try:
            may_join = turn == _CYCLE and job.has_target and sheet.is_able
            if may_join and self.join_prompt and (second := next_span(sheet.row, job)):
                return [(await joined(self.join_prompt, sheet.row, second, job), None)]
            pairs = await self._ask(sheet, turn, job, only)
        except Reject as rejection:
            sheet.faults = dict.fromkeys(range(len(sheet.facts)), rejection.reason)
            return [(sheet.row, rules.Fault(rejection.reason, rejection.detail, rejection.code))]
        return [sheet.mark(*pair) for pair in pairs]

    async def _ask(self, sheet: Sheet, turn: int, job: Job, only: Sequence[Columns]) -> list[tuple[str, str, str]]:
        is_open, parts = turn % _CYCLE == _OPEN_TURN, only or sheet.parts()
        prompt = self.open_prompt if is_open else self.prompt
        messages = prompt.render(sheet.row | {"parts": parts, "retry": bool(only), "turn": turn, "able": sheet.is_able})
        sampling = {} if (is_open and turn < _CYCLE) or not turn else {"temperature": 0.7, "min_p": 0.1}
        room = sum(_TOKENS_A_PAIR + 3 * estimate_tokens(fact.text) for fact in sheet.facts)
        for max_tokens in (room, room + _THINKING_TOKENS):  # A model may think, whatever it is told.
            settings = Generation.model_validate({"max_tokens": max_tokens, **sampling})
            request = settings.request(messages, constraint=_shape([part["text"] for part in parts], sheet, is_open))
            reply = await job.ask(request, sheet.row.get(PASS), turn)
            if (text := without_thinking(reply.text)) or reply.finish_reason != "length":
                break
        # The last line of a reply that was cut off is not to be trusted, but those before it are.
        if pairs := _PAIR.findall(text if reply.finish_reason == "stop" else text.rpartition("\n")[0]):
            return pairs
        raise parsing.Unreadable(parsing.finished_text(reply))


def _shape(parts: list[str], sheet: Sheet, is_open: bool) -> Constraint:
    """Left free, a model stops after three questions. Made to go on with no part to follow, it repeats itself."""
    pair = r"Q: [^\n?？؟]{3,250}[?？؟]\nA: " + (_WHOLE if sheet.is_whole else r"[^\n]{1,120}")
    if is_open:
        count = len(parts)
        return Constraint(kind="regex", source=rf"{pair}(\n{pair}){{{min(count, 3) - 1},{count - 1}}}")
    return Constraint(kind="regex", source=r"\n".join(rf"Part: {literal(part)}\n{pair}" for part in parts))
