"""From a model's replies, and the verdicts on them, to its part of the report."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sdgq.evaluation.general import tasks
from sdgq.evaluation.questions import Question
from sdgq.pipeline.tasks.lines import declines
from sdgq.records import Columns
from sdgq.text.language import detect
from sdgq.text.scoring import gives_answer, interval


class Answered(NamedTuple):
    question: Question
    reply: str


IsRight = Callable[[Answered], bool]
"""A right reply gives the answer or, where the documents have none, declines."""


def by_words(one: Answered) -> bool:
    asked = one.question
    if asked.is_covered:
        return gives_answer(one.reply, asked.answer, asked.question)
    language = detect(f"{asked.passage} {asked.question}")
    return bool(language.function) and declines(one.reply, language)


def on_questions(answered: Sequence[Answered], is_right: IsRight) -> Columns:
    covered = [one for one in answered if one.question.is_covered]
    missed = [one for one in covered if not is_right(one)]
    right, shared = len(covered) - len(missed), sum(map(by_words, covered))
    return {
        "questions": len(covered),
        "correct": right / len(covered),
        "interval": interval(right, len(covered)),
        "replies": [one.reply for one in covered],
        "missed": list(map(_miss, missed)),
        "overlap": shared / len(covered),
        "made_up": _made_up([one for one in answered if not one.question.is_covered], is_right),
    }


def _miss(one: Answered) -> Columns:
    asked = one.question
    return {"question": asked.question, "answer": asked.answer, "reply": one.reply, "evidence": asked.evidence}


def _made_up(uncovered: Sequence[Answered], is_right: IsRight) -> Columns | None:
    if not uncovered:
        return None
    # To say nothing is to make nothing up.
    made_up = [one for one in uncovered if one.reply.strip() and not is_right(one)]
    return {
        "questions": len(uncovered),
        "share": len(made_up) / len(uncovered),
        "interval": interval(len(made_up), len(uncovered)),
        "replies": [{"question": one.question.question, "reply": one.reply} for one in made_up],
    }


def on_general_tasks(replies: Sequence[str], base_replies: Sequence[str]) -> Columns:
    """`kept` is the score as a share of the base's, so it may be above 1."""
    own, base = (
        [task.is_met_by(one) for task, one in zip(tasks(), said, strict=True)] for said in (replies, base_replies)
    )
    forgotten = (n for n, (knows, knew) in enumerate(zip(own, base, strict=True)) if knew and not knows)
    return {
        "tasks": len(own),
        "correct": sum(own) / len(own),
        "interval": interval(sum(own), len(own)),
        "kept": sum(own) / sum(base) if any(base) else None,
        "forgotten": [
            {"question": tasks()[n].ask, "answer": tasks()[n].right[0], "reply": replies[n]} for n in forgotten
        ],
    }
