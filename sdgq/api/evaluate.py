"""Asking models questions on the documents, and general tasks, and scoring their replies."""

import logging
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sdgq.api import exam, judge
from sdgq.api.model_runs import ModelRuns
from sdgq.api.session import session
from sdgq.api.status import OnStatus, ignore
from sdgq.api.supervision import settings_of
from sdgq.collector import archive
from sdgq.collector.export.folder import check_readable
from sdgq.config.options import EvalOptions
from sdgq.errors import InputError
from sdgq.evaluation import general, page, questions, scores
from sdgq.evaluation.questions import Question, QuestionSet
from sdgq.evaluation.scores import Answered
from sdgq.records import Columns, estimate_tokens
from sdgq.sensitive.masking import Masking
from sdgq.worker.settings import Settings, prepare

log = logging.getLogger(__name__)

PAGE = Path("sdgq-eval.html")
_FEWEST_TOKENS, _MOST_TOKENS = 128, 512
"""That a reply may take. Between them, it may be twice as long as the reference."""


class Replies(NamedTuple):
    model: str
    answered: list[Answered]
    general: list[str]
    with_passage: list[Answered]


def evaluate(
    options: EvalOptions, on_status: OnStatus = ignore, given: QuestionSet | None = None, page_at: Path | None = PAGE
) -> Columns:
    """The report that `--json` prints. `given` takes the place of the source's questions."""
    # All that can be wrong is found before the first question is asked.
    scored, judging, workers = _models(options), judge.judge_settings(options), options.workers or 1
    if options.exam:
        _check_exam(Path(options.source), judging)
    asked = given or (None if options.exam else questions.read(options.source))
    with session(options.redis_url, temporary=True) as opened:
        models = [ModelRuns(opened, *prepare(settings, workers), workers, on_status) for settings in scored]
        judge_ = judge.ready(opened, judging, workers, on_status) if judging else None
        if judge_ and options.exam:
            exam.write(Path(options.source), options.exam, judge_)
        asked = asked or questions.read(options.source)
        replies = [_ask(model, asked.questions, is_base=not number) for number, model in enumerate(models)]
        report = {"tests": asked.tests} | _scores(replies, judge_)
    report = Masking().apply(report)[0]
    return report | {"page": _write_page(report, page_at) if page_at else None}


def _models(options: EvalOptions) -> list[Settings]:
    if not options.model:
        raise InputError("Give --model: a model to score. Repeat it to compare several.")
    if options.lora and options.endpoint_url:
        raise InputError("--lora is for a local model. Give the endpoint's name for the adapter as a --model.")
    # An endpoint's model may have been trained again under its name, so no earlier reply can stand for it.
    occasion = secrets.token_hex() if options.endpoint_url else ""
    adapted = [settings_of(options, options.model[-1], lora=lora, is_scored=True) for lora in options.lora]
    return [settings_of(options, model, occasion=occasion, is_scored=True) for model in options.model] + adapted


def _check_exam(folder: Path, judging: Settings | None) -> None:
    if judging is None:
        raise InputError("The judge writes the exam, so --exam needs one. Name a model with --judge.")
    check_readable(folder, "--exam needs an output folder. A file is scored as it is.")
    exam.check(folder, [run.spec for run in archive.read(folder)[0]])


def _ask(model: ModelRuns, asked: Sequence[Question], is_base: bool) -> Replies:
    """In one run, so that the model is loaded once. Only the base also answers with the passages."""
    name, tasks = model.identity.name, general.tasks()
    reading = asked if is_base and any(one.passage for one in asked) else []
    log.info("Asking %s.", name)
    rows = [_request(one) for one in asked]
    rows += [{"messages": [{"role": "user", "content": one.ask}], "max_tokens": general.REPLY_TOKENS} for one in tasks]
    requests = rows + [_request(one, with_passage=True) for one in reading]
    loss = "Each had a passage in it, and counts as a miss. If they are too long, raise --ctx."
    said = [reply or "" for reply in model.each("eval", requests, lambda row: row.columns["reply"], len(reading), loss)]
    with_passage = list(map(Answered, reading, said[len(rows) :]))
    return Replies(name, list(map(Answered, asked, said)), said[len(asked) : len(rows)], with_passage)


def _request(question: Question, with_passage: bool = False) -> Columns:
    room = min(max(_FEWEST_TOKENS, 2 * estimate_tokens(question.answer)), _MOST_TOKENS)
    return {"messages": question.messages(with_passage), "max_tokens": room}


def _scores(replies: Sequence[Replies], judge_: ModelRuns | None) -> Columns:
    base = replies[0]
    is_right: scores.IsRight = scores.by_words
    if judge_:
        log.info("%s judges the replies.", judge_.identity.name)
        answered = (one for model in replies for one in (*model.answered, *model.with_passage))
        is_right = judge.verdicts(judge_, answered).__getitem__

    def of(model: Replies, answered: Sequence[Answered]) -> Columns:
        on_tasks = scores.on_general_tasks(model.general, base.general)
        return {"model": model.model, **scores.on_questions(answered, is_right), "general": on_tasks}

    return {
        "models": [of(model, model.answered) for model in replies],
        "with_passage": of(base, base.with_passage) if base.with_passage else None,
        "judge": judge_.identity.name if judge_ else None,
    }


def _write_page(report: Columns, path: Path) -> str | None:
    """The scores are paid for, so a page that cannot be written does not cost them."""
    try:
        path.write_text(page.render(report), encoding="utf-8", errors="replace")
    except OSError as error:
        log.warning("Could not write %s: %s. For the page, repeat the command in another folder.", path, error.strerror)
        return None
    return str(path)
