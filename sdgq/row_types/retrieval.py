"""A query, the chunk that answers it, and chunks that do not."""

from sdgq.records import Columns
from sdgq.row_types.base import Stored
from sdgq.row_types.chat import Chat

NEGATIVES = "negatives"


class Retrieval(Chat):
    is_conversation, negatives = False, 3

    def record(self, stored: Stored, system_prompt: str | None) -> Columns:
        """Only texts: sentence-transformers takes every column for one."""
        others = {f"negative_{n}": text for n, text in enumerate(stored.row.columns[NEGATIVES], 1)}
        return {"query": stored.row.question, "passage": stored.origin["context"], **others}
