"""Writing the questions on a span."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from pydantic import Field

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.llm import Generation, ask_for_text
from sdgq.pipeline.grounded.trials import TRUSTED
from sdgq.pipeline.job import ROUND, VARIANT, Job, Reject, pass_of
from sdgq.pipeline.prompt import Prompt
from sdgq.pipeline.quoting import asking, strict
from sdgq.records import Columns
from sdgq.teachers.protocol import Constraint
from sdgq.text import rules
from sdgq.text.language import language
from sdgq.text.spans import SPAN_COLUMNS
from sdgq.text.words import words

_TEMPERATURE = 0.7
_BOLD_TEMPERATURE = 1.1
_ANY_QUESTION = r"[^\n?？]{3,300}[?？]"
_CUES = {
    "why": r"because|due to|owing to|in order to|so that|to (?:avoid|prevent|protect|ensure)",
    "how": r"by \w+ing|using|via|by means of",
    "comparison": "than|unlike|whereas|compared|differs?|similar",
}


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
    """Does nothing. It is how a version 1.0 pipeline says that its input is spans."""

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        return rows


class QuestionBlock(Block):
    """Asks until a question passes the rules, once for each of `--questions-per-span`. Each miss is a rejection."""

    prompt: Prompt
    plain_prompt: Prompt
    """For a model that is not trusted."""
    tries: int = Field(2, ge=1)
    plain_tries: int = Field(4, ge=1)

    def reads(self) -> Iterable[str]:
        return {*SPAN_COLUMNS, *self.prompt.variables(), *self.plain_prompt.variables()} - {"kind", "earlier"}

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
            kinds = _kinds(case)
            extra = {"kind": kinds[(round + attempt) % len(kinds)], "earlier": [each["question"] for each in kept]}
            messages, pattern, temperature = self.prompt.render(row | extra), _ANY_QUESTION, _TEMPERATURE
        else:
            ways = asking.plain_ways(case)
            shown, pattern = ways[attempt % len(ways)]
            messages = self.plain_prompt.render(row | {"statement": shown})
            # A weak model's likeliest question is its best. Once that has failed, only a different one can help.
            temperature = 0 if pass_of(row) == 0 and attempt < len(ways) else _BOLD_TEMPERATURE
        settings = Generation(max_tokens=80, temperature=temperature, min_p=0.05)
        text = await ask_for_text(
            job, settings, messages, Constraint(kind="regex", source=pattern), pass_of(row), attempt
        )
        # An endpoint may ignore the constraint, and add a label, quotes or an answer.
        found = re.search(r"[^\n]*?(?:[?？؟]|か。)", text)
        if found is None:
            raise parsing.Unreadable(text)
        return re.sub(r"^[\s*\"“#>-]*(?:(?:Question|Q)\b\W*)?", "", found[0])


def _kinds(case: rules.Case) -> list[str]:
    """A question of why or how is asked only of evidence that gives a cause or a means."""
    if case.shape != "prose":
        return [{"code": "procedure", "row": "fact"}.get(case.shape, case.shape)]
    return [*(kind for kind, cue in _CUES.items() if re.search(rf"(?i)\b(?:{cue})\b", case.evidence)), "fact"]


def quoting_fault(judge: str, row: Columns, job: Job) -> rules.Fault | None:
    """What the rules that stand in for a judge find in a row that was written by quoting."""
    return rules.first_fault(case_of(row, job), strict.FALLBACKS[judge])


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
