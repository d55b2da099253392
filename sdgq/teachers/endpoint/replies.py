"""A reply in the OpenAI API's terms, read as it comes."""

from sdgq.files.text import mend_surrogates
from sdgq.records import Usage, estimate_tokens
from sdgq.teachers.endpoint.features import Json
from sdgq.teachers.protocol import FinishReason, OnText, Reply, Request, TokenLogprob
from sdgq.teachers.reasoning import without_thinking
from sdgq.teachers.text import ReplyText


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
        self._reasoned = False
        self._half = ""

    @property
    def begun(self) -> bool:
        return bool(self._text.text)

    @property
    def has_thought(self) -> bool:
        counted = (self._usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        return bool(self._reasoned or counted or without_thinking(self._text.text) != self._text.text.strip())

    def add(self, part: Json) -> None:
        self._usage = part.get("usage") or self._usage
        for choice in (part.get("choices") or [])[:1]:
            message = choice.get("delta") or choice.get("message") or {}
            self._logprobs += _logprobs(choice.get("logprobs") or {})
            self._reasoned |= bool(message.get("reasoning") or message.get("reasoning_content"))
            if reason := self._text.add(self._mended(message.get("content") or choice.get("text") or "")):
                self.finish_reason, self.ended_here = reason, True
            elif choice.get("finish_reason") == "error":
                raise ValueError("its model failed halfway")
            elif choice.get("finish_reason"):
                self.finish_reason = "length" if choice["finish_reason"] in ("length", "content_filter") else "stop"

    def _mended(self, piece: str) -> str:
        """A chunk may end between the two halves of an escaped character."""
        piece = self._half + piece
        self._half = piece[-1:] if "\ud800" <= piece[-1:] <= "\udbff" else ""
        return mend_surrogates(piece.removesuffix(self._half))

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
        entries = [
            (
                entry["token"],
                entry["logprob"],
                [(one["token"], one["logprob"]) for one in entry.get("top_logprobs") or ()],
            )
            for entry in given["content"]
        ]
    else:
        tokens = given.get("tokens") or []
        tops = [list((top or {}).items()) for top in given.get("top_logprobs") or [None] * len(tokens)]
        entries = list(zip(tokens, given.get("token_logprobs") or [], tops, strict=False))
    return [
        TokenLogprob(token=mend_surrogates(token), logprob=value, top=tuple((mend_surrogates(t), p) for t, p in top))
        for token, value, top in entries
    ]
