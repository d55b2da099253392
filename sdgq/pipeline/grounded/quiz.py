"""Asking about every fact of a span, in one request for each wording. The answers are the source's own words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar

from pydantic import Field

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.llm import Generation, literal
from sdgq.pipeline.grounded.case import case_of, warn_if_too_small
from sdgq.pipeline.grounded.joins import joined, next_span
from sdgq.pipeline.grounded.quotes import is_quoted_from, quoted_answer, subject_names
from sdgq.pipeline.grounded.trials import threshold_of
from sdgq.pipeline.job import FACT, PASS, ROUND, VARIANT, Job, Reject
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns, estimate_tokens
from sdgq.teachers.protocol import Constraint
from sdgq.text import rules
from sdgq.text.facts import Fact, find_facts, row_cells
from sdgq.text.spans import SPAN_COLUMNS
from sdgq.text.words import words

_WHOLE = "all of it"
"""The short answer to a question on a list, a procedure or code."""
_PAIR = re.compile(r"(?:Part\W*:\W*(.*)\s+)?\W*Q\w*\W*:[\s*\"]*(.+?)[\s*\"]*\n\W*A\w*\W*?:[ *]*(.+)")
_JOIN_TURN = 3
"""After each fact, another wording of it, and the reverse direction."""
_WORD = r"([^\s?？]*[^\s?？.]|[A-Z][A-Za-z.]{0,3}\.)"
"""It ends no sentence. A model that may not close its question yet would otherwise write on and on."""
_TOKENS_A_PAIR = 50
_THINKING_TOKENS = 2048


@dataclass
class _Quiz:
    """What has been asked of one span so far, by the number of its fact."""

    row: Columns
    case: rules.Case
    facts: list[Fact]
    is_able: bool
    asked: dict[int, list[str]] = field(default_factory=dict)
    faults: dict[int, str] = field(default_factory=dict)


class QuizBlock(Block):
    rows_from_each: ClassVar[int] = 2

    prompt: Prompt
    judge_prompt: Prompt | None = None
    """A model that fails its trial must keep near the source's words."""
    join_prompt: Prompt | None = None
    """For a model that passes it, once a span's own facts have had their turns."""
    wordings: int = Field(2, ge=1)

    def reads(self) -> Iterable[str]:
        return {*SPAN_COLUMNS, *self.prompt.variables()} - {"parts", "turn", "able"}

    def writes(self) -> Iterable[str]:
        return ("question", "response", "short_answer")

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        warn_if_too_small(job)
        is_able = not self.judge_prompt or await threshold_of(self.judge_prompt, job) is not None
        return await job.each(rows, partial(self._quiz, job=job, is_able=is_able))

    async def _quiz(self, row: Columns, job: Job, is_able: bool) -> list[Columns]:
        """Under a row target, a span gets its later turns only once every other has had its first."""
        case = case_of(row, job)
        if case.shape == "row":  # Its questions would fit every row of the table, but for its first cell.
            case = replace(case, must_name=(row_cells(case.evidence)[0].split(": ", 1)[-1],))
        quiz, kept = _Quiz(row, case, find_facts(case.evidence, case.shape, case.language), is_able), []
        turns = job.questions_per_span if job.has_target else max(self.wordings, job.questions_per_span)
        # The turns of earlier rounds come from the reply cache, and tell this one what was asked.
        for turn in range((row[ROUND] + 1) * turns):
            for candidate, fault in await self._turn(quiz, turn, job):
                if turn < row[ROUND] * turns:
                    continue
                if fault:
                    job.reject(candidate, *fault)
                else:
                    kept.append(candidate)
        return kept

    async def _turn(self, quiz: _Quiz, turn: int, job: Job) -> list[tuple[Columns, rules.Fault | None]]:
        try:
            if (
                turn == _JOIN_TURN
                and job.has_target
                and quiz.is_able
                and self.join_prompt
                and (second := next_span(quiz.row, job))
            ):
                return [(await joined(self.join_prompt, quiz.row, second, job), None)]
            pairs = await self._ask(quiz, turn, job)
        except Reject as rejection:
            quiz.faults = dict.fromkeys(range(len(quiz.facts)), rejection.reason)
            return [(quiz.row, rules.Fault(rejection.reason, rejection.detail))]
        quiz.faults = {}
        return [_checked(quiz, *pair) for pair in pairs]

    async def _ask(self, quiz: _Quiz, turn: int, job: Job) -> list[tuple[str, str, str]]:
        parts = [
            {"text": fact.text, "asked": quiz.asked.get(number, []), "fault": quiz.faults.get(number, "")}
            for number, fact in enumerate(quiz.facts)
        ]
        messages = self.prompt.render(quiz.row | {"parts": parts, "turn": turn, "able": quiz.is_able})
        room = sum(_TOKENS_A_PAIR + 3 * estimate_tokens(fact.text) for fact in quiz.facts)
        for max_tokens in (room, room + _THINKING_TOKENS):  # An endpoint's model may spend the first on thinking.
            settings = Generation(max_tokens=max_tokens, temperature=0.7 if turn else 0, min_p=0.1 if turn else 0)
            reply = await job.ask(settings.request(messages, constraint=_shape(quiz, job)), quiz.row.get(PASS), turn)
            if (text := parsing.without_thinking(reply.text)) or reply.finish_reason != "length":
                break
        # The last line of a reply that was cut off is not to be trusted, but those before it are.
        if pairs := _PAIR.findall(text if reply.finish_reason == "stop" else text.rpartition("\n")[0]):
            return pairs
        raise parsing.Unreadable(parsing.finished_text(reply))


