"""A question and its answer, or a whole conversation from an outside dataset."""

from collections.abc import Collection, Iterable
from typing import ClassVar

from sdgq.hashing import digest
from sdgq.records import Columns, Leaf, Pair, Row, RunSpec
from sdgq.row_types.base import RowType, Stored, beside, later_copies
from sdgq.row_types.calls import with_ids
from sdgq.row_types.duplicates import find_repeats
from sdgq.text.words import words

FOLLOW_UPS = "sdgq_follow_ups"


class Chat(RowType):
    required: ClassVar[tuple[str, ...]] = ("question", "response")
    is_conversation = True

    def needs(self, columns: Collection[str]) -> tuple[str, ...]:
        return () if _is_one_text(columns) else self.required

    def fill(self, row: Row, columns: Columns, leaf: Leaf) -> Row:
        question, answer = pair_of(columns)
        if leaf.kind == "grounded_skill":
            question = question.removeprefix(row.context or "").strip()
        kept = {name: value for name, value in row.columns.items() if name != "output" or not _is_one_text(columns)}
        wrong = tuple(columns.get("distractors", ()))
        later = tuple(Pair(**pair) for pair in columns.get(FOLLOW_UPS, ()))
        own = {"question": question, "answer": answer, "follow_ups": later}
        return row.model_copy(update=own | {"columns": self.own_columns(columns) | kept, "distractors": wrong})

    def own_columns(self, columns: Columns) -> Columns:
        """What a type that is built on this one requires beside the pair."""
        return {}

    def fault(self, row: Row) -> str | None:
        return None if row.question and row.answer else "no question with its answer"

    def id(self, row: Row) -> str:
        return digest(row.question, row.answer, row.context, *(pair.model_dump() for pair in row.follow_ups))

    def texts(self, row: Row) -> list[str]:
        return [row.question]

    def repeats(self, rows: Iterable[Row]) -> dict[int, int]:
        return find_repeats(rows)

    def split_key(self, row: Row, spec: RunSpec) -> object:
        return words(row.context or row.question)

    def shown(self, row: Row) -> tuple[str, str]:
        return row.question, row.answer + "".join(f"\n\n> {pair.question}\n{pair.answer}" for pair in row.follow_ups)

    def editable(self, row: Row, spec: RunSpec) -> dict[str, str]:
        return {} if spec.outside else {"question": row.question, "answer": row.answer}

    def corrected(self, row: Row, spec: RunSpec, texts: dict[str, str]) -> Row:
        """What was worked out from the old texts no longer holds."""
        columns = {name: None if name == "short_answer" else value for name, value in row.columns.items()}
        return row.model_copy(update={**texts, "columns": columns, "scores": {}})

    def messages(self, stored: Stored, system_prompt: str | None) -> list[Columns]:
        row = stored.row
        asked = "\n\n".join(filter(None, (shown_context(stored), row.question)))
        said = with_ids(row.columns["messages"]) if stored.spec.outside else conversation(row, asked)
        return with_system(said, system_prompt)

    def tools(self, stored: Stored) -> Columns:
        return {name: value for name, value in stored.row.columns.items() if name == "tools" and stored.spec.outside}

    def is_plain(self, spec: RunSpec) -> bool:
        """Whether its turns have only a role and a text."""
        return not spec.outside

    def record(self, stored: Stored, system_prompt: str | None) -> Columns:
        row = stored.row
        own = {"id": stored.id, "span_id": row.span_id, "messages": self.messages(stored, system_prompt)}
        own |= {"question": row.question, "answer": row.answer, **stored.origin}
        return own | (self.tools(stored) if stored.spec.outside else beside(own, row.columns))


class Solution(Chat):
    """A problem may have several, and they stay on one side of a split."""

    def repeats(self, rows: Iterable[Row]) -> dict[int, int]:
        return later_copies(enumerate(digest(words(row.question), words(row.answer)) for row in rows))


def pair_of(columns: Columns) -> tuple[str, str]:
    """`question` and `response`, or `output` cut after its first question mark, as InstructLab reads them."""
    if not _is_one_text(columns):
        return str(columns.get("question") or "").strip(), str(columns.get("response") or "").strip()
    question, mark, answer = str(columns["output"]).partition("?")
    return (question + mark).strip() if mark else "", answer.strip()


def _is_one_text(columns: Collection[str]) -> bool:
    return "output" in columns and "question" not in columns


def turns(user: str, assistant: str) -> list[Columns]:
    return [{"role": "user", "content": user}, {"role": "assistant", "content": assistant}]


def conversation(row: Row, opening: str) -> list[Columns]:
    """All the row's turns, with `opening` in its first question's place."""
    later = (turn for pair in row.follow_ups for turn in turns(pair.question, pair.answer))
    return [*turns(opening, row.answer), *later]


def exchanges(said: list[Columns]) -> list[list[str]]:
    """Each question with its reply. There are none unless the two sides take turns."""
    spoken = [turn for turn in said if turn["role"] != "system"]
    if [turn["role"] for turn in spoken] != ["user", "assistant"] * (len(spoken) // 2):
        return []
    return [[asked["content"], reply["content"]] for asked, reply in zip(spoken[::2], spoken[1::2], strict=True)]


def shown_context(stored: Stored) -> str:
    """A skill's context is part of its task. A document is for the student to learn, so it is left out."""
    return str(stored.origin["context"]) if stored.leaf.kind == "grounded_skill" else ""


def with_system(said: list[Columns], system_prompt: str | None) -> list[Columns]:
    if not system_prompt:
        return said
    return [{"role": "system", "content": system_prompt}, *(turn for turn in said if turn["role"] != "system")]
