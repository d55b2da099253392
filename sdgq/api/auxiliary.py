"""Work for a second model, before a run or after it. Each piece is a run of its own, with the same recovery."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sdgq import extras
from sdgq.api.model_runs import ModelRuns
from sdgq.api.session import Session, session
from sdgq.api.status import OnStatus, ignore
from sdgq.broker import rq
from sdgq.files.images import to_base64
from sdgq.records import Row
from sdgq.routing import Requirements, unmet
from sdgq.worker.settings import Settings, prepare, settings_for_second

if TYPE_CHECKING:
    from numpy.typing import NDArray

_TEXTS_A_REQUEST = 32
_LONGEST_TEXT = 2000


@dataclass(frozen=True)
class AuxiliaryRuns:
    redis_url: str | None = None
    settings: Settings | None = None
    """Those of the command's own model, if it has one."""
    on_status: OnStatus = ignore

    def check(self, model: str | None, ability: str) -> None:
        """Raises now what would be raised about the model after a long run."""
        if model:
            if ability == "embed":
                extras.require("embeddings")
            with self._runs_of(model, ability):
                pass

    def caption(self, model: str, pictures: Sequence[tuple[bytes, bool]]) -> list[str]:
        """The text of each picture that is a scan, and what each other one shows. Empty where the model failed."""
        rows = [{"image": {"bytes": to_base64(data)}, "is_scan": is_scan} for data, is_scan in pictures]
        with self._runs_of(model, "generate", "images") as runs:
            return [text or "" for text in runs.each("look", rows, lambda row: row.columns["result"], len(rows))]

    def embed(self, model: str, texts: Sequence[str]) -> "NDArray[Any]":
        """A row of length 1 for each text."""
        import numpy as np

        extras.require("embeddings")
        clipped = [text.strip()[:_LONGEST_TEXT] or "." for text in texts]
        rows = [{"texts": clipped[at : at + _TEXTS_A_REQUEST]} for at in range(0, len(texts), _TEXTS_A_REQUEST)]
        with self._runs_of(model, "embed") as runs:
            return np.concatenate([batch for batch in runs.each("embed", rows, _unit_vectors) if batch is not None])

    @contextmanager
    def _runs_of(self, model: str, *abilities: str) -> Iterator[ModelRuns]:
        """The fleet does the work if it has the model, and else a worker here."""
        with session(self.redis_url, temporary=True) as opened:
            if _in_fleet(opened, model, abilities):
                deterministic = bool(self.settings and self.settings.deterministic)
                yield ModelRuns.on_fleet(opened, model, deterministic, self.on_status)
            else:
                own = prepare(settings_for_second(model, self.settings), abilities=abilities)
                yield ModelRuns(opened, *own, 1, self.on_status)


def _unit_vectors(row: Row) -> "NDArray[Any]":
    import numpy as np

    batch = np.stack([np.frombuffer(base64.b64decode(one), "<f4") for one in row.columns["result"]])
    return np.asarray(batch / np.linalg.norm(batch, axis=1, keepdims=True), np.float16)


def _in_fleet(opened: Session, model: str, abilities: tuple[str, ...]) -> bool:
    need = Requirements(model=model, abilities=abilities)
    return any(not (worker.only_run or unmet(worker, need)) for worker in rq.workers(opened.redis))
