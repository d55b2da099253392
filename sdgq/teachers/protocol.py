"""What a pipeline knows of a model: requests, replies and the call between them."""

import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

from sdgq.errors import SdgqError
from sdgq.records import ABILITIES, Identity, Record, Usage


class Tool(Record):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {"type": "object", "properties": {}}  # noqa: RUF012 (pydantic copies defaults)


class ToolCall(Record):
    id: str
    name: str
    arguments: str
    """In JSON."""

    def for_openai(self) -> dict[str, Any]:
        return {"id": self.id, "type": "function", "function": {"name": self.name, "arguments": self.arguments}}


class Message(Record):
    role: str
    content: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """The call that a tool's turn answers."""


class Constraint(Record):
    """The shape that a reply must have. `source` is a JSON schema, a regex, or a grammar."""

    kind: Literal["json", "regex", "gbnf", "lark"]
    source: str


class Sampling(Record):
    max_tokens: int = 256
    temperature: float = 0.0
    top_p: float = 1.0
    top_k: int = 40
    min_p: float = 0.0
    repeat_penalty: float = 1.0
    frequency_penalty: float = 0.0
    presence_penalty: float = 0.0
    seed: int = 0
    stop: tuple[str, ...] = ()
    end_loops: bool = False
    ignore_eos: bool = False


class Request(Record):
    """`prompt` is a chat, whose contents stay text, or a raw string, which may hold special tokens."""

    prompt: tuple[Message, ...] | str
    sampling: Sampling = Sampling()
    constraint: Constraint | None = None
    logprobs: int | None = None
    """How many alternatives to report for each token, among those that the constraint allows."""
    template: str | None = None
    """A Jinja chat template to use in place of the model's own."""
    thinking: bool = False
    extra: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    """Passed on to an endpoint as it is."""
    priority: int = 0
    """Higher goes first. It has no effect on the reply."""
    tokens: tuple[int, ...] = ()
    """In the prompt's place."""
    suffix: str | None = None
    """What is to follow the reply."""
    scores_prompt: bool = False
    """Whether `logprobs` applies to the prompt's tokens too."""
    images: dict[str, str] = {}  # noqa: RUF012
    """In base64, by the ids that the messages mark."""
    tools: tuple[Tool, ...] = ()
    tool_choice: Literal["auto", "required", "none"] = "auto"
    tool_name: str = ""
    """The only one that may be called."""
    one_call: bool = False
    task: Literal["generate", "embed", "rank"] = "generate"
    texts: tuple[str, ...] = ()
    """To embed, or to rank as answers to the prompt."""
    truncate: bool = False
    """Whether a text that is too long for a local model is cut, and not refused."""
    for_confidence: bool = False
    """`logprobs` is wanted only where the model has a choice, and is not worth asking a second time for."""

    def without_confidence(self) -> "Request":
        return self.model_copy(update={"logprobs": None, "for_confidence": False}) if self.for_confidence else self

    @property
    def text(self) -> str:
        prompt = self.prompt if isinstance(self.prompt, str) else "".join(turn.content for turn in self.prompt)
        return prompt + "".join(self.texts)

    @property
    def abilities(self) -> tuple[str, ...]:
        """What a model must be able to do for it."""
        used = {"tokens": self.tokens, "score": self.scores_prompt, "infill": self.suffix is not None}
        used |= {"images": bool(self.images), "tools": bool(self.tools)}
        return (self.task, *filter(used.get, used))


class TokenLogprob(Record):
    token: str
    logprob: float
    top: tuple[tuple[str, float], ...] = ()


FinishReason = Literal["stop", "length", "loop"]


class Reply(Record):
    text: str
    finish_reason: FinishReason = "stop"
    logprobs: tuple[TokenLogprob, ...] = ()
    usage: Usage = Usage()
    lacks: tuple[str, ...] = ()
    """What the request asked for and the server would not take."""
    prompt_text: str = ""
    """Of a prompt that was given as tokens."""
    prompt_logprobs: tuple[TokenLogprob, ...] = ()
    """The first token's is NaN, since nothing comes before it."""
    calls: tuple[ToolCall, ...] = ()
    vectors: tuple[str, ...] = ()
    """Each is little-endian float32 in base64, as in OpenAI's API."""
    scores: tuple[float, ...] = ()
    thoughts: str = ""
    """Those that a server sends apart from the text."""

    @property
    def is_empty(self) -> bool:
        return not (self.text.strip() or self.calls or self.vectors or self.scores)


OnText = Callable[[str], None]
Recall = Callable[[tuple[str, ...]], Awaitable[Reply | None]]
"""Gives the stored reply that was made with these lacks."""


@dataclass
class Meter:
    """Running totals that a teacher keeps, from which its worker works out rates."""

    prompt_tokens: int = 0
    prompt_seconds: float = 0.0
    generated_tokens: int = 0
    generate_seconds: float = 0.0
    in_flight: int = 0
    free_room: int | None = None
    unanswered: int = 0
    """The tokens that it has evaluated for the requests in flight, where it knows."""
    full_batch_cost: float | None = None
    """How many prompt tokens take as long as one that is generated in a full batch, where a rule tells."""
    backoff: tuple[str, float] | None = None
    """The last error that is being waited out, and when the wait ends."""

    def describe_backoff(self) -> str:
        if not (self.backoff and self.in_flight):
            return ""
        seconds = math.ceil(self.backoff[1] - time.monotonic())
        return f"{self.backoff[0]} Trying again {f'in {seconds} s' if seconds > 0 else 'now'}."


class Teacher(Protocol):
    identity: Identity
    meter: Meter

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        """Answer `request`. The pieces given to `on_text` add up to the reply. Cancel to free the slot."""


@runtime_checkable
class Negotiator(Protocol):
    """A teacher that finds out only by asking which parts of a request it must leave out."""

    async def negotiate(self, request: Request, on_text: OnText | None, recall: Recall | None) -> Reply: ...


class OwnedTeacher(Teacher, Protocol):
    """A teacher as its worker sees it."""

    concurrency: int

    async def close(self) -> None: ...


class BadRequest(SdgqError):
    """This request cannot be answered. Others can."""


class PromptTooLong(BadRequest):
    def __init__(self, needed: int | None, context: int | None, remedy: str = "Raise --ctx") -> None:
        self.needed = needed
        sizes = f" ({needed} tokens, and the context holds {context})" if needed else ""
        super().__init__(f"The prompt is too long for the model{sizes}. {remedy}, or shorten the input.")


class RequestFailed(SdgqError):
    """This request failed again and again while others passed. A later try may pass too."""


class TeacherBroken(SdgqError):
    """No request can be answered: the worker should hand its jobs back and stop."""


def refuse_unable(identity: Identity, request: Request) -> None:
    for ability in request.abilities:
        if ability not in identity.abilities:
            raise BadRequest(f"The model {identity.name} cannot {ABILITIES[ability]}.")
