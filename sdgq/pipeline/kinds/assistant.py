"""Conversations of a support assistant: people ask in their own way, and the answer rests on a span."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from pydantic import Field

from sdgq.hashing import fraction
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.llm import Generation, ask_for_text
from sdgq.pipeline.grounded.case import case_of, warn_if_too_small
from sdgq.pipeline.grounded.questions import kinds_of
from sdgq.pipeline.grounded.trials import odds, threshold_of
from sdgq.pipeline.job import RANK, ROUND, VARIANT, Job, Reject, pass_of
from sdgq.pipeline.kinds.lines import ask_for_line
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns, estimate_tokens
from sdgq.samples.chat import FOLLOW_UPS
from sdgq.text import rules
from sdgq.text.spans import SPAN_COLUMNS
from sdgq.text.words import names, numbers

_ASKED_ELSEWHERE = ("style", "earlier", "brief", "question", "response")
_QUOTED = ("procedure", "code")
_ANSWER_RULES = (
    rules.is_complete,
    rules.in_source_language,
    rules.answers_without_pointing,
    rules.keeps_numbers,
    rules.keeps_names,
    rules.keeps_units,
    rules.keeps_hedges,
    rules.keeps_every_step,
    rules.stays_near_the_source,
)
_OPENING = r"[^\n\d.!?:,。！]{2,40}[.!。！]"
_OPENINGS = 8


class AssistantBlock(Block):
    """Passes on the rows of every case but `case` as they are."""

    case: str = "answer"
    prompt: Prompt
    answer_prompt: Prompt
    opening_prompt: Prompt
    """For a model that fails the trials: it writes a few words in the brief's tone, and the evidence follows."""
    supported_prompt: Prompt
    answered_prompt: Prompt
    styles: tuple[str, ...] = Field(min_length=1)
    how_to_styles: tuple[str, ...] = Field(min_length=1)
    """For steps and commands. Any other fact cannot tell how to do something."""
    follow_ups: float = Field(0.4, ge=0, le=1)
    """The share of the conversations that go on to the next span."""

    def reads(self) -> Iterable[str]:
        return {*SPAN_COLUMNS, "case", *(n for p in self.prompts() for n in p.variables())} - {*_ASKED_ELSEWHERE}

    def writes(self) -> Iterable[str]:
        return ("question", "response", "case")

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt, self.answer_prompt, self.opening_prompt)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        warn_if_too_small(job)
        return await job.each(rows, partial(self._converse, job=job))

    async def _converse(self, row: Columns, job: Job) -> list[Columns]:
        if row["case"] != self.case:
            return [row]
        styles = self.how_to_styles if row["shape"] in _QUOTED else self.styles
        style = styles[(int(len(styles) * fraction(job.seed, row["evidence"])) + row[ROUND]) % len(styles)]
        first, fault = await self._exchange(row | {"style": style, "earlier": [], VARIANT: row[ROUND]}, job)
        if fault:
            job.reject(first, *fault)
            return []
        following = next((span for span in job.unit.spans if span.start >= row["evidence_end"]), None)
        if following is None or fraction(job.seed, "follow-up", row[RANK]) >= self.follow_ups:
            return [first]
        columns = {"statement": following.statement, "lead": following.lead, "passage": following.passage}
        try:
            second, fault = await self._exchange(first | columns | {"shape": following.shape, "earlier": [first]}, job)
        except Reject:
            return [first]
        pair = {"question": second["question"], "answer": second.get("response")}
        return [first if fault else first | {FOLLOW_UPS: [pair], "evidence_end": following.end}]

    async def _exchange(self, row: Columns, job: Job) -> tuple[Columns, rules.Fault | None]:
        row = row | {"brief": job.brief, "response": ""}
        row["question"] = await ask_for_line(job, self.prompt.render(row), r"[^\n?？؟]{10,260}[?？؟]", pass_of(row))
        judge = await threshold_of(self.answered_prompt, job)
        fault = rules.first_fault(case_of(row, job), (rules.in_source_language, _is_a_customers))
        row["response"] = _quote(row)
        if not fault and judge is None:
            fault = _is_about_the_evidence(case_of(row, job), is_first=not row["earlier"])
        elif not fault and judge is not None and await odds(self.answered_prompt, row, job) < judge:
            fault = rules.Fault("the evidence does not answer the question")
        return (row, fault) if fault else (row | {"response": await self._answer(row, job)}, None)

    async def _answer(self, row: Columns, job: Job) -> str:
        """The model's own words where they can be checked and pass. Else the source's."""
        judge = await threshold_of(self.supported_prompt, job)
        if judge is None:
            job.notes.append(f"{job.teacher.identity.name} cannot check its own answers, so they quote the documents.")
        elif row["shape"] not in _QUOTED:
            settings = Generation(max_tokens=160 + 2 * estimate_tokens(row["passage"]))
            worded = row | {"response": await ask_for_text(job, settings, self.answer_prompt.render(row), None)}
            case = case_of(worded, job)
            # It may repeat what the customer said, and name what the brief does.
            case = replace(case, lead=f"{case.lead}\n{case.question}", topic=f"{case.topic}\n{job.brief}")
            if not rules.first_fault(case, _ANSWER_RULES) and await odds(self.supported_prompt, worded, job) >= judge:
                return str(worded["response"])
        gap = "\n\n" if "\n" in row["response"] else " "
        return f"{await self._opening(row, job)}{gap}{row['response']}".strip()

    async def _opening(self, row: Columns, job: Job) -> str:
        """It is written without the question, or it would begin to answer, and nothing could check that."""
        language = case_of(row, job).language
        # "Of course!" would be taken for a yes.
        if row["earlier"] or any(map(language.asks_whether.match, re.split(r"[.,;:!–-] ", row["question"]))):
            return ""
        number = int(_OPENINGS * fraction(job.seed, row["question"]))
        try:
            text = await ask_for_line(job, self.opening_prompt.render(row), _OPENING, number)
        except Reject:
            return ""
        return "" if names(text, language) else text


