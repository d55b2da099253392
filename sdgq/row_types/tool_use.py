"""A request, the tools on offer, and either a call or a reply in words."""

import json
from collections.abc import Collection, Iterable

from jsonschema import Draft202012Validator
from referencing import Registry

from sdgq.records import Columns, Row, RunSpec
from sdgq.row_types.base import RowType, Stored
from sdgq.row_types.calls import with_ids
from sdgq.row_types.chat import Chat, with_system


class ToolUse(Chat):
    """Where `tool` names one, the answer is its arguments, in JSON."""

    required = ("question", "response", "tools", "tool")

    def needs(self, columns: Collection[str]) -> tuple[str, ...]:
        return self.required

    def own_columns(self, columns: Columns) -> Columns:
        return {"tools": columns.get("tools"), "tool": columns.get("tool") or ""}

    def repeats(self, rows: Iterable[Row]) -> dict[int, int]:
        return RowType.repeats(self, rows)

    def shown(self, row: Row) -> tuple[str, str]:
        return row.question, f"{row.columns['tool']}({row.answer})" if row.columns["tool"] else row.answer

    def corrected(self, row: Row, spec: RunSpec, texts: dict[str, str]) -> Row:
        new = super().corrected(row, spec, texts)
        for tool in (tool for tool in row.columns["tools"] if tool["name"] == row.columns["tool"]):
            for error in Draft202012Validator(tool["parameters"], registry=Registry()).iter_errors(
                json.loads(new.answer)
            ):
                raise ValueError(f"the arguments do not fit {tool['name']}: {error.message}")
        return new

    def messages(self, stored: Stored, system_prompt: str | None) -> list[Columns]:
        row = stored.row
        reply: Columns = {"role": "assistant", "content": row.answer}
        if name := row.columns["tool"]:
            call = {"type": "function", "function": {"name": name, "arguments": json.loads(row.answer)}}
            reply |= {"content": "", "tool_calls": [call]}
        return with_system(with_ids([{"role": "user", "content": row.question}, reply]), system_prompt)

    def tools(self, stored: Stored) -> Columns:
        return {"tools": [{"type": "function", "function": tool} for tool in stored.row.columns["tools"]]}

    def is_plain(self, spec: RunSpec) -> bool:
        return False

    def record(self, stored: Stored, system_prompt: str | None) -> Columns:
        return super().record(stored, system_prompt) | self.tools(stored)
