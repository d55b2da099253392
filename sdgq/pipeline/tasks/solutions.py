"""Worked solutions, kept where their final answer is the reference's, or else that of most of them."""

from collections.abc import Iterable
from functools import partial
from typing import ClassVar

from sdgq import extras
from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.llm import Generation, ModelBlock, ask_with_room
from sdgq.pipeline.job import SCORES, VARIANT, Job, Reject, gather, pass_of
from sdgq.pipeline.prompt import Prompt
from sdgq.pipeline.tasks.lines import require
from sdgq.records import Columns
from sdgq.text.final_answers import are_the_same, final_answer
from sdgq.text.words import words

_FEWEST_WORDS = 6


class SolveBlock(ModelBlock):
    """Reads `problem`, and `reference` where a row has one."""

    rows_from_each: ClassVar[int] = 2

    prompt: Prompt
    gen_kwargs: Generation = Generation(n=4, temperature=0.7, max_tokens=1024)

    def model_post_init(self, context: object) -> None:
        extras.require("reasoning")

    def reads(self) -> Iterable[str]:
        return {"problem", *self.prompt.variables()}

    def writes(self) -> Iterable[str]:
        return ("question", "response", "short_answer", "checked_by")

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        if "reference" not in rows[0]:
            job.notes.append("The table has no column `answer` or `reference`, so the majority decides what is right.")
        return await job.each(rows, partial(self._solve, job=job))

    async def _solve(self, row: Columns, job: Job) -> list[Columns]:
        problem, given = (str("" if row.get(name) is None else row[name]).strip() for name in ("problem", "reference"))
        require(problem, "the problem is empty")
        row = row | {"question": problem, "checked_by": "reference" if given else "majority"}
        sampled = await gather(self._sample(row, n, job) for n in range(self.gen_kwargs.samples))
        solved = [one for one in sampled if one]
        answers = [one["short_answer"] for one in solved]
        right = final_answer(given) or given or _majority(answers, len(sampled))
        agree = [bool(right) and are_the_same(right, answer) for answer in answers]
        for one in (one for one, is_right in zip(solved, agree, strict=True) if not is_right):
            reason = f"the final answer is not the {row['checked_by']}'s" if right else "no final answer has a majority"
            job.reject(one, reason, f"{one['short_answer']}, not {right}" if right else "; ".join(answers))
        scores = {SCORES: row.get(SCORES, {}) | {"agreement": round(sum(agree) / len(sampled), 3)}}
        return [one | scores for one, is_right in zip(solved, agree, strict=True) if is_right]

    async def _sample(self, row: Columns, number: int, job: Job) -> Columns | None:
        row = row | {VARIANT: number}
        try:
            reply = await ask_with_room(job, self.gen_kwargs.request(self.prompt.render(row)), pass_of(row), number)
            row["response"] = parsing.finished_text(reply)
            row["short_answer"] = final_answer(row["response"])
            require(row["short_answer"], "the solution gives no final answer")
            if thoughts := parsing.thoughts_of(reply):
                row["response"] = _with_working(row["response"], thoughts)
            require(
                len(words(row["response"])) - len(words(row["short_answer"])) >= _FEWEST_WORDS, "no working is shown"
            )
        except Reject as rejection:
            job.reject(row, rejection.reason, rejection.detail, rejection.code)
            return None
        return row


def _with_working(response: str, thoughts: str) -> str:
    """A model that has worked a problem out in its thoughts may reply with the result alone."""
    working = " ".join(line for line in response.splitlines() if not final_answer(line))
    return response if len(words(working)) >= _FEWEST_WORDS else f"{thoughts}\n\n{response}"


def _majority(answers: list[str], samples: int) -> str:
    """More than half of all the samples, and never one alone. "18" agrees with any unit, so the strictest wins."""
    votes = {answer: sum(are_the_same(answer, other) for other in answers) for answer in answers}
    winners = [answer for answer, count in votes.items() if count > max(samples / 2, 1)]
    return min(winners, key=votes.__getitem__, default="")
