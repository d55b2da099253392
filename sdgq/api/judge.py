"""The model that decides whether replies are right."""

import secrets
from collections.abc import Iterable
from dataclasses import replace

from sdgq.api.model_runs import ModelRuns
from sdgq.api.session import Session
from sdgq.api.status import OnStatus
from sdgq.api.supervision import settings_of
from sdgq.config.options import EvalOptions
from sdgq.errors import InputError, SdgqError
from sdgq.evaluation.questions import Question
from sdgq.evaluation.scores import Answered
from sdgq.pipeline.grounded.judges import ACCEPTS_FROM
from sdgq.records import Columns
from sdgq.worker.settings import Settings, prepare, settings_for_second

NONE = "none"


def judge_settings(options: EvalOptions) -> Settings | None:
    """The options that fit only the scored models, such as their context, are not the judge's."""
    if options.judge_url and options.judge in (None, NONE):
        raise InputError("--judge-url needs --judge: the name under which that server has the model.")
    if options.judge == NONE:
        return None
    own = settings_of(replace(options, endpoint_url=options.judge_url, ctx=None, mmproj=None), options.judge)
    return own if options.judge_url else settings_for_second(own.model, own)


def ready(opened: Session, settings: Settings, workers: int, on_status: OnStatus) -> ModelRuns:
    """The user may never have named this model, so its error says what it is for."""
    try:
        judge = ModelRuns(opened, *prepare(settings, workers, ("generate",)), workers, on_status)
        if judge.identity.is_endpoint:
            _check(judge)
        return judge
    except SdgqError as error:
        raise type(error)(
            f"The judge cannot be used. {error}\nName another with --judge, or give --judge none."
        ) from error


def _check(judge: ModelRuns) -> None:
    """Only a request shows that a server is up, takes the key and has the model. A cached reply does not."""
    settings, identity = prepare(judge.settings.model_copy(update={"occasion": secrets.token_hex()}))
    afresh = replace(judge, settings=settings, identity=identity, workers=1)
    chances(afresh, [Answered(Question("What is 1 + 1?", "2"), "It is two.")])


def verdicts(judge: ModelRuns, answered: Iterable[Answered]) -> dict[Answered, bool]:
    return {one: chance >= ACCEPTS_FROM for one, chance in chances(judge, answered).items()}


def chances(judge: ModelRuns, answered: Iterable[Answered]) -> dict[Answered, float]:
    """That each reply is right. Those to one question go together, and so share more of their prompts."""
    found = dict.fromkeys(sorted(answered, key=lambda one: one.question.question), 0.0)
    said = [one for one in found if one.question.is_covered and one.reply.strip()]
    judged = judge.each("eval_judge", list(map(_shown, said)), lambda row: row.scores["judge"])
    return found | {one: chance or 0.0 for one, chance in zip(said, judged, strict=True)}


def _shown(one: Answered) -> Columns:
    asked, is_long = one.question, len(one.reply) > 2 * len(one.question.answer)
    return {"question": asked.question, "answer": asked.answer, "reply": one.reply, "is_long": is_long}
