"""A training's progress: told as a wait, and saved, so that a kill costs little."""

import json
import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers import TrainerCallback

from sdgq import waits

log = logging.getLogger(__name__)

_SAVE_EVERY_SECONDS = 60
_SAVING_SHARE = 0.05


class Progress(TrainerCallback):  # type: ignore[misc]
    def __init__(self, doing: str) -> None:
        self._doing = doing

    def on_train_begin(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        if state.global_step:
            log.info("Resuming at step %d of %d.", state.global_step, state.max_steps)
        waits.move_on(self._doing, lambda: state.global_step / state.max_steps)

    def on_train_end(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        waits.move_on("Saving the weights")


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
