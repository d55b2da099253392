"""The questions to score models on: a folder's exam or test split, or a file of the user's."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sdgq.collector import exam
from sdgq.collector.export.folder import read_manifest
from sdgq.errors import InputError
from sdgq.files.tables import open_table
from sdgq.planning.inputs import column_aliases
from sdgq.records import Columns
from sdgq.row_types.chat import with_system

TESTS = {
    "exam": " from the exam: written afresh, and unlike the training rows.",
    "wordings": ": new wordings of facts that were taught.",
    "untaught": " on facts that were never taught. To test the taught ones, add --exam 100.",
    "trained": " that were trained on, so they flatter a tuned model.",
    "unknown": ".",
}
"""What a set of questions can test, each with the words that follow their count."""
_NEEDED, _OPTIONAL = ("question", "answer"), ("context", "evidence", "covered")


@dataclass(frozen=True)
class Question:
    question: str
    answer: str
    evidence: str = ""
    passage: str = ""
    """What a model that may read the source is given."""
    is_covered: bool = True
    """If the documents do not answer it, a model should say that it does not know."""
    system_prompt: str = ""
    task_context: str = ""
    """A skill's context is part of its task, so every model is given it."""

    def messages(self, with_passage: bool = False) -> list[Columns]:
        parts = (self.task_context or self.passage * with_passage, self.question)
        return with_system([{"role": "user", "content": "\n\n".join(filter(None, parts))}], self.system_prompt)


@dataclass(frozen=True)
class QuestionSet:
    tests: str
    """A key of `TESTS`."""
    questions: list[Question]


def in_folder(folder: Path) -> QuestionSet | None:
    """An output folder's exam, or else its test split."""
    manifest = read_manifest(folder) or {"files": [], "options": {}}
    options = manifest["options"]
    if entries := exam.read(folder):
        rows = (entry.model_dump() for entry in entries)
        return QuestionSet("exam", from_rows(rows, folder / exam.FILE, options.get("system_prompt") or ""))
    for name in manifest["files"]:
        if name.startswith("data/test-"):
            tests = "wordings" if options["split_by"] == "question" else "untaught"
            return QuestionSet(tests, in_file(str(folder / name)))
    return None


def read(source: str) -> QuestionSet:
    if read_manifest(Path(source)) is None:
        return QuestionSet("unknown", in_file(source))
    if found := in_folder(Path(source)):
        return found
    remedy = "Add --exam 100 to write one, or collect the dataset with --test-size."
    raise InputError.at(source, f"has no exam and no test split. {remedy}")


def in_file(file: str) -> list[Question]:
    table = open_table(file)
    aliases = column_aliases((*_NEEDED, *_OPTIONAL), table.columns)
    if not {*table.columns, *aliases} >= set(_NEEDED):
        remedy = "Name them so, or collect the dataset with --format messages."
        raise InputError.at(
            file, f"needs the columns `question` and `answer`, and has {', '.join(table.columns)}. {remedy}"
        )
    return from_rows((row | {name: row[column] for name, column in aliases.items()} for row in table.rows()), file)


def from_rows(rows: Iterable[Columns], file: object, system_prompt: str = "") -> list[Question]:
    """The rows have a dataset's columns. `file` is for an error to name."""
    questions = [_question(row, system_prompt) for row in rows]
    for number, one in enumerate(questions, 1):
        if not one.question or (one.is_covered and not one.answer):
            raise InputError.at(file, f"row {number} lacks its question or its answer. Fill it in, or remove the row.")
    if not any(one.is_covered for one in questions):
        raise InputError.at(file, "has no question that the documents cover. Add some, with their answers.")
    return questions


def _question(row: Columns, system_prompt: str) -> Question:
    """As the student met it in training: behind the system prompt, and with a skill's context."""

    def text(name: str) -> str:
        return "" if row.get(name) is None else str(row[name]).strip()

    said = row["messages"] if isinstance(row.get("messages"), list) else []
    is_skill = text("kind") == "grounded_skill"
    return Question(
        question=text("question"),
        answer=text("answer") and (text("short_answer") or text("answer")),
        evidence=text("evidence") or text("context"),
        passage="" if is_skill else text("context") or text("evidence"),
        is_covered=text("covered").lower() not in ("false", "no", "0") and text("case") != exam.UNCOVERED,
        system_prompt=next((turn["content"] for turn in said[:1] if turn["role"] == "system"), system_prompt),
        task_context=text("context") if is_skill else "",
    )
