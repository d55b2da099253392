"""From a model's replies, and the verdicts on them, to its part of the report."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sdgq.evaluation.general import tasks
from sdgq.evaluation.questions import Question
from sdgq.pipeline.tasks.lines import declines
from sdgq.records import Columns
from sdgq.text.language import Language, detect
from sdgq.text.scoring import gives_answer, interval
from sdgq.text.sentences import sentences
from sdgq.text.words import numbers


class Answered(NamedTuple):
    question: Question
    reply: str


IsRight = Callable[[Answered], bool]


def by_words(one: Answered) -> bool:
    return gives_answer(one.reply, one.question.answer, one.question.question)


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
        "made_up": _made_up([one for one in answered if not one.question.is_covered]),
    }


def _miss(one: Answered) -> Columns:
    asked = one.question
    return {"question": asked.question, "answer": asked.answer, "reply": one.reply, "evidence": asked.evidence}


def _made_up(uncovered: Sequence[Answered]) -> Columns | None:
    """By the replies' words, since a small judge takes most answers for admissions. None in an unknown language."""
    language = detect(" ".join(one.question.question for one in uncovered)) if uncovered else None
    if not (language and language.function):
        return None
    made_up = [one for one in uncovered if one.reply.strip() and not _admits_it(one, language)]
    return {
        "questions": len(uncovered),
        "share": len(made_up) / len(uncovered),
        "interval": interval(len(made_up), len(uncovered)),
        "replies": [{"question": one.question.question, "reply": one.reply} for one in made_up],
    }


def _admits_it(one: Answered, language: Language) -> bool:
    """It says that it does not know, or that its source does not say, and gives no number even so."""
    opening = sentences(one.reply, language)[:2]
    blames_source = any(language.source.search(said) and language.negation.search(said) for said in opening)
    known = numbers(f"{one.question.question} {one.question.passage}", language)
    guessed = numbers(" ".join(opening), language, spelled=False) - known
    return (declines(one.reply, language) or blames_source) and not guessed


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
