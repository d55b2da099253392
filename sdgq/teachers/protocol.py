"""What a pipeline knows of a model: requests, replies and the call between them."""

import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol, runtime_checkable

from sdgq.errors import SdgqError
from sdgq.records import Identity, Record, Usage


class Message(Record):
    role: str
    content: str


class Constraint(Record):
    """The shape that a reply must have. `source` is a JSON schema, a regex, or a GBNF grammar."""

    kind: Literal["json", "regex", "gbnf"]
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
    full_batch_seconds: float | None = None
    """What a token takes while batches are full, where that was measured at start-up."""
    setback: tuple[str, float] | None = None
    """The last error that is being waited out, and when the wait ends."""

    def describe_setback(self) -> str:
        if not (self.setback and self.in_flight):
            return ""
        seconds = math.ceil(self.setback[1] - time.monotonic())
        return f"{self.setback[0]} Trying again {f'in {seconds} s' if seconds > 0 else 'now'}."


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
    def __init__(self, needed: int | None, context: int | None) -> None:
        self.needed = needed
        sizes = f" ({needed} tokens, and the context holds {context})" if needed else ""
        super().__init__(f"The prompt is too long for the model{sizes}. Raise --ctx, or shorten the input.")


class RequestFailed(SdgqError):
    """This request failed again and again while others passed. A later try may pass too."""


class TeacherBroken(SdgqError):
    """No request can be answered: the worker should hand its jobs back and stop."""
