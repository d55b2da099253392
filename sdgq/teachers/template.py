"""Chat templates. They come from model files and pipelines that others wrote, so they run in a sandbox."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from sdgq.teachers.protocol import BadRequest, Message, Tool
from sdgq.teachers.reasoning import close_thinking

# Some templates print the date. The real one would give the same request another reply each day.
_FIXED_DAY = datetime(2025, 1, 1)


def render_chat(
    source: str,
    messages: Sequence[Message],
    *,
    bos: str = "",
    eos: str = "",
    thinking: bool = False,
    tools: Sequence[Tool] = (),
    for_reply: bool = True,
) -> str:
    """The prompt for `messages`, up to where the model's reply begins."""

    def render(turns: Sequence[Message]) -> str:
        return _compile(source).render(
            messages=[_for_template(turn, _wants_parts(source)) for turn in turns],
            prompt="\n\n".join(turn.content for turn in turns),
            bos_token=bos,
            eos_token=eos,
            add_generation_prompt=for_reply,
            enable_thinking=thinking,
            thinking=thinking,
            **({"tools": [{"type": "function", "function": tool.model_dump()} for tool in tools]} if tools else {}),
        )

    try:
        has_system = len(messages) > 1 and messages[0].role == "system"
        text = render(fold_system(messages) if has_system and not _takes_system(source) else messages)
    except (jinja2.TemplateError, TypeError, ValueError, OverflowError) as error:
        raise BadRequest(f"The chat template refused the messages: {error}") from error
    return text if thinking else close_thinking(text, source)


def _for_template(turn: Message, in_parts: bool) -> dict[str, Any]:
    shown: dict[str, Any] = {
        "role": turn.role,
        "content": [{"type": "text", "text": turn.content}] if in_parts else turn.content,
    }
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": json.loads(call.arguments)}}
        for call in turn.calls
    ]
    return shown | ({"tool_calls": calls} if calls else {}) | ({"tool_call_id": turn.call_id} if turn.call_id else {})


@lru_cache(maxsize=32)
def _wants_parts(source: str) -> bool:
    """Some vision models' templates print a message only if it is a list of parts."""
    probe = Message(role="user", content="USER-PROBE")
    return [_shows(source, [_for_template(probe, parts)], probe.content) for parts in (False, True)] == [False, True]


@lru_cache(maxsize=32)
def _takes_system(source: str) -> bool:
    """Some templates raise on a system turn, and some drop it without a word."""
    turns = [Message(role="system", content="SYSTEM-PROBE"), Message(role="user", content="Hello")]
    return _shows(source, [_for_template(turn, _wants_parts(source)) for turn in turns], "SYSTEM-PROBE")


def _shows(source: str, turns: list[dict[str, Any]], text: str) -> bool:
    try:
        return text in _compile(source).render(messages=turns, bos_token="", eos_token="")
    except (jinja2.TemplateError, TypeError):
        return False


def fold_system(messages: Sequence[Message]) -> list[Message]:
    system, first, *rest = messages
    return [Message(role=first.role, content=f"{system.content}\n\n{first.content}"), *rest]


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


@lru_cache(maxsize=32)
def _compile(source: str) -> jinja2.Template:
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    sandbox.globals.update(raise_exception=_refuse, strftime_now=_FIXED_DAY.strftime)
    sandbox.filters["tojson"] = lambda value, **options: json.dumps(value, **{"ensure_ascii": False} | options)
    for tag in ("generation", "endgeneration"):  # Marks for trainers, which Jinja does not know.
        for left, right in (("{% ", " %}"), ("{%- ", " -%}"), ("{%- ", " %}"), ("{% ", " -%}")):
            source = source.replace(left + tag + right, "")
    return sandbox.from_string(source)
