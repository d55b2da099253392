"""What the steps of curation have in common. Each takes rows, and returns those kept and those dropped."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sdgq.collector.store import RowRef, RowStore
from sdgq.collector.verdicts import Verdict
from sdgq.config.options import DatasetOptions
from sdgq.records import Columns
from sdgq.row_types.paraphrases import Embed

EXCLUDED = "excluded"


class Dropped(NamedTuple):
    ref: RowRef
    reason: str
    stage: str = "collect"
    detail: str = ""
    is_final: bool = False
    """No review can bring it back."""
    twin: Columns | None = None


@dataclass
class Curation:
    """What the user wants left out or kept, and what the steps find on the way."""

    store: RowStore
    options: DatasetOptions = field(default_factory=DatasetOptions)
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    listed: dict[str, int] = field(default_factory=dict)
    """The ids of `--exclude`, each with its line."""
    removed: set[str] = field(default_factory=set)
    """The ids that earlier outputs left out. It gains those that are left out now, as `paraphrases` does."""
    paraphrases: set[str] = field(default_factory=set)
    embed: Embed | None = None
    conflicts: list[Columns] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def is_kept(self, ref: RowRef) -> bool:
        return ref.id in self.store.kept_ids


Sorted = tuple[list[RowRef], list[Dropped]]
Step = Callable[[list[RowRef], Curation], Sorted]


def without(rows: list[RowRef], dropped: Iterable[Dropped]) -> Sorted:
    dropped = list(dropped)
    gone = {one.ref for one in dropped}
    return [ref for ref in rows if ref not in gone], dropped
