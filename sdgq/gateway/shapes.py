"""Replies in the shapes that OpenAI's clients read."""

import math
import secrets
import time
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from sdgq.teachers.protocol import Reply, TokenLogprob

Json = dict[str, Any]


class ResponseBuilder:
    """For one HTTP request. A streamed chunk is a choice with a piece of the text, and only the last has a `reply`."""

    def __init__(self, model: str, chat: bool, stream: bool) -> None:
        self._chat, self._stream = chat, stream
        kind = ("chat.completion.chunk" if stream else "chat.completion") if chat else "text_completion"
        id = f"{'chatcmpl' if chat else 'cmpl'}-{secrets.token_hex(12)}"
        self._head = {"id": id, "object": kind, "created": int(time.time()), "model": model}
        self._begun: set[int] = set()

    def response(self, choices: list[Json], usage: Json | None = None) -> Json:
        return self._head | {"choices": choices, "usage": usage}

    def choice(self, index: int, text: str, reply: Reply | None = None) -> Json:
        tokens = (*reply.prompt_logprobs, *reply.logprobs) if reply else ()
        logprobs = (_chat_logprobs if self._chat else _text_logprobs)(tokens) if tokens else None
        choice: Json = {"index": index, "logprobs": logprobs, "finish_reason": reply and reply.finish_reason}
        if not self._chat:
            return choice | {"text": text}
        message: Json = ({} if index in self._begun else {"role": "assistant"}) | {"content": text}
        self._begun.add(index)
        if reply and reply.calls:
            calls = [call.for_openai() | ({"index": n} if self._stream else {}) for n, call in enumerate(reply.calls)]
            message |= {"content": text or None, "tool_calls": calls}
            choice["finish_reason"] = "tool_calls" if reply.finish_reason == "stop" else reply.finish_reason
        return choice | {"delta" if self._stream else "message": message}


def usage(replies: Sequence[Reply], n: int) -> Json:
    """A prompt counts once, however many choices it has."""
    prompt = sum(reply.usage.prompt for reply in replies[::n])
    cached = sum(min(reply.usage.prompt_reused for reply in replies[at : at + n]) for at in range(0, len(replies), n))
    generated = sum(reply.usage.generated for reply in replies)
    counts = {"prompt_tokens": prompt, "completion_tokens": generated, "total_tokens": prompt + generated}
    return counts | {"prompt_tokens_details": {"cached_tokens": cached}}


def _chat_logprobs(tokens: Sequence[TokenLogprob]) -> Json:
    def entry(token: str, logprob: float) -> Json:
        return {"token": token, "logprob": logprob, "bytes": None if "\ufffd" in token else list(token.encode())}

    return {
        "content": [entry(t.token, t.logprob) | {"top_logprobs": [entry(*other) for other in t.top]} for t in tokens]
    }


def _text_logprobs(tokens: Sequence[TokenLogprob]) -> Json:
    return {
        "tokens": [t.token for t in tokens],
        "token_logprobs": [None if math.isnan(t.logprob) else t.logprob for t in tokens],
        # Halves of characters all look alike, and the likeliest of them must be the one that stays.
        "top_logprobs": [None if math.isnan(t.logprob) else dict(reversed(t.top)) for t in tokens],
        "text_offset": [0, *accumulate(len(t.token) for t in tokens[:-1])],
    }