def _shape(quiz: _Quiz, job: Job) -> Constraint:
    """Left free, a model stops after three questions, repeats itself, and calls its subject "the program"."""
    blocks = []
    for fact in quiz.facts:
        names = "|".join(map(literal, subject_names(quiz.case, fact, quiz.row["about"], job.unit.source)))
        question = f'({_WORD} ){{0,28}}["(]?(?i:{names})[^\\s?？.]*( {_WORD}){{0,24}}' if names else r"[^\n?？]{3,250}"
        answer = r"[^\n]{1,200}" if quiz.case.shape in ("prose", "row") else _WHOLE
        blocks.append(rf"Part: {literal(fact.text)}\nQ: {question}[?？؟]\nA: {answer}")
    return Constraint(kind="regex", source=r"\n".join(blocks))


def _checked(quiz: _Quiz, part: str, question: str, short: str) -> tuple[Columns, rules.Fault | None]:
    case, short = replace(quiz.case, question=question), short.strip(" *\r").removesuffix(".")
    number = _fact_asked(quiz, part, short)
    fact, earlier = quiz.facts[number], quiz.asked.setdefault(number, [])
    answer = quoted_answer(case, fact, short)
    is_whole = case.shape not in ("prose", "row")
    is_exact = not is_whole and is_quoted_from(short, fact.statement, case.language)
    columns = {"question": question, "response": answer, "short_answer": short if is_exact else None}
    fault = rules.first_fault(case, rules.QUESTION if quiz.is_able else (*rules.QUESTION, *rules.WITHOUT_A_JUDGE))
    # The model's own answer is never taught, but it shows whether the fact's sentence answers the question.
    own = replace(case, evidence=fact.statement, answer=short)
    fault = fault or (None if is_whole else rules.first_fault(own, rules.SHORT_ANSWER))
    if not fault and any(words(question) == words(other) for others in quiz.asked.values() for other in others):
        fault = rules.Fault("a repeat of an earlier question")
    candidate = quiz.row | columns | {FACT: number + 1, VARIANT: len(earlier)}
    if fault:
        quiz.faults[number] = fault.reason
        return candidate, rules.Fault(fault.reason, fault.detail or short)
    earlier.append(question)
    return candidate, None


def _fact_asked(quiz: _Quiz, part: str, short: str) -> int:
    """The one that has the answer. A model may stray from its part, and an endpoint picks its own parts."""

    def fit(number: int) -> tuple[int, int]:
        own = quiz.case.stems(quiz.facts[number].text)
        return len(own & quiz.case.stems(short)), -len(own ^ quiz.case.stems(part))

    return max(range(len(quiz.facts)), key=fit)
