"""A worker's rates, as moving averages of what its teacher has done."""

import time
from dataclasses import dataclass, replace

from sdgq.teachers.protocol import Meter

_MEMORY_SECONDS = 60.0
"""On a slow CPU, batches fill and empty over minutes."""
_LATELY_SECONDS = 5.0


@dataclass
class _Rate:
    """An amount over a time, in which the past fades."""

    memory: float
    amount: float = 0.0
    seconds: float = 0.0

    def add(self, amount: float, seconds: float) -> None:
        kept = 0.5 ** (seconds / self.memory)
        self.amount, self.seconds = self.amount * kept + amount, self.seconds * kept + seconds

    @property
    def value(self) -> float | None:
        return self.amount / self.seconds if self.amount > 0 and self.seconds else None


class RateTracker:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._last, self._read_at = replace(meter), time.monotonic()
        self._prompt, self._decode, self._jobs = (_Rate(_MEMORY_SECONDS) for _ in range(3))
        self._lately = _Rate(_LATELY_SECONDS)

    def job_took(self, seconds: float, tokens: int) -> None:
        if tokens:
            self._jobs.add(tokens, seconds)

    def read(self) -> dict[str, float | None]:
        """The fields of a `WorkerStatus`."""
        now, last, at = replace(self._meter), self._last, time.monotonic()
        prompt, generated = (now.prompt_tokens - last.prompt_tokens, now.generated_tokens - last.generated_tokens)
        self._prompt.add(prompt, now.prompt_seconds - last.prompt_seconds)
        self._decode.add(generated, now.generate_seconds - last.generate_seconds)
        self._lately.add(prompt + generated, at - self._read_at)
        self._last, self._read_at = now, at
        # The engine gives a job that is alone all of its time. Of an endpoint, only what jobs took is known.
        pace = 1 / self._jobs.value if self._jobs.value and now.free_room is None else 0.0
        return {
            "prompt_rate": self._prompt.value,
            "decode_rate": self._decode.value,
            "current_rate": self._lately.value or 0.0,
            "pace": pace,
            "free_room": now.free_room,
            "in_flight": now.in_flight,
        }
