"""What went wrong with a request, and what that says of whose fault it is."""

import re
import time
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

import httpx2
import openai

from sdgq.output import safe
from sdgq.teachers.endpoint.address import Endpoint

_TOO_LONG = re.compile(
    r"context (length|size|window)|maximum context|too (long|large)|exceeds? .*context|tokens\W+must be less"
    r"|max_(completion_)?tokens\b.*(maximum|at most|valid range|less than)",
    re.I,
)
_FLAGGED = re.compile(r"moderation|flagged|content.(filter|management|policy)|usage polic", re.I)
_CREDIT = re.compile(r"insufficient.(quota|credit|balance|funds)|credit balance|billing", re.I)
_MOST_CHARACTERS = 300


class ErrorKind(Enum):
    BARRED = auto()
    """Everyone's, at once: the key, the model's name or the credit."""
    TOO_LONG = auto()
    FLAGGED = auto()
    REFUSED = auto()
    """This and the two before are the row's, if the server takes other requests meanwhile."""
    OUTAGE = auto()
    """A refusal, where it takes none."""
    BUSY = auto()
    ERROR = auto()
    DOWN = auto()
    TIMEOUT = auto()
    EMPTY = auto()


TRIES = {
    ErrorKind.FLAGGED: 1,
    ErrorKind.REFUSED: 3,
    ErrorKind.OUTAGE: 5,
    ErrorKind.BUSY: 60,
    ErrorKind.ERROR: 8,
    ErrorKind.DOWN: 8,
    ErrorKind.TIMEOUT: 3,
    ErrorKind.EMPTY: 4,
}
"""How often a request may meet each. With the back-off, eight tries take about a minute."""


class EndpointError(Exception):
    """Its text follows the endpoint's name in a message, and has no secret."""

    def __init__(self, kind: ErrorKind, text: str, objection: str = "", wait: float = 0.0) -> None:
        super().__init__(text)
        self.kind, self.wait = kind, wait
        self.objection = objection
        """The server's own words for a refusal, in which it may name a field."""


def classify(error: Exception, endpoint: Endpoint) -> EndpointError:
    if isinstance(error, openai.APITimeoutError | httpx2.TimeoutException):
        return EndpointError(
            ErrorKind.TIMEOUT, f"was silent for {endpoint.timeout:g} s. Raise --timeout, or lower --concurrency."
        )
    if isinstance(error, openai.APIConnectionError) and isinstance(error.__cause__, httpx2.ConnectError):
        cause = shown(str(error.__cause__)).rstrip(".")
        remedy = (
            "Give its CA with --tls-ca." if "CERTIFICATE" in cause.upper() else "Start it, or check --endpoint-url."
        )
        return EndpointError(ErrorKind.DOWN, f"is down or cannot be reached ({cause}). {remedy}")
    if isinstance(error, openai.APIStatusError):
        return answered(error.status_code, error.body or error.message, endpoint, _retry_after(error.response))
    if isinstance(error, openai.APIError) and error.body:
        return in_reply(error.body, endpoint)
    origin = error.__cause__ or error
    return EndpointError(
        ErrorKind.ERROR, f"broke off or garbled its reply: {shown(str(origin) or type(origin).__name__)}"
    )


def in_reply(body: Any, endpoint: Endpoint) -> EndpointError:
    """An error that came with the status 200, as one does once a stream has begun."""
    code = body.get("code") if isinstance(body, dict) else None
    return answered(code if isinstance(code, int) else 500, body, endpoint)


def answered(status: int, body: Any, endpoint: Endpoint, wait: float = 0.0) -> EndpointError:
    details = body if isinstance(body, dict) else {"message": body}
    # OpenRouter passes a provider's own error on as `raw`.
    raw = details["metadata"].get("raw") if isinstance(details.get("metadata"), dict) else None
    message = " ".join(str(part) for part in (details.get("message") or body, raw) if part)
    objection = " ".join(str(part) for part in (message, details.get("param"), details.get("code")) if part)
    text, kind = f"answered {status}: {shown(message)}", _kind(status, objection, wait)
    text = f"{text} {_remedy(status, objection, endpoint)}" if kind is ErrorKind.BARRED else text
    return EndpointError(kind, text, objection, wait)


def _kind(status: int, objection: str, wait: float) -> ErrorKind:
    if status in (401, 404) or (status == 402 and not wait) or "insufficient_quota" in objection:
        return ErrorKind.BARRED
    if status == 500 and re.search("is not supported|too large to process", objection):  # llama-server's refusals.
        status = 400
    if status in (402, 429):
        return ErrorKind.BUSY
    if status == 501:
        return ErrorKind.REFUSED
    if status >= 500 or status in (408, 409):
        return ErrorKind.ERROR
    if _FLAGGED.search(objection):
        return ErrorKind.FLAGGED
    is_too_long = status == 413 or (_TOO_LONG.search(objection) and "logprobs" not in objection)
    return ErrorKind.TOO_LONG if is_too_long else ErrorKind.REFUSED


def _remedy(status: int, objection: str, endpoint: Endpoint) -> str:
    if status == 402 or _CREDIT.search(objection):
        return "Add credit to the account."
    return "Check --model, and that --endpoint-url ends in /v1." if status == 404 else f"Check {endpoint.key_variable}."


def shown(words: str) -> str:
    """A server's words. Some quote the key or the URL that they were sent."""
    line = " ".join(safe(words, shortest_secret=1).split())[:_MOST_CHARACTERS]
    return line if line.endswith((".", "!", "?")) else f"{line}."


def _retry_after(response: httpx2.Response) -> float:
    value = response.headers.get("retry-after", "0")
    try:
        seconds = float(value) if value[:1].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0.0
    return min(seconds, 3600.0)
