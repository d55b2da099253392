"""Holding a local model's tool calls to their schemas as it writes, and reading them out of its reply."""

import json
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from referencing import Registry

from sdgq.teachers.llama.grammar import JSON_STYLE
from sdgq.teachers.llama.vocabulary import Vocabulary
from sdgq.teachers.protocol import BadRequest, Constraint, Reply, Request, Tool, ToolCall
from sdgq.teachers.tools import CallFormat

_TAG = re.compile(r"<[^<>]+>|\[[A-Z_]+\]")


class ToolCallParser:
    def __init__(self, request: Request, form: CallFormat, vocabulary: Vocabulary) -> None:
        self._request, self._form, self._vocabulary = request, form, vocabulary
        self._tools = {tool.name: tool for tool in request.tools if request.tool_name in ("", tool.name)}

    def constraint(self) -> Constraint:
        """The model may write freely until it opens a call. From there on it is held to the form."""
        request, (opening, rest) = self._request, self._opening()
        rules = {f"arguments{n}": _json(tool.parameters) for n, tool in enumerate(self._tools.values())}
        rules["call"] = " | ".join(
            f"{self._lark(rest + name + self._form.between)} arguments{n} {self._lark(self._form.after)}"
            for n, name in enumerate(self._tools)
        )
        rules["TEXT"], opener = "/(?s:.*)/", self._lark(opening)
        calls = "call" if request.one_call else f'call ("\\n"? {opener} call)*'
        if request.tool_choice == "required":
            start = f"{opener} call"  # A model that was made to call is apt to go on calling.
        elif request.constraint and request.constraint.kind == "json":
            start, rules["answer"] = f"answer | {opener} {calls}", _json(json.loads(request.constraint.source))
        elif request.constraint:
            raise BadRequest("Give tools or a grammar, not both.")
        elif opener.startswith("<["):
            start = f"TEXT | TEXT? {opener} {calls}"
        else:
            start, rules["opened[lazy]"] = f"TEXT | opened {calls}", f"TEXT {opener}"
        return Constraint(
            kind="lark", source="".join(f"{n}: {rule}\n" for n, rule in {"start": start, **rules}.items())
        )

    def read(self, reply: Reply) -> Reply:
        before, between = (self._shown(text) for text in (self._form.before.lstrip(), self._form.between))
        names = "|".join(map(re.escape, self._tools))
        heads = re.compile(rf"{re.escape(before)}({names}){re.escape(between)}(?=\{{)")
        calls, end, first = [], 0, heads.search(reply.text)
        with suppress(ValueError):  # A call that the limit has cut off.
            while found := heads.search(reply.text, end):
                arguments, end = json.JSONDecoder().raw_decode(reply.text, found.end())
                calls.append(_checked(self._tools[found[1]], arguments))
        text = reply.text[: first.start()].strip() if first else reply.text
        return reply.model_copy(update={"text": text, "calls": tuple(calls)})

    def _opening(self) -> tuple[str, str]:
        """What tells a call from an answer, and what else comes before the name."""
        before = self._form.before.lstrip()
        first = self._vocabulary.split_special(before)[0]
        tag = _TAG.match(before)
        length = tag.end() if tag else len(first if isinstance(first, str) else self._vocabulary.name(first))
        return before[:length], before[length:]

    def _parts(self, text: str) -> Sequence[str | int]:
        """Up to the end of the turn, which the model writes unasked."""
        return list(
            takewhile(lambda part: part not in self._vocabulary.end_tokens, self._vocabulary.split_special(text))
        )

    def _lark(self, text: str) -> str:
        return " ".join(json.dumps(part) if isinstance(part, str) else f"<[{part}]>" for part in self._parts(text))

    def _shown(self, text: str) -> str:
        return "".join(
            one if isinstance(one, str) else self._vocabulary.piece(one).decode() for one in self._parts(text)
        )


def _json(schema: dict[str, object]) -> str:
    return f"%json {json.dumps({'type': 'object'} | schema | {'x-guidance': JSON_STYLE}, ensure_ascii=False)}"


def _checked(tool: Tool, arguments: object) -> ToolCall:
    """A grammar cannot say all that a schema can."""
    if error := best_match(Draft202012Validator(tool.parameters, registry=Registry()).iter_errors(arguments)):
        raise BadRequest(f"The model's call of {tool.name} does not fit its schema: {error.message}. Simplify that.")
    # Mistral's templates take only ids of nine letters and digits.
    return ToolCall(id=secrets.token_hex(5)[:9], name=tool.name, arguments=json.dumps(arguments, ensure_ascii=False))
