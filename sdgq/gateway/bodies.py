"""The request bodies that the endpoint takes. A parameter that is not here is refused, never ignored."""

import json
import secrets
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from sdgq.gateway.errors import ApiError
from sdgq.hashing import seed_from
from sdgq.teachers.protocol import Constraint, Message, Request, Sampling

MOST_CHOICES = 1024
AHEAD_OF_JOBS = 1
_UNTIL_CONTEXT_IS_FULL = 1_000_000

Penalty = Annotated[float, Field(ge=-2, le=2)]
Tokens = Annotated[int, Field(ge=1, le=_UNTIL_CONTEXT_IS_FULL)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _null_is_unset(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class JsonSchema(_Strict):
    name: str = ""
    description: str = ""
    strict: bool = True
    shape: dict[str, Any] = Field(alias="schema")


class ResponseFormat(_Strict):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class StreamOptions(_Strict):
    include_usage: bool = False


class Body(_Strict):
    model: str | None = None
    n: int = Field(1, ge=1)
    seed: int | None = None
    temperature: float = Field(1.0, ge=0, le=2)
    top_p: float = Field(1.0, ge=0, le=1)
    top_k: int = Field(Sampling().top_k, ge=-1, le=1_000_000)
    min_p: float = Field(0.0, ge=0, le=1)
    frequency_penalty: Penalty = 0.0
    presence_penalty: Penalty = 0.0
    repeat_penalty: float = Field(1.0, gt=0, le=10)
    ignore_eos: bool = False
    stop: (
        Annotated[str, Field(max_length=256)]
        | Annotated[list[Annotated[str, Field(max_length=256)]], Field(max_length=16)]
    ) = ""
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    response_format: ResponseFormat = ResponseFormat(type="text")
    grammar: str | None = None
    user: str = ""
    """A label for OpenAI's own records, which has no bearing on a reply."""

    @classmethod
    def read(cls, data: bytes) -> Self:
        try:
            return cls.model_validate_json(data)
        except ValidationError as error:
            fault = error.errors()[0]
            name = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                raise ApiError(
                    400, f"The parameter `{name}` is not supported.", "unsupported_parameter", name
                ) from None
            raise ApiError(
                400, f"{name or 'The body'}: {fault['msg']}.", param=name.partition(".")[0] or None
            ) from None

    def requests(self) -> list[Request]:
        """One for each choice, in the order of their indexes."""
        raise NotImplementedError

    def _requests(self, prompts: list[Any], max_tokens: int, logprobs: int | None) -> list[Request]:
        if len(prompts) * self.n > MOST_CHOICES:
            raise ApiError(400, f"A request may ask for {MOST_CHOICES} choices at most: prompts times n.", param="n")
        settings: dict[str, Any] = self.model_dump(include=set(Sampling.model_fields) - {"seed", "stop"}) | {
            "max_tokens": max_tokens
        }
        stop = (self.stop,) if isinstance(self.stop, str) else tuple(self.stop)
        constraint = self._constraint()
        return [
            Request(
                prompt=prompt,
                sampling=Sampling(**settings, stop=tuple(filter(None, stop)), seed=self._seed(sample)),
                constraint=constraint,
                logprobs=logprobs,
                priority=AHEAD_OF_JOBS,
            )
            for prompt in prompts
            for sample in range(self.n)
        ]

    def _seed(self, sample: int) -> int:
        return secrets.randbits(31) if self.seed is None else seed_from(self.seed, sample)

    def _constraint(self) -> Constraint | None:
        wanted = self.response_format
        if wanted.type == "text":
            return Constraint(kind="gbnf", source=self.grammar) if self.grammar else None
        if self.grammar or (wanted.type == "json_schema" and wanted.json_schema is None):
            raise ApiError(400, "Give a `grammar`, or a `response_format` with its schema.", param="response_format")
        return Constraint(
            kind="json", source=json.dumps(wanted.json_schema.shape if wanted.json_schema else {"type": "object"})
        )


class CompletionBody(Body):
    prompt: str | Annotated[list[str], Field(min_length=1)]
    max_tokens: Tokens = 16
    echo: bool = False
    logprobs: int | None = Field(None, ge=0, le=20)
    best_of: Literal[1] = 1

    def requests(self) -> list[Request]:
        if self.echo and self.logprobs is not None:
            raise ApiError(400, "Log-probabilities of the prompt are not supported.", "unsupported_parameter", "echo")
        return self._requests(
            [self.prompt] if isinstance(self.prompt, str) else self.prompt, self.max_tokens, self.logprobs
        )


class TextPart(_Strict):
    type: Literal["text"]
    text: str


class Turn(_Strict):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[TextPart]

    def message(self) -> Message:
        text = self.content if isinstance(self.content, str) else "".join(part.text for part in self.content)
        return Message(role="system" if self.role == "developer" else self.role, content=text)


class ChatBody(Body):
    messages: list[Turn] = Field(min_length=1)
    max_tokens: Tokens = _UNTIL_CONTEXT_IS_FULL
    max_completion_tokens: Tokens | None = None
    logprobs: bool = False
    top_logprobs: int = Field(0, ge=0, le=20)

    def requests(self) -> list[Request]:
        chat = tuple(turn.message() for turn in self.messages)
        logprobs = self.top_logprobs if self.logprobs or self.top_logprobs else None
        return self._requests([chat], self.max_completion_tokens or self.max_tokens, logprobs)
