"""Planted pairs that show whether a model's verdicts, and so its own words, can be believed."""

import asyncio
import math
from itertools import pairwise

from sdgq.errors import SdgqError
from sdgq.hashing import digest
from sdgq.pipeline import parsing
from sdgq.pipeline.job import RESERVED, Job, Reject, together
from sdgq.pipeline.prompt import Prompt, Trial
from sdgq.records import Columns
from sdgq.teachers.protocol import Constraint, Request, Sampling

TRUSTED = "trusted"
"""The column that says whether the model may use its own words. It is true unless a `TrialBlock` says not."""
TRIALS = RESERVED + "trials"
_YES_OR_NO = Constraint(kind="regex", source=" ?(Yes|No|yes|no)")
_CERTAIN = 10.0
"""The log-odds given to a verdict that comes without probabilities."""
_ACCURACY = 0.9
_LEAST_ANSWERED = 0.8
_AT_ONCE = 4


async def passes_trials(row: Columns, job: Job) -> bool:
    """Whether this job's model passes the trials that the row carries."""
    for prompt in row.get(TRIALS, ()):
        if await threshold_of(Prompt.model_validate(prompt), job) is None:
            return False
    return TRIALS in row or bool(row.get(TRUSTED, True))


async def threshold_of(prompt: Prompt, job: Job) -> float | None:
    """The log-odds that part this model's right pairs from its wrong ones, or None if none do."""
    if not prompt.trials:
        return 0.0
    key = digest(prompt.model_dump(mode="json"))
    async with job.shared.setdefault(f"{key} lock", asyncio.Lock()):
        if key not in job.shared:
            job.shared[key] = await _try(prompt, job)
    threshold: float | None = job.shared[key]
    return threshold


async def _try(prompt: Prompt, job: Job) -> float | None:
    scored, refusals = [], []

    async def one(trial: Trial) -> None:
        try:
            scored.append((await odds(prompt, trial.model_dump(), job), trial.accept))
        except parsing.Unreadable:  # That is an answer, and a wrong one.
            scored.append((-_CERTAIN if trial.accept else _CERTAIN, trial.accept))
        except Reject as refusal:
            refusals.append(refusal.detail)

    # A model that can no longer pass is spared the rest.
    for first in range(0, len(prompt.trials), _AT_ONCE):
        await together(map(one, prompt.trials[first : first + _AT_ONCE]))
        if _best_line(scored)[0] > (1 - _ACCURACY) * len(prompt.trials) + 1e-9:
            return None
    if len(scored) < _LEAST_ANSWERED * len(prompt.trials):
        raise SdgqError(
            f"The model answered only {len(scored)} of the {len(prompt.trials)} questions that test it: {min(refusals)}"
        )
    return best_threshold(scored)


def best_threshold(scored: list[tuple[float, bool]]) -> float | None:
    """Models lean to yes or to no, so the line is drawn where this one's scores part best, in the widest gap."""
    errors, _, threshold = _best_line(scored)
    return threshold if len(scored) - errors >= _ACCURACY * len(scored) and math.isfinite(threshold) else None


def _best_line(scored: list[tuple[float, bool]]) -> tuple[int, float, float]:
    """Its errors, its gap as a negative number, and where it is."""
    lines = [(low - high, (low + high) / 2) for low, high in pairwise(sorted({value for value, _ in scored}))]
    lines += [(0, math.inf), (0, -math.inf)]
    return min((sum((value >= line) != verdict for value, verdict in scored), gap, line) for gap, line in lines)


async def odds(prompt: Prompt, row: Columns, job: Job) -> float:
    messages = prompt.render(row)
    reply = await job.ask(Request(prompt=messages, sampling=Sampling(max_tokens=1), constraint=_YES_OR_NO, logprobs=10))
    if (found := parsing.odds_of_yes(reply)) is not None:
        return found
    verdict = parsing.as_verdict(reply.text)
    if verdict is None:  # An endpoint ignored the constraint. Let the model think or preface, and read the end.
        reply = await job.ask(Request(prompt=messages, sampling=Sampling(max_tokens=1024, end_loops=True)))
        verdict = parsing.as_verdict(reply.text)
    if verdict is None:
        raise parsing.Unreadable(reply.text)
    return _CERTAIN if verdict else -_CERTAIN
