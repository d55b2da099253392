"""Work for a second model, before a run or after it. Each piece is a run of its own, with the same recovery."""

import base64
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sdgq import extras
from sdgq.api.session import Session, session
from sdgq.api.status import OnStatus, ignore, wait
from sdgq.api.submit import submit
from sdgq.api.supervision import for_model, run_until_done
from sdgq.api.table_plans import table_plan
from sdgq.broker import rq
from sdgq.broker.reading import Reader
from sdgq.config.options import PlanOptions
from sdgq.errors import SdgqError, counted
from sdgq.files.images import to_base64
from sdgq.files.tables import InputTable
from sdgq.paths import BUILT_IN
from sdgq.pipeline.load import PipelineFile
from sdgq.records import Columns
from sdgq.routing import Requirements, unmet
from sdgq.worker.settings import Settings, prepare, settings_for_second

if TYPE_CHECKING:
    from numpy.typing import NDArray

log = logging.getLogger(__name__)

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
            with session(self.redis_url, temporary=True) as opened:
                if not _in_fleet(opened, model, (ability,)):
                    prepare(settings_for_second(model, self.settings), abilities=(ability,))

    def caption(self, model: str, pictures: Sequence[tuple[bytes, bool]]) -> list[str]:
        """The text of each picture that is a scan, and what each other one shows. Empty where the model failed."""
        rows = [{"image": {"bytes": to_base64(data)}, "is_scan": is_scan} for data, is_scan in pictures]
        texts = dict(self._run(model, "look", rows))
        return [texts.get(number, "") for number in range(len(rows))]

    def embed(self, model: str, texts: Sequence[str]) -> "NDArray[Any]":
        """A row of length 1 for each text."""
        import numpy as np

        extras.require("embeddings")
        clipped = [text.strip()[:_LONGEST_TEXT] or "." for text in texts]
        rows = [{"texts": clipped[at : at + _TEXTS_A_REQUEST]} for at in range(0, len(texts), _TEXTS_A_REQUEST)]
        batches = {}
        for number, encoded in self._run(model, "embed", rows, all_or_none=True):
            batch = np.stack([np.frombuffer(base64.b64decode(one), "<f4") for one in encoded])
            batches[number] = (batch / np.linalg.norm(batch, axis=1, keepdims=True)).astype(np.float16)
        return np.concatenate([batches[number] for number in range(len(rows))])

    def _run(self, model: str, name: str, rows: list[Columns], all_or_none: bool = False) -> Iterator[tuple[int, Any]]:
        """Each row's number and `result`. The fleet does the work if it has the model, and else a worker here."""
        options = PlanOptions(model=model, deterministic=bool(self.settings and self.settings.deterministic))
        file = PipelineFile(BUILT_IN / f"{name}.yaml", "dataset")
        plan = table_plan(options, file, InputTable(name, tuple(rows[0]), lambda: iter(rows)), Path())
        with session(self.redis_url, temporary=True) as opened:
            if _in_fleet(opened, model, plan.spec.abilities):
                wait(opened, run := submit(plan, opened, remember=False), self.on_status)
            else:
                settings, identity = prepare(settings_for_second(model, self.settings), abilities=plan.spec.abilities)
                run = submit(for_model(plan, identity), opened, remember=False)
                run_until_done(opened, run, settings, 1, self.on_status)
            reader = Reader(opened.redis, run)
            progress, failures = reader.progress(), reader.failures()
            if progress.failed or progress.cancelled:
                raise SdgqError(f"{model} did not finish: {'; '.join(failures) or 'cancelled'}. Repeat the command.")
            results = (result for outcome in reader.outcomes() for result in outcome.results)
            details = []
            for result in results:
                yield from ((row.input_row or 0, row.columns["result"]) for row in result.rows)
                details += [f"{rejection.reason}: {rejection.detail}" for rejection in result.rejections[:1]]
            opened.runs.remove(run)
            if details:
                problem = (
                    f"{model} gave no result for {counted(len(rows) - progress.rows, 'request')}: {details[0][:300]}"
                )
                if all_or_none:
                    raise SdgqError(problem)
                log.warning("%s", problem)


def _in_fleet(opened: Session, model: str, abilities: tuple[str, ...]) -> bool:
    need = Requirements(model=model, abilities=abilities)
    return any(not (worker.only_run or unmet(worker, need)) for worker in rq.workers(opened.redis))
