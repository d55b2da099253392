"""From an output folder to a model that runs: train, export, and score the very file that is shipped."""

import json
import logging
import random
import shutil
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from sdgq import extras
from sdgq.api import judge
from sdgq.api.evaluate import evaluate
from sdgq.api.session import session
from sdgq.api.status import OnStatus, ignore
from sdgq.collector.export import folder
from sdgq.config.options import EvalOptions, TrainOptions
from sdgq.errors import InputError, SdgqError, counted
from sdgq.evaluation import questions, table
from sdgq.evaluation.questions import QuestionSet
from sdgq.files.text import printable
from sdgq.hashing import digest
from sdgq.pipeline.grounded.block import QUOTES_BELOW
from sdgq.records import Columns, Identity
from sdgq.training import card, export, output, rows
from sdgq.training.rows import TrainingRows
from sdgq.waits import waiting
from sdgq.worker.settings import Settings, prepare

if TYPE_CHECKING:
    from sdgq.training.student import Student

log = logging.getLogger(__name__)

_TRAINED_QUESTIONS = 50


def train(options: TrainOptions, on_status: OnStatus = ignore) -> Columns:
    """The scores, as `scores.json` has them."""
    # All that can be wrong is found before the first step.
    taught = rows.read(Path(options.source))
    output.check(options)
    extras.require("train")
    with waiting(f"Loading torch, and checking {options.base}"):
        export.check_exportable(options.base)
        student = _student(options, taught)
    asked = _questions(Path(options.source), taught)
    with session(options.redis_url, temporary=True) as opened:  # Scoring needs a Redis, and the base as a GGUF.
        judged_by = _judge(options, taught, asked, lambda settings: judge.ready(opened, settings, 1, on_status))
        base = prepare(Settings(model=options.base, is_scored=True))[1]
    key = digest(taught.checksum, base.fingerprint, options.seed, asdict(student.recipe), student.setup.is_lora)
    with output.workspace(options.output, key) as work:
        if weights := output.trained_weights(options.output, key):
            log.info("%s is trained on these rows already.", options.output)
        else:
            log.info("Training %s on %s: %s.", base.name, _described(taught), student.setup)
            with waiting("Preparing the student and its examples"):
                weights = sorted(student.train(work).iterdir())
        with folder.replacing(options.output.resolve(), overwrite=True) as draft:
            _export(weights, draft, taught)
            scoring = EvalOptions(options.source, model=[options.base, str(draft / export.GGUF)], **judged_by)
            report = evaluate(scoring, on_status, asked, draft / "scores.html") if asked else {"models": []}
            report = {"format_version": output.FORMAT_VERSION} | report | {"page": report.get("page") and "scores.html"}
            (draft / "scores.json").write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
            (draft / "README.md").write_text(_card(options, student, base.name, report), encoding="utf-8")
            output.write_manifest(draft, options, key, weights)
    return report


def _student(options: TrainOptions, taught: TrainingRows) -> "Student":
    from sdgq.training.recipe import Recipe
    from sdgq.training.student import Student

    return Student(options.base, taught, Recipe(), options.seed)


def _questions(source: Path, taught: TrainingRows) -> QuestionSet | None:
    """The exam or the test split. Without either, some of the trained rows show at least that the export works."""
    try:
        if held_out := questions.in_folder(source):
            return held_out
    except InputError as error:
        log.warning("%s The model is scored on its training rows.", error)
    exchanges = [row for row in map(_first_exchange, taught.conversations()) if row["question"] and row["answer"]]
    drawn = random.Random(0).sample(exchanges, min(len(exchanges), _TRAINED_QUESTIONS))
    return QuestionSet("trained", questions.from_rows(drawn, source)) if drawn else None


def _first_exchange(row: Columns) -> Columns:
    said = {turn["role"]: (turn.get("content") or "").strip() for turn in reversed(row["messages"])}
    own = {"question": row.get("question") or said.get("user"), "answer": said.get("assistant")}
    return row | own | {"case": None}  # A refusal that was taught is an answer like any other.


def _judge(
    options: TrainOptions, taught: TrainingRows, asked: QuestionSet | None, check: Callable[[Settings], object]
) -> Columns:
    """The one that is named, or else the dataset's teacher, if it is able and at hand. Words do for trained rows."""
    named: Columns = {"judge": options.judge, "judge_url": options.judge_url, "redis_url": options.redis_url}
    if options.judge or options.judge_url:
        if settings := judge.judge_settings(EvalOptions(options.source, **named)):
            check(settings)
        return named
    teachers = map(Identity.model_validate, taught.manifest["models"]) if asked and asked.tests != "trained" else ()
    for teacher in (one for one in teachers if (one.parameters or 0) >= QUOTES_BELOW):
        try:
            check(Settings(model=teacher.name))
            return named | {"judge": teacher.name}
        except SdgqError:
            log.warning("%s is not at hand to judge, so replies are scored by their words. See --judge.", teacher.name)
    return named | {"judge": judge.NONE}


def _export(weights: list[Path], draft: Path, taught: TrainingRows) -> None:
    with waiting("Writing the GGUF"):
        for file in weights:  # They stay where they are until the folder is whole, so a kill here loses no training.
            shutil.copyfile(file, draft / file.name)
        export.export(draft, taught.system_prompt)


def _described(taught: TrainingRows) -> str:
    counts = {"chat row": len(taught.chats), "text row": len(taught.texts), "preference row": len(taught.preferences)}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def _card(options: TrainOptions, student: "Student", base: str, report: Columns) -> str:
    taught, is_scored = student.rows, bool(report["models"])
    return card.render(
        {
            "title": printable(options.output.resolve().name),
            "base": base,
            "dataset": printable(Path(options.source).resolve().name),
            "rows": _described(taught),
            "teachers": [model["name"] for model in taught.manifest["models"]],
            "system_prompt": taught.system_prompt,
            "heading": is_scored and table.heading(report),
            "table": is_scored and table.rows(report),
            "setup": student.setup,
            "seed": options.seed,
            "attributions": list(dict.fromkeys(taught.manifest.get("attributions", {}).values())),
        }
    )
