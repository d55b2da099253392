"""Our requests and replies in the OpenAI API's terms."""

import json
from typing import Any

from sdgq.records import Usage, estimate_tokens
from sdgq.teachers.protocol import FinishReason, OnText, Reply, Request, Sampling, TokenLogprob
from sdgq.teachers.template import render_chat
from sdgq.teachers.text import ReplyText

Json = dict[str, Any]

# Settings beyond OpenAI's own are sent only if the user changed them.
_IF_CHANGED = ("top_p", "top_k", "min_p", "repeat_penalty", "frequency_penalty", "presence_penalty", "ignore_eos")


def required_fields(request: Request) -> Json:
    sampling, fields = request.sampling, Json()
    if isinstance(request.prompt, str):
        fields["prompt"] = request.prompt
    elif request.template:
        fields["prompt"] = render_chat(request.template, request.prompt, thinking=request.thinking)
    else:
        fields["messages"] = [turn.model_dump() for turn in request.prompt]
    if sampling.stop:
        fields["stop"] = list(sampling.stop[:4])  # OpenAI's limit. All are applied to the reply here.
    changed = {name: value for name, value in sampling if name in _IF_CHANGED and value != getattr(Sampling(), name)}
    return fields | changed | {"max_tokens": sampling.max_tokens, "temperature": sampling.temperature} | request.extra


def optional_fields(request: Request, is_chat: bool) -> dict[str, Json]:
    """What not every server has, by feature, the likeliest to be refused first."""
    features: dict[str, Json] = {}
    if request.constraint and request.constraint.kind == "json":
        schema = {"name": "reply", "schema": json.loads(request.constraint.source)}
        features["response_format"] = {"response_format": {"type": "json_schema", "json_schema": schema}}
    if request.constraint and request.constraint.kind == "gbnf":
        features["grammar"] = {"grammar": request.constraint.source}
    if request.logprobs is not None:
        count = min(request.logprobs, 20 if is_chat else 5)
        features["logprobs"] = {"logprobs": True, "top_logprobs": count} if is_chat else {"logprobs": count}
    features["stream_options"] = {"stream_options": {"include_usage": True}}
    features["seed"] = {"seed": request.sampling.seed}
    # A stream shows that a slow server is alive, and lets a loop be ended early.
    features["stream"] = {"stream": True}
    return features


class ReplyReader:
    """Builds a reply from a whole response, or from the chunks of a streamed one."""

    def __init__(self, request: Request, on_text: OnText | None) -> None:
        self.finish_reason: FinishReason | None = None
        self.ended_here = False
        self.chunks = 0
        self._request = request
        self._text = ReplyText(request.sampling, on_text)
        self._logprobs: list[TokenLogprob] = []
        self._usage: Json = {}

    @property
    def begun(self) -> bool:
        return bool(self._text.text)

    def add(self, part: Json) -> None:
        self._usage = part.get("usage") or self._usage
        for choice in (part.get("choices") or [])[:1]:
            message = choice.get("delta") or choice.get("message") or {}
            self._logprobs += _logprobs(choice.get("logprobs") or {})
            if reason := self._text.add(message.get("content") or choice.get("text") or ""):
                self.finish_reason, self.ended_here = reason, True
            elif choice.get("finish_reason"):
                self.finish_reason = "length" if choice["finish_reason"] in ("length", "content_filter") else "stop"

    def reply(self) -> Reply:
        text, prompt = self._text.finish(), self._request.prompt
        sent = prompt if isinstance(prompt, str) else "".join(turn.content for turn in prompt)
        usage = Usage(
            prompt=self._usage.get("prompt_tokens") or estimate_tokens(sent),
            prompt_reused=(self._usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            generated=self._usage.get("completion_tokens") or estimate_tokens(text),
        )
        return Reply(text=text, finish_reason=self.finish_reason or "stop", logprobs=tuple(self._logprobs), usage=usage)


def _logprobs(given: Json) -> list[TokenLogprob]:
    if given.get("content"):
        return [
            TokenLogprob(
                token=entry["token"],
                logprob=entry["logprob"],
                top=tuple((other["token"], other["logprob"]) for other in entry.get("top_logprobs") or ()),
            )
            for entry in given["content"]
        ]
    tokens = given.get("tokens") or []
    tops = given.get("top_logprobs") or [None] * len(tokens)
    entries = zip(tokens, given.get("token_logprobs") or [], tops, strict=False)
    return [TokenLogprob(token=token, logprob=value, top=tuple((top or {}).items())) for token, value, top in entries]
