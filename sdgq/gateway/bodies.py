"""The request bodies that the endpoint takes. A parameter that is not here is refused, never ignored."""

import json
import secrets
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, model_validator

from sdgq.gateway.errors import ApiError
from sdgq.hashing import seed_from
from sdgq.teachers.protocol import Constraint, Request, Sampling

MOST_CHOICES = 1024
MOST_TEXT_BYTES = 8_000_000
AHEAD_OF_JOBS = 1
UNTIL_CONTEXT_IS_FULL = 1_000_000

Penalty = Annotated[float, Field(ge=-2, le=2)]
Tokens = Annotated[int, Field(ge=1, le=UNTIL_CONTEXT_IS_FULL)]
TokenIds = Annotated[list[Annotated[int, Field(strict=True)]], Field(min_length=1)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _empty_is_unset(cls, given: Any) -> Any:
        """Clients send null for what is not set, and an empty list or object for what they do not use."""
        if not isinstance(given, dict):
            return given
        known = {*cls.model_fields, "schema"}
        return {
            key: value for key, value in given.items() if value is not None and (key in known or value not in ([], {}))
        }


class JsonSchema(Strict):
    name: str = ""
    description: str = ""
    strict: bool = True
    shape: dict[str, Any] = Field(alias="schema")


class ResponseFormat(Strict):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class StreamOptions(Strict):
    include_usage: bool = False


class Body(Strict):
    most_bytes: ClassVar[int] = MOST_TEXT_BYTES

    model: str | None = None
    user: str = ""
    store: bool = False
    metadata: dict[str, str] = Field(default_factory=dict)
    safety_identifier: str = ""
    prompt_cache_key: str = ""
    """These five are for OpenAI's own records, and have no bearing on a reply."""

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
        """In the order of their results."""
        raise NotImplementedError


class GenerationBody(Body):
    n: int = Field(1, ge=1)
    seed: int | None = None
    temperature: float = Field(1.0, ge=0, le=2)
    top_p: float = Field(1.0, ge=0, le=1)
    top_k: int = Field(Sampling().top_k, ge=-1, le=1_000_000)
    min_p: float = Field(0.0, ge=0, le=1)
    frequency_penalty: Penalty = 0.0
    presence_penalty: Penalty = 0.0
    repeat_penalty: float = Field(
        1.0, gt=0, le=10, validation_alias=AliasChoices("repeat_penalty", "repetition_penalty")
    )
    ignore_eos: bool = False
    stop: (
        Annotated[str, Field(max_length=256)]
        | Annotated[list[Annotated[str, Field(max_length=256)]], Field(max_length=16)]
    ) = ""
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    response_format: ResponseFormat = ResponseFormat(type="text")
    grammar: str | None = None

    def _requests(self, prompts: list[dict[str, Any]], max_tokens: int) -> list[Request]:
        """One for each choice. A prompt comes with the other fields that are its route's own."""
        if len(prompts) * self.n > MOST_CHOICES:
            raise ApiError(400, f"A request may ask for {MOST_CHOICES} choices at most: prompts times n.", param="n")
        settings: dict[str, Any] = self.model_dump(include=set(Sampling.model_fields) - {"seed", "stop"}) | {
            "max_tokens": max_tokens
        }
        stop = (self.stop,) if isinstance(self.stop, str) else tuple(self.stop)
        constraint = self._constraint()
        return [
            Request(
                **prompt,
                sampling=Sampling(**settings, stop=tuple(filter(None, stop)), seed=self._seed(sample)),
                constraint=constraint,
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


class CompletionBody(GenerationBody):
    prompt: str | Annotated[list[str] | TokenIds | list[TokenIds], Field(min_length=1)]
    suffix: str = ""
    max_tokens: int = Field(16, ge=0, le=UNTIL_CONTEXT_IS_FULL)
    echo: bool = False
    logprobs: int | None = Field(None, ge=0, le=20)
    best_of: Literal[1] = 1

    def requests(self) -> list[Request]:
        is_one = isinstance(self.prompt, str) or isinstance(self.prompt[0], int)
        prompts: list[Any] = [self.prompt] if is_one else list(self.prompt)
        if self.suffix and (self.echo or not isinstance(prompts[0], str)):
            raise ApiError(400, "`suffix` goes with a prompt of text, and without `echo`.", param="suffix")
        if not (self.max_tokens or self.echo):
            raise ApiError(400, "max_tokens: 0 is of use only with `echo`.", param="max_tokens")
        shared = {"logprobs": self.logprobs, "scores_prompt": self.echo and self.logprobs is not None}
        given = ({"prompt": one} if isinstance(one, str) else {"prompt": "", "tokens": one} for one in prompts)
        return self._requests([one | shared | {"suffix": self.suffix or None} for one in given], self.max_tokens)
