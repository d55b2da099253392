"""Someone else's dataset, dressed as a finished run so that it takes the same path as ours."""

import json
from collections.abc import Iterator
from hashlib import sha256
from itertools import islice

from sdgq.collector.pool import OUTSIDE
from sdgq.errors import InputError
from sdgq.files.tables import Table, open_table
from sdgq.hashing import digest
from sdgq.records import Columns, JobResult, Leaf, Outcome, Progress, Row, RunSpec, Source, StoredRun, Unit

_PAIRS = (
    ("question", "answer"),
    ("question", "response"),
    ("instruction", "output"),
    ("instruction", "response"),
    ("prompt", "completion"),
    ("prompt", "response"),
    ("user", "assistant"),
    ("input", "output"),
)
_ROLES = {"human": "user", "gpt": "assistant"}
_SHAPES = "a `messages` or `conversations` list, or two columns such as `question` and `answer`"


def open_outside(name: str) -> StoredRun:
    table = open_table(name)
    content, count = sha256(), 0
    for row in _rows(table, name):
        content.update(row.model_dump_json().encode())
        count += 1
    source = Source(leaf=table.name, path=table.name, sha256=content.hexdigest())
    leaf = Leaf(name=table.name, kind="freeform_skill")

    def outcomes() -> Iterator[Outcome]:
        rows = _rows(table, name)
        while batch := tuple(islice(rows, 256)):
            yield Outcome(Unit(leaf=leaf.name, source=source.path), (JobResult(rows=batch),))

    spec = RunSpec(pipeline=OUTSIDE, pipelines={}, leaves=(leaf,), sources=(source,))
    progress = Progress(run=f"{OUTSIDE}-{digest(table.name, source.sha256, length=8)}", rows=count)
    return StoredRun(spec, progress, outcomes)


def _rows(table: Table, name: str) -> Iterator[Row]:
    for number, record in enumerate(table.rows(), 1):
        try:
            yield _row(record)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            message = f"row {number} has no user and assistant text. Give each row {_SHAPES}."
            raise InputError.at(name, f"{message} The columns are: {', '.join(table.columns)}.") from error


def _row(record: Columns) -> Row:
    turns = _turns({key.strip().lower(): value for key, value in record.items() if value is not None})
    spoken = [turn["content"] for turn in turns if turn["role"] != "system"]
    if not spoken or not all(isinstance(turn["content"], str) for turn in turns):
        raise ValueError("no text")
    # Conversations that open alike are different rows, so all that leads to the last reply is the question.
    return Row(
        question="\n\n".join(spoken[:-1]),
        answer=spoken[-1],
        columns={"messages": turns, "unmask": record.get("unmask") is True},
    )


def _turns(record: Columns) -> list[Columns]:
    if turns := record.get("messages") or record.get("conversations"):
        turns = json.loads(turns) if isinstance(turns, str) else turns
        said = [(turn.get("role") or turn["from"], turn.get("content", turn.get("value"))) for turn in turns]
        return [{"role": _ROLES.get(role, role), "content": content} for role, content in said]
    pair = next((pair for pair in _PAIRS if all(key in record for key in pair)), None)
    if pair is None:
        raise ValueError("no known columns")
    asked = [record[key] for key in dict.fromkeys((pair[0], "input", "context")) if record.get(key, "") != ""]
    system = [{"role": "system", "content": record["system"]}] if record.get("system") else []
    user = {"role": "user", "content": "\n\n".join(map(str, asked))}
    return [*system, user, {"role": "assistant", "content": str(record[pair[1]])}]
