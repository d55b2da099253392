"""How a model writes a tool call. Its chat template shows that, when it is given one to print."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from sdgq.teachers.protocol import BadRequest, Message, Tool, ToolCall
from sdgq.teachers.template import render_chat


class CallFormat(NamedTuple):
    """The text before a call's name, between that and its arguments, and after them."""

    before: str
    between: str
    after: str

    def write(self, name: str, arguments: str) -> str:
        return f"{self.before}{name}{self.between}{arguments}{self.after}"


_TAGGED = CallFormat('<tool_call>\n{"name": "', '", "arguments": ', "}\n</tool_call>")
"""For a template that has no tools, or does not write their arguments as JSON. Most models have met it."""
_PROBE = re.compile(r'(.*?)probe_name(.*?)\{"probe_key": ?"probe_value"\}(.*)', re.DOTALL)


def call_format(template: str) -> CallFormat:
    return _own_format(template) or _TAGGED


def for_template(
    template: str, messages: Sequence[Message], tools: Sequence[Tool]
) -> tuple[Sequence[Message], Sequence[Tool]]:
    """What to render. If the template cannot take tools, they are written into the messages."""
    if not (tools or any(turn.calls or turn.call_id for turn in messages)) or _own_format(template):
        return messages, tools
    turns = [*([_introduction(tools)] if tools else []), *map(_as_text, messages)]
    joined = groupby(turns, lambda turn: turn.role)
    return [Message(role=role, content="\n\n".join(turn.content for turn in same)) for role, same in joined], ()


@lru_cache(maxsize=32)
def _own_format(template: str) -> CallFormat | None:
    question, tools = Message(role="user", content="Hello"), [Tool(name="probe_name", description="probe_description")]
    call = ToolCall(id="probe0001", name="probe_name", arguments='{"probe_key": "probe_value"}')
    try:
        prompt = render_chat(template, [question], tools=tools)
        reply = Message(role="assistant", content="", calls=(call,))
        whole = render_chat(template, [question, reply], tools=tools, for_reply=False)
    except BadRequest:
        return None
    found = "probe_description" in prompt and whole.startswith(prompt) and _PROBE.fullmatch(whole, len(prompt))
    return CallFormat(*found.groups()) if found and found[1].strip() else None


def _introduction(tools: Sequence[Tool]) -> Message:
    listed = "\n".join(json.dumps(tool.model_dump(), ensure_ascii=False) for tool in tools)
    example = _TAGGED.write("NAME", "ARGUMENTS")
    text = f"You have these tools:\n{listed}\n\nIf one of them is needed, call it in this way:\n{example}"
    return Message(role="system", content=text)


def _as_text(turn: Message) -> Message:
    if turn.role == "tool":
        return Message(role="user", content=f"<tool_response>\n{turn.content}\n</tool_response>")
    calls = (_TAGGED.write(call.name, call.arguments) for call in turn.calls)
    return Message(role=turn.role, content="\n".join(filter(None, (turn.content, *calls))))
