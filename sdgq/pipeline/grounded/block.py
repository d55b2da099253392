"""The one path from a section to its rows: write, check, judge, and try once more what failed."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.grounded import checks, writing
from sdgq.pipeline.grounded.candidates import Candidate, candidate_of, qa_context
from sdgq.pipeline.grounded.repeats import mark_repeats, share_row
from sdgq.pipeline.grounded.replies import Draft
from sdgq.pipeline.grounded.targets import Target, by_text, targets_of
from sdgq.pipeline.job import VARIANT, Job, gather
from sdgq.pipeline.prompt import Prompt, built_in_prompt
from sdgq.records import Columns
from sdgq.text.rules import Violation
from sdgq.text.spans import SPAN_COLUMNS

QUOTES_BELOW = 2.5e9
"""In parameters. A smaller teacher's own answers are too often wrong for it to catch."""
_TOO_SMALL = 1e9
_RETRY_SHARE = 2 / 3
"""About half of the facts are tried again. So a fact takes one and a half tries, of which one is this share."""


class QABlock(Block):
    """Writes a question and its answer on every fact of each span."""

    rows_from_each: ClassVar[int] = 2

    prompt: Prompt
    judge_prompt: Prompt = Field(default_factory=lambda: built_in_prompt("judge"))
    answerable_prompt: Prompt = Field(default_factory=lambda: built_in_prompt("answerable"))
    tries: int = Field(2, ge=1)

    def reads(self) -> Iterable[str]:
        return {*SPAN_COLUMNS, "document", "about", *self.prompt.variables()} - writing.VARIABLES

    def writes(self) -> Iterable[str]:
        return ("question", "response", "short_answer")

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        return [candidate.row for candidate in await self.ask_in_turns(rows, job)]

    def targets(self, row: Columns, wording: int, job: Job) -> list[Target]:
        return targets_of(row, wording, job)

    def violation(self, candidate: Candidate, is_quoted: bool, job: Job) -> Violation | None:
        return checks.by_rules(candidate, is_quoted)

    async def ask_in_turns(self, rows: list[Columns], job: Job) -> list[Candidate]:
        """A fact has one wording a turn, so that each can be told of those before it."""
        kept: list[Candidate] = []
        for turn in (turns := _turns(rows, job.questions_per_span)):
            targets = [target for row, wording in turn for target in self.targets(row, wording, job)]
            share = len(turn) / sum(map(len, turns))
            kept += await self.ask([_told_of(kept, target) for target in targets], kept, job, share)
        return sorted(kept, key=lambda one: (one.target.span, one.row[VARIANT], one.target.place))

    async def ask(self, targets: list[Target], earlier: list[Candidate], job: Job, share: float = 0) -> list[Candidate]:
        """The pairs that pass. Each that does not is a rejection, and its fact is tried again with the reason.

        `share` is how much of the stage this is, if the pairs are to be rows of their own.
        """
        kept: list[Candidate] = []
        share /= max(1, len(targets))
        for tries_left in reversed(range(self.tries)):
            retry_share = share * _RETRY_SHARE * bool(tries_left)
            candidates, settled = await self._try(targets, earlier + kept, job, share, retry_share)
            kept += [one for one in candidates if not one.violation]
            targets = []
            for candidate in candidates:
                if violation := candidate.violation:
                    job.reject(candidate.row, *violation)
                    if candidate.target.place in settled:
                        job.advance(retry_share)
                    else:
                        targets.append(candidate.target.again(candidate.draft.question, violation))
            share = retry_share
        return kept

    async def _try(
        self, targets: list[Target], earlier: list[Candidate], job: Job, share: float, retry_share: float
    ) -> tuple[list[Candidate], set[tuple[int, int]]]:
        """A candidate for each target, and the facts that turned out to share another's row.

        A text's pairs are judged without waiting for later texts, so that rows come steadily. They do wait for
        earlier ones, of which they may be repeats. An endpoint is asked about all together.
        """
        is_quoted, standing, twins = quotes_answers(job), list(earlier), []
        states = "states" in self.prompt.variables() and not is_quoted
        groups = [targets] if job.teacher.identity.is_endpoint else by_text(targets)
        compared = [asyncio.Event() for _ in groups]

        async def one(number: int) -> list[Candidate]:
            written = await writing.write(self.prompt, groups[number], states, job)
            job.advance(share * len(written) / 2)
            own = [self._by_rules(target, result, job, is_quoted) for target, result in written]
            if number:
                await compared[number - 1].wait()
            twins.extend(mark_repeats(own, standing))
            compared[number].set()
            await checks.judge(own, self.judge_prompt, self.answerable_prompt, job)
            passed = [candidate.row for candidate in own if share and not candidate.violation]
            # Writing is half of a fact's work. One that failed has its next try ahead.
            job.advance(share * len(own) / 2 - retry_share * (len(own) - len(passed)), passed)
            return own

        candidates = [candidate for own in await gather(map(one, range(len(groups)))) for candidate in own]
        return candidates, {candidate.target.place for twin, candidate in twins if share_row(twin, candidate)}

    def _by_rules(self, target: Target, result: Draft | Violation, job: Job, is_quoted: bool) -> Candidate:
        if isinstance(result, Violation):
            return Candidate(target, Draft("", ""), target.row, qa_context(target.row, job), violation=result)
        candidate = candidate_of(target, result, job, is_quoted)
        candidate.violation = self.violation(candidate, is_quoted, job)
        return candidate


def quotes_answers(job: Job) -> bool:
    """A quote cannot be in another language than its source."""
    model, style = job.teacher.identity, job.style
    if style.answers or not model.parameters or model.parameters >= QUOTES_BELOW:
        return style.answers == "quote"
    if style.language not in ("", job.chunk.language):
        return False
    size = (
        "is too small to write good questions, and"
        if model.parameters < _TOO_SMALL
        else "has under 2.5B parameters, so"
    )
    job.notes.append(f"{model.name} {size} its answers quote the documents. --answers generate lets it answer.")
    return True


def _turns(rows: list[Columns], wordings: int) -> list[list[tuple[Columns, int]]]:
    """Under a row target, a job may have several rounds of one span."""
    turns, had = defaultdict(list), Counter[int]()
    for row in sorted(rows, key=lambda row: row["evidence_start"]):
        for wording in range(wordings):
            turns[had[row["evidence_start"]]].append((row, wording))
            had[row["evidence_start"]] += 1
    return list(turns.values())


def _told_of(kept: list[Candidate], target: Target) -> Target:
    asked = (one.qa.question for one in kept if one.target.place == target.place)
    return replace(target, asked=(*target.asked, *asked))
