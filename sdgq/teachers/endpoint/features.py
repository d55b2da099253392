"""A request in the OpenAI API's terms: as features, each with the forms that servers know it in."""

import json
import re
from typing import Any, NamedTuple

from sdgq.files.images import as_data_url
from sdgq.files.inert import inert_in_a_prompt
from sdgq.hashing import digest
from sdgq.teachers import images
from sdgq.teachers.endpoint.gbnf import from_regex
from sdgq.teachers.protocol import Constraint, Message, Request, Sampling
from sdgq.teachers.template import fold_system, render_chat

Json = dict[str, Any]

THINKING_TOKENS = 4096
"""What is added to the limit for a model that thinks, since its thoughts count towards it."""
# Settings beyond OpenAI's own are sent only if the user changed them.
_IF_CHANGED = ("top_p", "top_k", "min_p", "repeat_penalty", "frequency_penalty", "presence_penalty", "ignore_eos")


class Feature(NamedTuple):
    name: str
    forms: tuple[Json, ...]
    """The best first. The last is empty if a request can do without it."""
    shapes_reply: bool = True
    words: str = ""
    """A pattern for how errors name it, where its name will not do."""
    variant: str = ""
    """A server may take one variant and refuse another, as it does with schemas."""
    as_good: int = 0
    """How many forms after the first give the same reply."""


def features_of(request: Request, thinks: bool) -> list[Feature]:
    """The user's own fields, in `request.extra`, are sent as they are, and stand in for ours."""
    if request.task != "generate":
        return [_texts(request)]
    is_chat = not (isinstance(request.prompt, str) or request.template)
    found = [
        _prompt(request),
        _limit(request.sampling.max_tokens, thinks),
        *_sampling(request.sampling),
        *(_constraint(request.constraint) if request.constraint else ()),
        *([] if request.logprobs is None else [_logprobs(request.logprobs, is_chat)]),
        *(_without_thinking() if is_chat and not (request.thinking or "reasoning_effort" in request.extra) else ()),
        *_tools(request),
        _stream(),
    ]
    return [feature for feature in found if feature.name not in request.extra]


def _optional(name: str, *values: Any, shapes_reply: bool = True, words: str = "", variant: str = "") -> Feature:
    return Feature(name, (*({name: value} for value in values), {}), shapes_reply, words, variant)


def _texts(request: Request) -> Feature:
    if request.task == "rank":
        return Feature("documents", ({"query": request.prompt, "documents": list(request.texts)},))
    return Feature("input", ({"input": list(request.texts)},))


def _prompt(request: Request) -> Feature:
    if isinstance(request.prompt, str):
        suffix = {} if request.suffix is None else {"suffix": request.suffix}
        return Feature("prompt", ({"prompt": list(request.tokens) or request.prompt} | suffix,))
    if request.template:
        text = render_chat(request.template, request.prompt, thinking=request.thinking)
        return Feature("prompt", ({"prompt": text},))
    has_system = len(request.prompt) > 1 and request.prompt[0].role == "system"
    ways = (request.prompt, fold_system(request.prompt)) if has_system else (request.prompt,)
    forms = tuple({"messages": [_message(turn, request) for turn in way]} for way in ways)
    if has_system:
        return Feature("a system turn", forms, words=r"system\W+(role|message|prompt)|'system'")
    return Feature("messages", forms)


def _message(turn: Message, request: Request) -> Json:
    content = inert_in_a_prompt(turn.content)
    message: Json = {"role": turn.role, "content": content}
    if images.named_in(content, request.images):
        message["content"] = [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {"type": "image_url", "image_url": {"url": as_data_url(part.encoded)}}
            for part in images.parts(content, request.images)
        ]
    if turn.calls:
        message["tool_calls"] = [call.for_openai() for call in turn.calls]
    return message | ({"tool_call_id": turn.call_id} if turn.call_id else {})


def _tools(request: Request) -> list[Feature]:
    if not request.tools:
        return []
    form: Json = {"tools": [{"type": "function", "function": tool.model_dump()} for tool in request.tools]}
    form["tool_choice"] = request.tool_choice
    if request.tool_name:
        form["tool_choice"] = {"type": "function", "function": {"name": request.tool_name}}
    return [Feature("tools", (form,)), *[_optional("parallel_tool_calls", False)] * request.one_call]


def _limit(tokens: int, thinks: bool) -> Feature:
    """Only reasoning models insist on the second name."""
    forms = {"max_tokens": tokens + thinks * THINKING_TOKENS}, {"max_completion_tokens": tokens + THINKING_TOKENS}
    return Feature("max_tokens", forms, shapes_reply=False, words="max_completion_tokens")


def _sampling(sampling: Sampling) -> list[Feature]:
    changed = [name for name in _IF_CHANGED if getattr(sampling, name) != getattr(Sampling(), name)]
    found = [_optional(name, getattr(sampling, name)) for name in ("temperature", "seed", *changed)]
    # OpenAI takes four. All are applied to the reply here.
    return found + [_optional("stop", list(sampling.stop[:4]), shapes_reply=False)] * bool(sampling.stop)


def _constraint(constraint: Constraint) -> list[Feature]:
    """vLLM and llama-server each pass over the other's field, so both are sent."""
    if constraint.kind == "json":
        return [_schema(json.loads(constraint.source))]
    kind, source = constraint.kind, f" ?(?:{constraint.source})" if adds_first_space(constraint) else constraint.source
    grammar = source if kind == "gbnf" else from_regex(source)
    for_vllm = _optional("structured_outputs", {"grammar" if kind == "gbnf" else "regex": source}, variant=kind)
    return [for_vllm, *([_optional("grammar", grammar, variant=kind)] if grammar else [])]


def adds_first_space(constraint: Constraint) -> bool:
    """Some models begin every reply with a space, and a pattern must not mask the tokens that they would write.

    One that has its own space, flags or anchors is sent as it is.
    """
    return constraint.kind == "regex" and not re.search(r"\A( |\^|\(\?[a-z]+\))|(?<!\\)\$\Z", constraint.source)


def _schema(schema: Json) -> Feature:
    """OpenAI enforces only a strict schema, which must allow no other fields."""
    plain = {"name": "reply", "schema": schema}
    ways = [plain | {"strict": True}] * (schema.get("additionalProperties") is False) + [plain]
    values: list[Json] = [{"type": "json_schema", "json_schema": way} for way in ways]
    values += [{"type": "json_object"}] * (schema.get("type") == "object")
    return _optional("response_format", *values, words="response.format|json_schema|schema", variant=digest(schema))


def _logprobs(count: int, is_chat: bool) -> Feature:
    """Some servers give no more than five alternatives for a token."""
    counts = dict.fromkeys((min(count, 20 if is_chat else 5), min(count, 5)))
    forms = [{"logprobs": True, "top_logprobs": most} if is_chat else {"logprobs": most} for most in counts]
    return Feature("logprobs", (*forms, {}), words="(top_)?logprobs", variant=str(len(forms)), as_good=len(forms) - 1)


def _without_thinking() -> list[Feature]:
    efforts = ("none", "minimal", "low")
    return [
        _optional("chat_template_kwargs", {"enable_thinking": False}, shapes_reply=False),
        _optional("reasoning_effort", *efforts, shapes_reply=False, words="reasoning(.effort)?|think(ing)?"),
    ]


def _stream() -> Feature:
    """A stream shows that a slow server is alive, and lets a loop be ended early."""
    forms: tuple[Json, ...] = ({"stream": True, "stream_options": {"include_usage": True}}, {"stream": True}, {})
    return Feature("stream", forms, shapes_reply=False, words="stream(ing|_options)?")
