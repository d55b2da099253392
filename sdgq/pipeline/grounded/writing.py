"""Asking the teacher for pairs."""

from typing import NamedTuple

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.llm import Generation, ask_past_thinking
from sdgq.pipeline.grounded.replies import Draft, assigned, drafts_in
from sdgq.pipeline.grounded.shapes import shape_of
from sdgq.pipeline.grounded.targets import CODE_NOTE, Target, by_text
from sdgq.pipeline.job import VARIANT, Job, Reject, gather, pass_of
from sdgq.pipeline.prompt import Prompt
from sdgq.records import LENGTHS, Columns, estimate_tokens
from sdgq.teachers.protocol import Reply
from sdgq.text.rules import Violation

VARIABLES = {"texts", "states", "examples", "subject", "length", "written_in", "brief"}
"""What a prompt is given beside the span's columns."""
_TYPES = {
    "fact": "what, who, when or how much",
    "how-to": "how do I",
    "why": "why",
    "what-if": "what happens if",
    "comparison": "which of two, or how they differ",
    "troubleshooting": "a symptom, and what it means or how to mend it",
}
_FACTS_A_REQUEST, _SHORT_SECTION_TOKENS = 24, 200
_TOKENS_A_PAIR = {"": 120, "short": 120, "medium": 200, "long": 350}


class Written(NamedTuple):
    target: Target
    result: Draft | Violation


async def write(prompt: Prompt, targets: list[Target], states: bool, job: Job) -> list[Written]:
    """With `states`, the teacher states each text before it asks about it.

    An answer that is written after its question repeats the question, and a student then learns to echo and guess.
    """
    replies = await gather(_ask(prompt, batch, states, job) for batch in _batches(targets, job))
    return [written for reply in replies for written in reply]


def _batches(targets: list[Target], job: Job) -> list[list[Target]]:
    """A local model holds the section once for all requests, and keeps to one text at a time best.

    An endpoint is sent the section with every request, and so is asked about many.
    """
    batches: list[list[Target]] = []
    for same in by_text(targets):
        if batches and job.teacher.identity.is_endpoint and len(batches[-1] + same) <= _FACTS_A_REQUEST:
            batches[-1] += same
        else:
            batches.append(same)
    return batches


async def _ask(prompt: Prompt, targets: list[Target], states: bool, job: Job) -> list[Written]:
    first = targets[0]
    room = sum(_TOKENS_A_PAIR[job.style.length] + 3 * estimate_tokens(one.fact.statement) for one in targets)
    sampling = {"temperature": 0.7, "min_p": 0.1} if any(one.row[VARIANT] for one in targets) else {}
    settings = Generation.model_validate({"max_tokens": room, **sampling})
    try:
        messages = prompt.render(first.row | _variables(targets, job) | {"states": states})
        shape = shape_of(targets, states, job)
        reply = await job.guarded(
            ask_past_thinking(job, settings, messages, shape, pass_of(first.row), first.row[VARIANT])
        )
        found, lack = assigned(drafts_in(reply), targets), _lack(reply)
    except Reject as refusal:
        found, lack = {}, refusal
    return [
        Written(one, found.get(n) or Violation(lack.reason, lack.detail, lack.code)) for n, one in enumerate(targets)
    ]


def _variables(targets: list[Target], job: Job) -> Columns:
    texts = [
        {
            # A note that was translated with its text could not be taken out of the statement again.
            "text": same[0].text.removesuffix(CODE_NOTE if job.style.language else ""),
            "facts": [{"part": one.part, "type": _TYPES.get(one.type, "")} for one in same],
            "asked": list(dict.fromkeys(question for one in same for question in one.asked)),
            "failure": "; ".join(dict.fromkeys(one.failure for one in same if one.failure)),
            "style": same[0].style,
            "follows": same[0].follows,
        }
        for same in by_text(targets)
    ]
    source, is_short = job.chunk.language, estimate_tokens(job.chunk.text) < _SHORT_SECTION_TOKENS
    return {
        "texts": texts,
        "examples": [] if job.teacher.identity.is_endpoint and is_short else [True],
        "subject": targets[0].subject(job),
        "length": LENGTHS.get(job.style.length, ""),
        "written_in": job.style.language or ("" if source == "English" else source or "the document's language"),
        "brief": job.brief,
    }


def _lack(reply: Reply) -> Reject:
    try:
        return parsing.Unreadable(parsing.finished_text(reply))
    except Reject as unfinished:
        return unfinished
