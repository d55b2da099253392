"""Evidence first: code picks a span, and the model writes a question and an answer for it."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from pydantic import Field

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.llm import Generation
from sdgq.pipeline.job import RANK, ROUND, VARIANT, Job, Reject
from sdgq.pipeline.prompt import Prompt
from sdgq.pipeline.quoting import asking, strict
from sdgq.records import Columns, estimate_tokens
from sdgq.teachers.protocol import Constraint, Message
from sdgq.text import rules
from sdgq.text.language import language
from sdgq.text.spans import find_spans
from sdgq.text.words import words

TRUSTED = "trusted"
"""The column that says whether the model may use its own words. It is true unless a `TrialBlock` says not."""
_SPAN_COLUMNS = ("evidence", "evidence_start", "evidence_end", "statement", "lead", "passage", "shape", "language")
_TEMPERATURE = 0.7
_BOLD_TEMPERATURE = 1.1
_THINKING_TOKENS = 2048


def case_of(row: Columns, job: Job) -> rules.Case:
    return rules.Case(
        evidence=row["statement"],
        question=row.get("question", ""),
        answer=row.get("response", ""),
        lead=row["lead"],
        topic=row.get("title", ""),
        must_name=job.unit.must_name,
        shape=row["shape"],
        seeds=tuple(seed["question"] for seed in row.get("seeds", ())),
        known_language=language(row["language"]),
    )


class SpanBlock(Block):
    """A row for each span of the chunk that the job is to cover."""

    def reads(self) -> Iterable[str]:
        return ("document", "title")

    def writes(self) -> Iterable[str]:
        return _SPAN_COLUMNS

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        text, made = job.unit.text, []
        spans = find_spans(text, job.unit.headings)
        for attempt in job.attempts:
            span = spans.found[attempt.part]
            passage = f"{span.lead}\n{span.statement}".strip()
            values = (text[span.start : span.end], span.start, span.end, span.statement, span.lead, passage, span.shape)
            columns = dict(zip(_SPAN_COLUMNS, (*values, spans.language.name), strict=True))
            made.append(rows[0] | columns | {RANK: attempt.rank, ROUND: attempt.round})
        return made


class QuestionBlock(Block):
    """Asks until a question passes the rules, once for each of `--questions-per-span`. Each miss is a rejection."""

    prompt: Prompt
    plain_prompt: Prompt
    """For a model that is not trusted."""
    tries: int = Field(2, ge=1)
    plain_tries: int = Field(4, ge=1)

    def reads(self) -> Iterable[str]:
        return {*_SPAN_COLUMNS, *self.prompt.variables(), *self.plain_prompt.variables()} - {"kind", "earlier"}

    def writes(self) -> Iterable[str]:
        return ("question",)

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt, self.plain_prompt)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        able = await job.each(rows, partial(_if_askable, job=job))
        asked = await job.each(able, partial(self._ask, job=job, last_resort=False))
        # Late tries seldom pass, so they are spent only on a chunk that would have no row.
        return asked or await job.each(able, partial(self._ask, job=job, last_resort=True))

    async def _ask(self, row: Columns, job: Job, last_resort: bool) -> list[Columns]:
        kept: list[Columns] = []
        for attempt in self._attempts(row, job, last_resort):
            candidate = row | {VARIANT: len(kept)}
            try:
                candidate["question"] = await self._write(candidate, kept, attempt, job)
                kept.append(_checked(candidate, kept, job))
            except Reject as rejection:
                job.reject(candidate, rejection.reason, rejection.detail)
            if len(kept) == job.questions_per_span:
                break
        return kept

    def _attempts(self, row: Columns, job: Job, last_resort: bool) -> range:
        if row.get(TRUSTED, True):
            return range(0 if last_resort else self.tries * job.questions_per_span)
        ways = len(asking.plain_ways(case_of(row, job)))
        usual = min(self.plain_tries, ways) * job.questions_per_span
        return range(usual, 3 * usual) if last_resort else range(usual)

    async def _write(self, row: Columns, kept: list[Columns], attempt: int, job: Job) -> str:
        case, round = case_of(row, job), row[ROUND]
        if row.get(TRUSTED, True):
            kinds = asking.kinds(case)
            extra = {"kind": kinds[(round + attempt) % len(kinds)], "earlier": [each["question"] for each in kept]}
            messages, pattern, temperature = self.prompt.render(row | extra), asking.ANY_QUESTION, _TEMPERATURE
        else:
            ways = asking.plain_ways(case)
            shown, pattern = ways[attempt % len(ways)]
            messages = self.plain_prompt.render(row | {"statement": shown})
            # A weak model's likeliest question is its best. Once that has failed, only a different one can help.
            temperature = 0 if round == 0 and attempt < len(ways) else _BOLD_TEMPERATURE
        settings = Generation(max_tokens=80, temperature=temperature, min_p=0.05)
        text = await _reply(job, settings, messages, Constraint(kind="regex", source=pattern), round, attempt)
        # An endpoint may ignore the constraint, and add a label, quotes or an answer.
        found = re.search(r"[^\n]*?(?:[?？؟]|か。)", text)
        if found is None:
            raise Reject(parsing.UNREADABLE, text)
        return re.sub(r"^[\s*\"“#>-]*(?:(?:Question|Q)\b\W*)?", "", found[0])


async def _if_askable(row: Columns, job: Job) -> list[Columns]:
    if not (row.get(TRUSTED, True) or asking.plain_ways(case_of(row, job))):
        raise Reject("no plain question fits the span")
    return [row]


def _checked(row: Columns, kept: list[Columns], job: Job) -> Columns:
    case = case_of(row, job)
    if not row.get(TRUSTED, True):
        case = replace(case, question=strict.mended(case))
        if fault := rules.first_fault(case, strict.ANSWERED):
            raise Reject(*fault)
        # A weak model cannot work the subject in, so the heading that names it goes in front.
        heading = job.unit.headings[-2 if case.must_name else 0] if job.unit.headings else ""
        if heading and not case.stems(case.question) & case.stems(" ".join(case.must_name) or heading.split("(")[0]):
            case = replace(case, question=f"{heading}: {case.question}")
    if fault := rules.first_fault(case, rules.QUESTION):
        raise Reject(*fault)
    if any(words(case.question) == words(earlier["question"]) for earlier in kept):
        raise Reject("a repeat of an earlier question")
    return row | {"question": case.question}


class AnswerBlock(Block):
    """A trusted model words the answer. Otherwise, and for steps and commands, the answer quotes the evidence."""

    prompt: Prompt

    def reads(self) -> Iterable[str]:
        return {*_SPAN_COLUMNS, "question", *self.prompt.variables()}

    def writes(self) -> Iterable[str]:
        return ("response",)

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        async def answer(row: Columns) -> list[Columns]:
            if row.get(TRUSTED, True) and row["shape"] not in ("procedure", "code"):
                settings = Generation(max_tokens=100 + 2 * estimate_tokens(row["passage"]))
                text = re.sub(r"^\W*Answer\W*:\W*", "", await _reply(job, settings, self.prompt.render(row), None))
            else:
                text = row["passage" if row["shape"] == "row" else "statement"]  # A caption may hold the units.
            answered = row | {"response": text}
            if fault := rules.first_fault(case_of(answered, job), rules.ANSWER):
                job.reject(answered, *fault)
                return []
            return [answered]

        return await job.each(rows, answer)


class DistractorBlock(Block):
    """Adds three wrong answers for the multiple-choice set. A row that gets none is still a row."""

    prompt: Prompt

    def writes(self) -> Iterable[str]:
        return ("distractors",)

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        schema = {"type": "array", "items": {"type": "string", "minLength": 1}, "minItems": 3, "maxItems": 3}

        async def add(row: Columns) -> list[Columns]:
            question, answer = parsing.pair_of(row)
            settings = Generation(max_tokens=60 + 5 * estimate_tokens(answer), temperature=_TEMPERATURE)
            messages = self.prompt.render({"question": question, "response": answer})
            try:
                text = await _reply(job, settings, messages, Constraint(kind="json", source=json.dumps(schema)))
                wrong = [choice.strip() for choice in parsing.as_json(text, schema)]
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


async def _reply(
    job: Job, settings: Generation, messages: tuple[Message, ...], constraint: Constraint | None, *sample: object
) -> str:
    reply = await job.ask(settings.request(messages, constraint=constraint), *sample)
    if reply.finish_reason == "length" and not parsing.without_thinking(reply.text):
        # An endpoint's model has spent the limit on thinking.
        roomy = settings.model_copy(update={"max_tokens": settings.max_tokens + _THINKING_TOKENS})
        reply = await job.ask(roomy.request(messages, constraint=constraint), *sample)
    return parsing.finished_text(reply)
