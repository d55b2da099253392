"""The tool calls in a conversation, in the forms that their readers need."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from sdgq.files.arrow_values import decoded
from sdgq.hashing import digest
from sdgq.records import Columns


def with_ids(turns: list[Columns]) -> list[Columns]:
    """A call without a portable id gets a new one, and so does its result."""
    done: list[Columns] = []
    waiting: list[tuple[object, str]] = []
    for turn in turns:
        if calls := _calls(turn):
            given = [call.get("id") for call in calls]
            ids = [str(id) if _is_portable(id) else digest(done, n, length=9) for n, id in enumerate(given)]
            waiting = [*zip(given, ids, strict=True), *waiting]
            turn = turn | {"tool_calls": [call | {"id": id} for call, id in zip(calls, ids, strict=True)]}
        elif turn["role"] == "tool" and waiting:
            # A result that names no call answers the latest turn's first that has none yet.
            position = next((n for n, (old, _) in enumerate(waiting) if old == turn.get("tool_call_id")), 0)
            turn = turn | {"tool_call_id": waiting.pop(position)[1]}
        done.append(turn)
    return done


def for_templates(turns: list[Columns]) -> list[Columns]:
    """A chat template encodes the arguments itself."""
    return _with_arguments(turns, decoded)


def for_openai(turns: list[Columns]) -> list[Columns]:
    return _with_arguments(turns, partial(json.dumps, ensure_ascii=False))


def _is_portable(id: object) -> bool:
    """Mistral's templates raise on any other."""
    return isinstance(id, str) and bool(re.fullmatch("[A-Za-z0-9]{9}", id))


def _with_arguments(turns: list[Columns], convert: Callable[[Any], object]) -> list[Columns]:
    def converted(call: Columns) -> Columns:
        return call | {"function": call["function"] | {"arguments": convert(call["function"].get("arguments", {}))}}

    return [turn | {"tool_calls": list(map(converted, _calls(turn)))} if _calls(turn) else turn for turn in turns]


def _calls(turn: Columns) -> list[Columns]:
    """An outside dataset may have them in a form of its own, which is left as it is."""
    calls = turn.get("tool_calls")
    calls = calls if isinstance(calls, list) else []
    return calls if all(isinstance(one, dict) and isinstance(one.get("function"), dict) for one in calls) else []
