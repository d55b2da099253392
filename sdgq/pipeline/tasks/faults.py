"""A faulty answer for preference training: the right one, with one thing changed, so that nothing else differs."""

import random
import re
from collections.abc import Iterable
from functools import partial

from pydantic import Field

from sdgq.hashing import seed_from
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.grounded.candidates import qa_context
from sdgq.pipeline.grounded.judges import verdicts
from sdgq.pipeline.job import SCORES, Job, Reject
from sdgq.pipeline.prompt import Prompt, built_in_prompt
from sdgq.pipeline.tasks.lines import ask_for_line, require
from sdgq.records import Columns
from sdgq.text.rules import QAContext
from sdgq.text.words import names, numbers

_NUMBER = re.compile(r"(?<![\d.,])\d+(?:[.,]\d+)*")
_MOST_WORDS, _TRIES = 8, 3
_LENGTH_SLACK = 0.12
"""The share of its length by which a faulty answer may differ."""


class FaultBlock(Block):
    prompt: Prompt
    judge_prompt: Prompt = Field(default_factory=lambda: built_in_prompt("judge"))

    def reads(self) -> Iterable[str]:
        return {"question", "response", "short_answer", *self.prompt.variables()} - {"phrase"}

    def writes(self) -> Iterable[str]:
        return ("rejected", "fault", "right", "wrong")

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        return await job.each(rows, partial(self._spoil, job=job))

    async def _spoil(self, row: Columns, job: Job) -> list[Columns]:
        qa, short = qa_context(row, job), row["short_answer"] or ""
        # What was asked for is changed, or else a reader could not tell from the question which answer is better.
        asked = numbers(short or qa.answer, qa.language, spelled=False) - numbers(qa.question, qa.language)
        values = [found[0] for found in _NUMBER.finditer(qa.answer) if numbers(found[0], qa.language) & asked]
        if values and (short or qa.shape != "prose"):
            rng = random.Random(seed_from(job.seed, qa.question))
            right = rng.choice([one for one in values if not re.search(rf"(?m)^\s*{one}[.)] ", qa.answer)] or [""])
            require(right, "the answer has nothing to change")
            return [_with_fault(row, "wrong number", right, _other_number(right, qa, rng))]
        phrase = re.search(rf"(?i)(?<!\w){re.escape(short)}(?!\w)", qa.answer) if short else None
        require(phrase and len(short.split()) <= _MOST_WORDS, "the answer has nothing to change")
        assert phrase
        for attempt in range(_TRIES):
            try:
                return [await self._with_other_phrase(row, phrase[0], attempt, job)]
            except Reject as rejection:
                failure = rejection
        raise failure

    async def _with_other_phrase(self, row: Columns, right: str, attempt: int, job: Job) -> Columns:
        qa = qa_context(row, job)
        messages = self.prompt.render(row | {"phrase": right})
        wrong = (await ask_for_line(job, messages, rf"[^\n]{{1,{2 * len(right) + 10}}}", attempt)).rstrip(".")
        # A sentence's first word has a capital anyway.
        is_name = bool(names(right if qa.answer.startswith(right) else f"a {right}", qa.language))
        wrong = wrong if is_name else (str.upper if right[0].isupper() else str.lower)(wrong[:1]) + wrong[1:]
        new, lost = qa.stems(wrong) - qa.stems(qa.source), qa.stems(right) - qa.stems(wrong)
        require(new and lost - qa.stems(qa.question), "the faulty answer may be right", wrong)
        spoiled = _with_fault(row, "wrong name" if is_name else "wrong detail", right, wrong)
        is_alike = abs(len(spoiled["rejected"]) - len(qa.answer)) <= max(4, _LENGTH_SLACK * len(qa.answer))
        require(is_alike, "the faulty answer has another length", wrong)
        shown = {
            "title": qa.topic,
            "evidence": qa.support,
            "question": qa.question,
            "answer": spoiled["rejected"],
        }
        [score] = await verdicts(self.judge_prompt, [shown], job)
        if isinstance(score, Reject):
            raise score
        # Judges lean to yes or to no, so it need only think less of this answer than of the right one.
        require(round(score, 3) < row.get(SCORES, {}).get("supported", 1), "the faulty answer may be right", wrong)
        return spoiled


def _with_fault(row: Columns, fault: str, right: str, wrong: str) -> Columns:
    """Every mention is changed, since an answer that contradicts itself would stand out."""

    def in_its_case(found: re.Match[str]) -> str:
        """A direct answer begins with a capital, which the same words lack in the sentence after it."""
        is_other = found[0][0].isupper() != right[0].isupper()
        return (str.upper if found[0][0].isupper() else str.lower)(wrong[:1]) + wrong[1:] if is_other else wrong

    edge = r"\d" if fault == "wrong number" else r"\w"
    pattern = rf"(?<!{edge})(?<!\d[.,]){re.escape(right)}(?!{edge}|[.,]\d)"
    return row | {
        "rejected": re.sub(pattern, in_its_case, row["response"], flags=re.IGNORECASE),
        "fault": fault,
        "right": right,
        "wrong": wrong,
    }


def _other_number(right: str, qa: QAContext, rng: random.Random) -> str:
    """As long and as round as the right one, and not in the evidence. A year stays in its century."""
    digits = [n for n, character in enumerate(right) if character in "123456789"] or [len(right) - 1]
    is_year = re.fullmatch(r"(1\d|20)\d\d", right)
    places = (2, 3) if is_year else digits[:2]
    options = [f"{right[:n]}{digit}{right[n + 1 :]}" for n in places for digit in "123456789"]
    options = [one for one in options if not numbers(one, qa.language) & numbers(qa.source, qa.language)]
    require(options, "the answer has nothing to change")
    # Near values are the believable ones: a day stays within its month, and a share under a hundred.
    return rng.choice(sorted(options, key=lambda one: abs(_digits(one) - _digits(right)))[:8])


def _digits(number: str) -> int:
    return int(re.sub(r"\D", "", number))
