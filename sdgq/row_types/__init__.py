"""The types of row that a pipeline can write. The collector knows a row only through its type."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from sdgq.entry_points import look_up
from sdgq.errors import InputError
from sdgq.records import Row
from sdgq.row_types.base import RowType
from sdgq.row_types.chat import Chat, Solution
from sdgq.row_types.preference import Preference
from sdgq.row_types.retrieval import Retrieval
from sdgq.row_types.table import TableRow, Varied
from sdgq.row_types.text import Text
from sdgq.row_types.tool_use import ToolUse

_BUILT_IN: dict[str, type[RowType]] = {
    "chat": Chat,
    "preference": Preference,
    "retrieval": Retrieval,
    "solution": Solution,
    "table": TableRow,
    "text": Text,
    "tool_use": ToolUse,
    "varied": Varied,
}


@cache
def row_type(name: str) -> RowType:
    return look_up("row type", name, _BUILT_IN, "sdgq.row_types")()


def conversation_type(name: str) -> Chat:
    """A plugin's conversation need not be built on `Chat`."""
    found = row_type(name)
    return found if isinstance(found, Chat) else Chat()


def type_name(row: Row) -> str:
    """The rows of a format 1 run state none."""
    return row.type or ("chat" if row.input_row is None else "table")


def type_of(row: Row) -> RowType:
    try:
        return row_type(type_name(row))
    except ValueError as error:
        raise InputError(f"These rows cannot be collected here: {error}.") from error


def find_repeats(types: Sequence[str], row_at: Callable[[int], Row]) -> dict[int, int]:
    """For the position of each row that repeats another of its type, that other's position."""
    positions, repeats = defaultdict(list), dict[int, int]()
    for position, name in enumerate(types):
        positions[name].append(position)
    for name, own in positions.items():
        found = row_type(name).repeats(map(row_at, own))
        repeats |= {own[copy]: own[original] for copy, original in found.items()}
    return repeats
