"""Writes `rejected.jsonl`, and keeps the counts and examples that warnings and the report need."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO

from sdgq.collector.curate.step import EXCLUDED, Dropped
from sdgq.collector.export.writers import json_line
from sdgq.collector.store import Provenance, Spool
from sdgq.files.inert import all_inert
from sdgq.records import Columns, Rejection
from sdgq.row_types import type_of

EXAMPLES_PER_REASON = 200


@dataclass
class RejectionLog:
    file: IO[bytes]
    spool: Spool
    reasons: Counter[tuple[str, str]] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    reasons_by_leaf: defaultdict[str, Counter[tuple[str, str]]] = field(default_factory=lambda: defaultdict(Counter))
    """Each is counted under its case of a mix, and `stage: reason`."""
    examples: list[tuple[Provenance, Rejection]] = field(default_factory=list)
    _rescuable: list[tuple[Provenance, int]] = field(default_factory=list)

    def add(
        self, provenance: Provenance, rejection: Rejection, is_final: bool = False, twin: Columns | None = None
    ) -> None:
        stage, reason = rejection.stage, rejection.reason
        if not is_final and rejection.code != "lost":
            self._rescuable.append((provenance, self.spool.put(rejection.model_dump_json(exclude_defaults=True))))
        self.reasons[stage, reason] += 1
        self.codes[rejection.code] += 1
        self.reasons_by_leaf[provenance.leaf.name][provenance.case, f"{stage}: {reason}"] += 1
        if self.reasons[stage, reason] <= EXAMPLES_PER_REASON:
            self.examples.append((provenance, rejection))
        self.file.write(json_line(all_inert(_record(provenance, rejection) | ({"repeats": twin} if twin else {}))))

    def add_dropped(self, dropped: Iterable[Dropped]) -> None:
        for ref, reason, stage, detail, is_final, twin in dropped:
            rejection = Rejection(stage=stage, reason=reason, candidate=ref.original, detail=detail, code="curated")
            self.add(ref.provenance, rejection, is_final, twin)

    def rescuable(self) -> Iterator[tuple[Provenance, Rejection]]:
        """The rejections that a review may overrule, the latest first."""
        return ((where, Rejection.model_validate_json(self.spool.get(at))) for where, at in reversed(self._rescuable))


def _record(provenance: Provenance, rejection: Rejection) -> Columns:
    row = rejection.candidate
    # Of an excluded span's row, only the id is left.
    id = (rejection.reason == EXCLUDED and rejection.detail) or type_of(row).id(row)
    record = {"stage": rejection.stage, "reason": rejection.reason, "detail": rejection.detail, "id": id}
    where = {"leaf": provenance.leaf.name, "source": provenance.source, "section": provenance.section}
    candidate = row.model_dump(exclude_defaults=True, exclude={"type", "evidence", "rank"})
    if row.evidence:
        candidate["evidence"] = provenance.context_of(row)[slice(*row.evidence)]
    return record | where | candidate
