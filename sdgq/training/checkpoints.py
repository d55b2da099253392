"""A training's progress: told now and then, and saved, so that a kill costs little."""

import json
import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from sdgq.output import duration

log = logging.getLogger(__name__)

_TELL_EVERY_SECONDS, _SAVE_EVERY_SECONDS = 15, 60
_SAVING_SHARE = 0.05


class Progress(TrainerCallback):  # type: ignore[misc]
    def __init__(self, doing: str) -> None:
        self._doing = doing

    def on_train_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._first, self._began = state.global_step, time.monotonic()
        self._told = self._began
        if self._first:
            log.info("Resuming at step %d of %d.", self._first, state.max_steps)

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        if (now := time.monotonic()) - self._told > _TELL_EVERY_SECONDS:
            step, steps, self._told = state.global_step, state.max_steps, now
            left = duration((now - self._began) / (step - self._first) * (steps - step))
            log.info("%s: %d%%, step %d of %d, about %s left.", self._doing, 100 * step // steps, step, steps, left)


class Saves(TrainerCallback):  # type: ignore[misc]
    """By the clock, since a step takes from milliseconds to minutes. A slow disk makes them rarer."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._due = time.monotonic() + _SAVE_EVERY_SECONDS

    def on_step_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._ended = time.monotonic()
        control.should_save = self._ended >= self._due

    def on_save(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        now = time.monotonic()
        self._due = now + max(_SAVE_EVERY_SECONDS, (now - self._ended) / _SAVING_SHARE)


def latest(folder: Path) -> str | None:
    """A checkpoint's state is written last, so one that a kill cut short has none."""
    steps = {}
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            steps[json.loads(state.read_bytes())["global_step"]] = str(state.parent)
    return steps[max(steps)] if steps else None
