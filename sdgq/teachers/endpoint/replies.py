"""A reply in the OpenAI API's terms, read as it comes."""

from collections import defaultdict

from sdgq.files.text import mend_surrogates
from sdgq.records import Usage, estimate_tokens
from sdgq.teachers.endpoint.features import Json, adds_first_space
from sdgq.teachers.protocol import FinishReason, OnText, Reply, Request, TokenLogprob, ToolCall
from sdgq.teachers.reasoning import without_thinking
from sdgq.teachers.text import ReplyText
from sdgq.teachers.vectors import pack_vector


class ReplyReader:
    """Builds a reply from a whole response, or from the chunks of a streamed one."""

    def __init__(self, request: Request, on_text: OnText | None) -> None:
        self.finish_reason: FinishReason | None = None
        self.ended_here = False
        self.chunks, self.task = 0, request.task
        self._request = request
        self._text = ReplyText(request.sampling, on_text)
        self._logprobs: list[TokenLogprob] = []
        self._usage: Json = {}
        self._thoughts, self._is_cut = "", False
        self._half = ""
        self._added = " " if request.constraint and adds_first_space(request.constraint) else ""
        """What the server was allowed to put before the reply."""
        self._calls: dict[int, dict[str, str]] = defaultdict(lambda: {"id": "", "name": "", "arguments": ""})
        self._results: Json = {}

    @property
    def begun(self) -> bool:
        return bool(self._text.text)

    @property
    def prompt_tokens(self) -> int:
        """By the server's count. 0 if it gave none."""
        return self._usage.get("prompt_tokens") or 0

    @property
    def has_thought(self) -> bool:
        """Thoughts that are not shown are counted, or are billed beyond the reply, or have used up its limit."""
        text, written = self._text.text, self._usage.get("completion_tokens") or 0
        counted = (self._usage.get("completion_tokens_details") or {}).get("reasoning_tokens")
        is_spent = self._is_cut and not self._calls and len(text.encode()) < max(written, 1)
        is_shown = self._thoughts or without_thinking(text) != text.strip()
        return bool(is_shown or counted or self._billed > written or is_spent)

    @property
    def _billed(self) -> int:
        beyond_prompt = (self._usage.get("total_tokens") or 0) - self.prompt_tokens if self.prompt_tokens else 0
        return max(self._usage.get("completion_tokens") or 0, beyond_prompt)

    def add(self, part: Json) -> None:
        self._usage = part.get("usage") or self._usage
        if self._request.task != "generate":
            self._results = _results(self._request, part)
        for choice in (part.get("choices") or [])[:1]:
            message = choice.get("delta") or choice.get("message") or {}
            self._logprobs += _logprobs(choice.get("logprobs") or {})
            self._add_calls(message.get("tool_calls") or [])
            content = message.get("content") or choice.get("text") or ""
            self._thoughts += str(message.get("reasoning") or message.get("reasoning_content") or "")
            self._thoughts += "" if isinstance(content, str) else _joined(content, "thinking")
            self._is_cut |= choice.get("finish_reason") == "length"
            if piece := _joined(content, "text"):
                piece, self._added = piece.removeprefix(self._added), ""
            if reason := self._text.add(self._mended(piece)):
                self.finish_reason, self.ended_here = reason, True
            elif choice.get("finish_reason") == "error":
                raise ValueError("its model failed halfway")
            elif choice.get("finish_reason"):
                self.finish_reason = "length" if choice["finish_reason"] in ("length", "content_filter") else "stop"

    def _add_calls(self, pieces: list[Json]) -> None:
        for number, piece in enumerate(pieces):
            call, function = self._calls[piece.get("index", number)], piece.get("function") or {}
            call["id"], call["name"] = piece.get("id") or call["id"], function.get("name") or call["name"]
            call["arguments"] += function.get("arguments") or ""

    def _mended(self, piece: str) -> str:
        """A chunk may end between the two halves of an escaped character."""
        piece = self._half + piece
        self._half = piece[-1:] if "\ud800" <= piece[-1:] <= "\udbff" else ""
        return mend_surrogates(piece.removesuffix(self._half))

    def reply(self) -> Reply:
        self._text.add(mend_surrogates("" if self.ended_here else self._half))
        text, thoughts = self._text.finish(), mend_surrogates(self._thoughts)
        usage = Usage(
            prompt=self.prompt_tokens or estimate_tokens(self._request.text),
            prompt_reused=(self._usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0,
            generated=self._billed or estimate_tokens(thoughts + text),
        )
        calls = tuple(
            ToolCall(**{key: mend_surrogates(value) for key, value in one.items()}) for one in self._calls.values()
        )
        more = {"finish_reason": self.finish_reason or "stop", "logprobs": self._logprobs, "calls": calls}
        return Reply.model_validate({"text": text, "thoughts": thoughts, "usage": usage} | more | self._results)


def _joined(content: str | list[Json], kind: str) -> str:
    """Mistral's API gives a model that thinks a list of parts, whose thoughts are lists again."""
    if isinstance(content, str):
        return content
    return "".join(_joined(part.get(kind) or "", "text") for part in content)


def _results(request: Request, whole: Json) -> Json:
    """One for each text, in their order."""
    given = {one["index"]: one for one in whole["results" if request.task == "rank" else "data"]}
    ordered = [given[index] for index in range(len(request.texts))]
    if request.task == "rank":
        return {"scores": [float(one["relevance_score"]) for one in ordered]}
    return {"vectors": [pack_vector(one["embedding"]) for one in ordered]}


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
