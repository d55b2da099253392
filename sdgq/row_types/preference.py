"""A question with a right answer and a faulty one, as TRL's DPO trainer reads them."""

from collections.abc import Collection

from sdgq.records import Columns, Row
from sdgq.row_types.base import Stored, beside
from sdgq.row_types.chat import Chat, turns, with_system


class Preference(Chat):
    required = ("question", "response", "rejected")
    is_conversation, has_turns = False, True

    def needs(self, columns: Collection[str]) -> tuple[str, ...]:
        return self.required

    def own_columns(self, columns: Columns) -> Columns:
        return {"rejected": columns.get("rejected")}

    def fault(self, row: Row) -> str | None:
        rejected = row.columns.get("rejected")
        return super().fault(row) or (None if rejected and rejected != row.answer else "no faulty answer")

    def shown(self, row: Row) -> tuple[str, str]:
        rejected = row.columns.get("rejected")
        return row.question, row.answer + (f"\n\nRejected ({row.columns.get('fault')}): {rejected}" if rejected else "")

    def record(self, stored: Stored, system_prompt: str | None) -> Columns:
        row, rest = stored.row, dict(stored.row.columns)
        asked, chosen = turns(row.question, row.answer)
        own = {"id": stored.id, "span_id": row.span_id, "prompt": with_system([asked], system_prompt)}
        own |= {"chosen": [chosen], "rejected": [chosen | {"content": rest.pop("rejected")}], **stored.origin}
        return own | beside(own, rest)
