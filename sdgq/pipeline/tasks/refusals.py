"""Questions that sound as if the documents would answer them, and polite replies that they do not."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from pydantic import Field

from sdgq.hashing import fraction
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.grounded.candidates import qa_context
from sdgq.pipeline.grounded.judges import ACCEPTS_FROM, chance_of_yes
from sdgq.pipeline.job import ROUND, Job, pass_of
from sdgq.pipeline.prompt import Prompt
from sdgq.pipeline.tasks.lines import ask_for_line, declines
from sdgq.records import Columns
from sdgq.text import answer_rules, rules
from sdgq.text.language import language
from sdgq.text.words import names, numbers

_SEARCHED = 4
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
    brief_topics: tuple[str, ...] = ()
    """More of them, which make sense only where a brief says who asks."""

    def reads(self) -> Iterable[str]:
        own = {"brief", "topic", "question", "written_in"}
        return {"case", "language", "evidence", *self.prompt.variables(), *self.reply_prompt.variables()} - own

    def writes(self) -> Iterable[str]:
        return ("question", "response", "case")

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt, self.reply_prompt)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        return await job.each(rows, partial(self._refuse, job=job))

    async def _refuse(self, row: Columns, job: Job) -> list[Columns]:
        if row["case"] != self.case:
            return [row]
        # Its span tells it from the others. Its place in the run would change with an edit to any document.
        span = row["evidence"]
        topics = self.topics + self.brief_topics * bool(job.brief)
        topic = topics[(int(len(topics) * fraction(job.seed, span)) + row[ROUND]) % len(topics)]
        row = {name: value for name, value in row.items() if name not in _NO_EVIDENCE}
        row |= {"brief": job.brief, "topic": topic, "evidence": "", "written_in": job.style.language or row["language"]}
        row["question"] = await ask_for_line(
            job, self.prompt.render(row), r"[^\n?？؟]{10,200}[?？؟]", pass_of(row), span
        )
        violation = await self._answer_in_corpus(row, job) or await self._reply(row, job)
        if violation:
            job.reject(row, *violation)
        return [] if violation else [row]

    async def _reply(self, row: Columns, job: Job) -> rules.Violation | None:
        row["response"] = await ask_for_line(job, self.reply_prompt.render(row), r"[^\n\d]{15,300}", pass_of(row))
        qa = qa_context(row, job)
        if not declines(row["response"], language(job.style.language or row["language"])):
            return rules.Violation("the reply does not decline")
        return answer_rules.in_its_language(qa) or (None if qa.is_translated else _invents_nothing(qa, job.brief))

    async def _answer_in_corpus(self, row: Columns, job: Job) -> rules.Violation | None:
        assert job.corpus
        # A question in another language has few words to be searched by, so its own chunk may be all there is to read.
        found = job.corpus.search(row["question"], language(row["language"]), _SEARCHED)
        for chunk in [job.corpus[n] for n in found] or [job.chunk.text]:
            if await chance_of_yes(self.answered_prompt.render(row | {"passage": chunk}), job) >= ACCEPTS_FROM:
                return rules.Violation("the documents may answer it", chunk)
        return None


def _invents_nothing(qa: rules.QAContext, brief: str) -> rules.Violation | None:
    known = f"{qa.question}\n{qa.topic}\n{brief}"
    invented = names(qa.answer, qa.language) - qa.stems(known)
    invented |= numbers(qa.answer, qa.language) - numbers(known, qa.language)
    return rules.lacking("the refusal makes something up", invented)
