"""Asking models a dataset's held-out questions, with no source, and scoring their replies."""

import json
import secrets
import tempfile
from pathlib import Path

from sdgq.api.plan import make_plan
from sdgq.api.session import session
from sdgq.api.status import OnStatus, ignore
from sdgq.api.submit import submit
from sdgq.api.supervision import for_model, run_until_done, settings_of
from sdgq.broker.reading import Reader
from sdgq.collector.export.folder import read_manifest
from sdgq.config.options import EvalOptions, PlanOptions
from sdgq.errors import InputError, SdgqError
from sdgq.files.tables import open_table
from sdgq.paths import BUILT_IN
from sdgq.planning.inputs import column_aliases
from sdgq.records import Columns
from sdgq.text.scoring import gives_answer, interval
from sdgq.worker.settings import Settings, prepare

_NEEDED = ("question", "answer")


def evaluate(options: EvalOptions, on_status: OnStatus = ignore) -> Columns:
    """The report that `--json` prints. Each model's replies are one run, which is removed afterwards."""
    models, workers = _models(options), options.workers or 1
    file, tests = _test_file(options.source)
    questions, scores = _questions(file), []
    with tempfile.TemporaryDirectory() as scratch, session(options.redis_url, temporary=True) as opened:
        asked = Path(scratch, "questions.jsonl")
        asked.write_text("".join(json.dumps({"messages": one["messages"]}) + "\n" for one in questions))
        plan = make_plan(PlanOptions([BUILT_IN / "eval.yaml"], dataset=str(asked), deterministic=options.deterministic))
        # An endpoint's model may have been trained again under its name, so no earlier reply can stand for it.
        anew = [one.model_copy(update={"occasion": secrets.token_hex()}) if one.endpoint_url else one for one in models]
        for settings, identity in [prepare(settings, workers) for settings in anew]:  # A wrong name fails first.
            run = submit(for_model(plan, identity), opened, remember=False)
            try:
                replies = _replies(
                    run_until_done(opened, run, settings, workers, on_status), identity.name, len(questions)
                )
            finally:
                opened.runs.remove(run)
            scores.append({"model": identity.name} | _score(questions, replies))
    return {"tests": tests, "models": scores}


def _models(options: EvalOptions) -> list[Settings]:
    if not options.model:
        raise InputError("Give --model: a model to score. Repeat it to compare several.")
    if options.lora and options.endpoint_url:
        raise InputError("--lora is for a local model. Give the endpoint's name for the adapter as a --model.")
    adapted = [settings_of(options, options.model[-1], lora=lora) for lora in options.lora]
    return [settings_of(options, model) for model in options.model] + adapted


def _replies(reader: Reader, model: str, count: int) -> list[str]:
    results = (result for outcome in reader.outcomes() for result in outcome.results)
    replies = {row.input_row: row.columns["reply"] for result in results for row in result.rows}
    if len(replies) < count:
        why = "; ".join([*reader.failures(), *reader.progress().rejected][:3])
        raise SdgqError(f"{model} gave no reply to {count - len(replies)} questions: {why}")
    return [replies[number] for number in range(count)]


def _test_file(source: str) -> tuple[str, str]:
    """The file, and what its questions test: `wordings` of taught facts, `untaught` facts, or `unknown`."""
    manifest = read_manifest(Path(source))
    if manifest is None:
        return source, "unknown"
    for name in manifest["files"]:
        if name.startswith("data/test-"):
            return str(Path(source, name)), "wordings" if manifest["options"]["split_by"] == "question" else "untaught"
    remedy = f"Make one: sdgq collect {source} --test-size 0.2 --split-by question -o {source}"
    raise InputError.at(source, f"has no test split. {remedy}")


def _questions(file: str) -> list[Columns]:
    table = open_table(file)
    names = {name: name for name in table.columns} | column_aliases(_NEEDED, table.columns)
    if not names.keys() >= set(_NEEDED):
        remedy = "Name them so, or collect the dataset with --format messages."
        raise InputError.at(
            file, f"needs the columns `question` and `answer`, and has {', '.join(table.columns)}. {remedy}"
        )
    questions = []
    for number, row in enumerate(table.rows(), 1):
        question, answer = ("" if (value := row[names[name]]) is None else str(value).strip() for name in _NEEDED)
        if not (question and answer):
            raise InputError.at(file, f"row {number} lacks its question or its answer. Fill it in, or remove the row.")
        questions.append(
            {"question": question, "answer": str(row.get("short_answer") or answer), "messages": _turns(row, question)}
        )
    return questions


def _turns(row: Columns, question: str) -> list[Columns]:
    """As the student met it in training: behind the system prompt, and with a skill's context."""
    said = row["messages"] if isinstance(row.get("messages"), list) else []
    system = [{"role": "system", "content": turn["content"]} for turn in said[:1] if turn["role"] == "system"]
    context = f"{row['context']}\n\n" if row.get("kind") == "grounded_skill" else ""
    return [*system, {"role": "user", "content": context + question}]


def _score(questions: list[Columns], replies: list[str]) -> Columns:
    missed = [
        {"question": one["question"], "answer": one["answer"], "reply": reply}
        for one, reply in zip(questions, replies, strict=True)
        if not gives_answer(reply, one["answer"], one["question"])
    ]
    total, right = len(questions), len(questions) - len(missed)
    return {"questions": total, "correct": right / total, "interval": interval(right, total), "missed": missed}
