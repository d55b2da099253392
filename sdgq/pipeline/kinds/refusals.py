"""Questions that sound as if the documents would answer them, and polite replies that they do not."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from pydantic import Field

from sdgq.hashing import fraction
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.grounded.case import case_of
from sdgq.pipeline.grounded.trials import odds, threshold_of
from sdgq.pipeline.job import RANK, Job, pass_of
from sdgq.pipeline.kinds.lines import ask_for_line, declining_part
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns
from sdgq.text import rules
from sdgq.text.search import Corpus
from sdgq.text.sentences import sentences
from sdgq.text.words import names, numbers

_SEARCHED = 4
_ANSWERED = "the documents may answer it"
_NO_EVIDENCE = ("evidence_start", "evidence_end")


class RefusalBlock(Block):
    """Passes on the rows of every case but `case` as they are."""

    searches: ClassVar[bool] = True

    case: str = "refusal"
    prompt: Prompt
    reply_prompt: Prompt
    answered_prompt: Prompt
    topics: tuple[str, ...] = Field(min_length=1)
    """One is suggested for each question, so that they do not all ask for the price."""

    def reads(self) -> Iterable[str]:
        return {"case", *self.prompt.variables(), *self.reply_prompt.variables()} - {"brief", "topic", "question"}

    def writes(self) -> Iterable[str]:
        return ("question", "response", "case")

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt, self.reply_prompt)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        return await job.each(rows, partial(self._refuse, job=job))

    async def _refuse(self, row: Columns, job: Job) -> list[Columns]:
        if row["case"] != self.case:
            return [row]
        topic = self.topics[(row[RANK] + int(len(self.topics) * fraction(job.seed))) % len(self.topics)]
        row = {name: value for name, value in row.items() if name not in _NO_EVIDENCE}
        row |= {"brief": job.brief, "topic": topic, "evidence": ""}
        row["question"] = await ask_for_line(
            job, self.prompt.render(row), r"[^\n?？؟]{10,200}[?？؟]", pass_of(row), row[RANK]
        )
        fault = await self._answer_in_corpus(row, job) or await self._reply(row, job)
        if fault:
            job.reject(row, *fault)
        return [] if fault else [row]

    async def _reply(self, row: Columns, job: Job) -> rules.Fault | None:
        row["response"] = await ask_for_line(job, self.reply_prompt.render(row), r"[^\n\d]{15,300}", pass_of(row))
        declined = declining_part(row["response"], case_of(row, job).language)
        if not declined:
            return rules.Fault("the reply does not decline")
        if await threshold_of(self.answered_prompt, job) is None:
            # A weak model declines, and then answers all the same.
            row["response"] = declined
        return _invents_nothing(case_of(row, job), job.brief)

    async def _answer_in_corpus(self, row: Columns, job: Job) -> rules.Fault | None:
        assert job.corpus
        case, judge = case_of(row, job), await threshold_of(self.answered_prompt, job)
        found = [job.corpus[n] for n in job.corpus.search(case.question, case.language, _SEARCHED)]
        if fault := _answer_by_words(case, found, job.corpus, is_strict=judge is None):
            return fault
        if judge is None:
            job.notes.append(f"{job.teacher.identity.name} cannot judge, so refusals are checked by their words alone.")
            return None
        for chunk in found:
            if await odds(self.answered_prompt, row | {"passage": chunk}, job) >= judge:
                return rules.Fault(_ANSWERED, chunk)
        return None


def _answer_by_words(case: rules.Case, chunks: list[str], corpus: Corpus, is_strict: bool) -> rules.Fault | None:
    """With no judge to follow, a question must also have words that no document has."""
    asked = case.stems(case.question) - case.stems(" ".join(case.language.asking))
    for chunk in chunks:
        headings, _, text = chunk.partition("\n\n")
        own = asked - case.stems(headings.split(" > ")[0])
        for sentence in sentences(text, case.language):
            if len(own & case.stems(f"{headings} {sentence}")) >= len(own) * (0.5 if is_strict else 0.8):
                return rules.Fault(_ANSWERED, sentence)
    return rules.Fault(_ANSWERED, "they have all its words") if is_strict and all(map(corpus.has, asked)) else None


def _invents_nothing(case: rules.Case, brief: str) -> rules.Fault | None:
    known = f"{case.question}\n{case.topic}\n{brief}"
    invented = names(case.answer, case.language) - case.stems(known)
    invented |= numbers(case.answer, case.language) - numbers(known, case.language)
    return rules.lacking("the refusal makes something up", invented)