def _quote(row: Columns) -> str:
    """With the sentence or the caption that it leans on."""
    return str(row["passage"] if row["shape"] != "prose" else f"{row['lead']} {row['statement']}").strip()


def _is_a_customers(case: rules.Case) -> rules.Fault | None:
    """People may ramble, and bring names and numbers of their own. But they have not seen the passage."""
    pointer = case.language.source.search(case.question)
    if pointer and pointer[0].lower() not in case.source.lower():
        return rules.Fault("the question needs the source to be understood", pointer[0])
    return rules.is_one_question(replace(case, question=re.sub("[?？؟]", ".", case.question)))


def _is_about_the_evidence(case: rules.Case, is_first: bool) -> rules.Fault | None:
    """Stands in for a judge. Only what is asked counts, not the story before it."""
    title, _, section = case.topic.partition(" > ")
    stated = case.stems(f"{case.lead} {case.evidence}") - case.stems(title)
    asked, named = case.stems(case.question) - case.stems(title), stated | case.stems(section)
    last = re.split(r"[.!。！]\s", case.question)[-1]
    wanted = case.stems(last) - case.stems(title) - case.stems(" ".join(case.language.asking))
    # One word is enough to ask for steps, or to follow up.
    least = 2 if is_first and case.shape not in _QUOTED else 1
    is_near = asked & stated and len(asked & named) >= least and len(wanted - named) <= max(1, len(wanted) / 2)
    if not is_near or (case.language.asks_reason.search(last) and "why" not in kinds_of(case)):
        return rules.Fault("the evidence does not answer the question")
    if not stated - asked:
        return rules.Fault("the answer only repeats the question")
    unknown = numbers(case.question, case.language, spelled=False) - numbers(case.source, case.language)
    return rules.lacking("the question has a number that the source lacks", unknown)
