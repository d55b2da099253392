"""Someone else's dataset, dressed as a finished run so that it takes the same path as ours."""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256
from itertools import islice, product

from sdgq.errors import InputError
from sdgq.files.arrow_values import decoded
from sdgq.files.tables import InputTable, open_table
from sdgq.hashing import digest
from sdgq.records import ChunkInput, Columns, JobResult, Leaf, Row, RunSpec, Source
from sdgq.run_state import Outcome, Progress, StoredRun

_PREFERRED = (
    ("question", "answer"),
    ("question", "response"),
    ("instruction", "output"),
    ("instruction", "response"),
    ("prompt", "completion"),
    ("prompt", "response"),
    ("user", "assistant"),
    ("input", "output"),
)
_ASKED = ("question", "query", "instruction", "prompt", "problem", "request", "user", "human", "input", "q")
_ANSWERED = ("answer", "response", "output", "completion", "solution", "reply", "assistant", "target", "a")
_PAIRS = tuple(dict.fromkeys([*_PREFERRED, *product(_ASKED, _ANSWERED)]))
# The run's id is in saved recipes, so a field that rows gain later must stay out of it.
_HASHED = {"question", "answer", "context", "span_id", "evidence", "variant", "rank", "scores", "distractors"}
_HASHED |= {"input_row", "columns"}
_ROLES = {"human": "user", "gpt": "assistant"}
_SHAPES = "a `messages` or `conversations` list, or two columns such as `question` and `answer`"


def open_external(name: str) -> StoredRun:
    table = open_table(name, _is_chat)
    content, count = sha256(), 0
    for row in _rows(table, name):
        content.update(row.model_dump_json(include=_HASHED).encode())
        count += 1
    source = Source(leaf=table.name, path=table.name, sha256=content.hexdigest())
    leaf = Leaf(name=table.name, kind="freeform_skill")

    def outcomes() -> Iterator[Outcome]:
        rows = _rows(table, name)
        while batch := tuple(islice(rows, 256)):
            yield Outcome(ChunkInput(leaf=leaf.name, source=source.path), (JobResult(rows=batch),))

    spec = RunSpec(pipeline="outside", outside=True, pipelines={}, leaves=(leaf,), sources=(source,))
    progress = Progress(run=f"outside-{digest(table.name, source.sha256, length=8)}", rows=count)
    return StoredRun(spec, progress, outcomes)


def _rows(table: InputTable, name: str) -> Iterator[Row]:
    for number, record in enumerate(table.rows(), 1):
        try:
            yield _row(record)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            message = f"row {number} has no user and assistant text. Give each row {_SHAPES}."
            raise InputError.at(name, f"{message} The columns are: {', '.join(table.columns)}.") from error


def _is_chat(columns: Sequence[str]) -> bool:
    names = {name.strip().lower() for name in columns}
    return any(names >= set(known) for known in (["messages"], ["conversations"], *_PAIRS))


def _row(record: Columns) -> Row:
    turns = _turns({key.strip().lower(): value for key, value in record.items() if value is not None})
    said = (turn["content"] or turn.get("tool_calls", turn["content"]) for turn in turns if turn["role"] != "system")
    spoken = [text if isinstance(text, str) else json.dumps(text) for text in said]
    if not spoken or not all(isinstance(turn["content"], str) or "tool_calls" in turn for turn in turns):
        raise ValueError("no text")
    columns = {"messages": turns, "unmask": record.get("unmask") is True}
    columns |= {"tools": tools} if isinstance(tools := decoded(record.get("tools")), list | dict) and tools else {}
    # Conversations that open alike are different rows, so all that leads to the last reply is the question.
    return Row(question="\n\n".join(spoken[:-1]), answer=spoken[-1], columns=columns)


def _turn(given: Columns) -> Columns:
    rest = {key: value for key, value in given.items() if value is not None}
    role, content = rest.pop("role", None) or rest.pop("from"), rest.pop("content", rest.pop("value", None))
    calls = decoded(rest.pop("tool_calls", None))
    return {"role": _ROLES.get(role, role), "content": content} | ({"tool_calls": calls} if calls else {}) | rest


def _turns(record: Columns) -> list[Columns]:
    if turns := record.get("messages") or record.get("conversations"):
        return list(map(_turn, decoded(turns)))
    pair = next((pair for pair in _PAIRS if all(key in record for key in pair)), None)
    if pair is None:
        raise ValueError("no known columns")
    asked = [record[key] for key in dict.fromkeys((pair[0], "input", "context")) if record.get(key, "") != ""]
    system = [{"role": "system", "content": record["system"]}] if record.get("system") else []
    user = {"role": "user", "content": "\n\n".join(map(str, asked))}
    return [*system, user, {"role": "assistant", "content": str(record[pair[1]])}]
