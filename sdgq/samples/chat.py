"""A question and its answer, or a whole conversation from an outside dataset."""

from collections.abc import Collection, Iterable

from sdgq.hashing import digest
from sdgq.records import Columns, Leaf, Row, RunSpec
from sdgq.samples.base import RowType, Sample, beside
from sdgq.samples.duplicates import find_repeats
from sdgq.text.words import words


class Chat(RowType):
    required = ("question", "response")
    is_conversation = True

    def needs(self, columns: Collection[str]) -> tuple[str, ...]:
        return () if _is_one_text(columns) else self.required

    def fill(self, row: Row, columns: Columns, leaf: Leaf) -> Row:
        question, answer = pair_of(columns)
        if leaf.kind == "grounded_skill":
            question = question.removeprefix(row.context or "").strip()
        kept = {name: value for name, value in row.columns.items() if name != "output" or not _is_one_text(columns)}
        wrong = tuple(columns.get("distractors", ()))
        return row.model_copy(update={"question": question, "answer": answer, "columns": kept, "distractors": wrong})

    def fault(self, row: Row) -> str | None:
        return None if row.question and row.answer else "no question with its answer"

    def id(self, row: Row) -> str:
        return digest(row.question, row.answer, row.context)

    def texts(self, row: Row) -> list[str]:
        return [row.question]

    def repeats(self, rows: Iterable[Row]) -> dict[int, int]:
        return find_repeats(rows)

    def split_key(self, row: Row, spec: RunSpec) -> object:
        return words(row.context or row.question)

    def shown(self, row: Row) -> tuple[str, str]:
        return row.question, row.answer

    def record(self, sample: Sample, system_prompt: str | None) -> Columns:
        row = sample.row
        own = {"id": sample.id, "span_id": row.span_id, "messages": messages(sample, system_prompt)}
        own |= {"question": row.question, "answer": row.answer, **sample.origin}
        return own | (tools(sample) if sample.spec.outside else beside(own, row.columns))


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


def shown_context(sample: Sample) -> str:
    """A skill's context is part of its task. A document is for the student to learn, so it is left out."""
    return str(sample.origin["context"]) if sample.leaf.kind == "grounded_skill" else ""


def messages(sample: Sample, system_prompt: str | None) -> list[Columns]:
    row = sample.row
    asked = "\n\n".join(filter(None, (shown_context(sample), row.question)))
    return with_system(row.columns["messages"] if sample.spec.outside else turns(asked, row.answer), system_prompt)


def tools(sample: Sample) -> Columns:
    return {name: value for name, value in sample.row.columns.items() if name == "tools" and sample.spec.outside}


def with_system(said: list[Columns], system_prompt: str | None) -> list[Columns]:
    if not system_prompt:
        return said
    return [{"role": "system", "content": system_prompt}, *(turn for turn in said if turn["role"] != "system")]
