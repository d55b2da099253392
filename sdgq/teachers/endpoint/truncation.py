"""Whether a server has read all of a prompt. Ollama silently drops the start of one that is past its context."""

import asyncio
import re
from collections.abc import Awaitable, Callable

from sdgq.teachers.protocol import Request

_USUALLY_FITS, _SMALLEST_CONTEXT = 2000, 250
_PIECE = re.compile(r"[\u2e80-\ud7ff]{1,2}|[^\W\d]{1,8}|\d{1,3}|[^\w\s]+")
"""Few tokenizers make one token of more than this, so a text has about as many tokens as pieces, or more."""

Count = Callable[[Request], Awaitable[int]]
"""Asks the server for a prompt's tokens. 0 if it refuses the prompt."""


class Truncation:
    """No estimate fits every tokenizer, so a doubtful count is tested: it is a limit if a longer prompt has it too."""

    def __init__(self) -> None:
        # The extremes of the prompts that were read whole. Only one beyond them is doubted.
        self._most_tokens = self._most_pieces = _USUALLY_FITS
        self._fewest_tokens_a_piece = 1.0
        self._limits: set[int] = set()
        self._turn = asyncio.Lock()

    async def has_cut(self, request: Request, counted: int, count: Count) -> bool:
        if request.tokens or request.task != "generate":
            return False
        pieces = _pieces(request.text)
        last = pieces if isinstance(request.prompt, str) else _pieces(request.prompt[-1].content)
        if counted < min(max(last, 2), _SMALLEST_CONTEXT):  # That is no count: some servers send a fixed number.
            return False
        if not self._is_doubtful(counted, pieces, last):
            return False
        async with self._turn:
            if self._is_low(counted, last) and counted in self._limits:
                return True
            if not self._is_doubtful(counted, pieces, last):
                return False
            words = max(counted // 4, 64)
            longer = await count(_lengthened(request, words, in_last_turn=self._is_low(counted, last)))
            if longer == counted:
                self._limits.add(counted)
                return True
            room = words if longer >= counted + words else 0
            self._most_tokens = max(self._most_tokens, counted + room - 1, counted)
            self._most_pieces = max(self._most_pieces, pieces + room)
            if self._is_low(counted, last):
                self._fewest_tokens_a_piece = 0.95 * counted / last
            return False

    def _is_doubtful(self, counted: int, pieces: int, last: int) -> bool:
        is_long = counted > self._most_tokens or pieces > self._most_pieces
        return is_long or self._is_low(counted, last) or (counted in self._limits and counted >= _SMALLEST_CONTEXT)

    def _is_low(self, counted: int, last: int) -> bool:
        return counted < self._fewest_tokens_a_piece * last


def _pieces(text: str) -> int:
    return len(_PIECE.findall(text))


def _lengthened(request: Request, words: int, in_last_turn: bool) -> Request:
    """Where the server would have cut. It drops whole turns first, the oldest first, but never the system's."""
    filler, turns = "and " * words, request.prompt
    if isinstance(turns, str):
        return request.model_copy(update={"prompt": filler + turns})
    at = len(turns) - 1 if in_last_turn else next((n for n, turn in enumerate(turns) if turn.role != "system"), 0)
    longer = turns[at].model_copy(update={"content": filler + turns[at].content})
    return request.model_copy(update={"prompt": (*turns[:at], longer, *turns[at + 1 :])})
