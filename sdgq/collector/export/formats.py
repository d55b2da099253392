"""How a row fills the columns of each `--format`."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from sdgq.collector.export.writers import write_jsonl
from sdgq.collector.store import RowRef
from sdgq.files.inert import all_inert
from sdgq.hashing import digest, fraction
from sdgq.records import Columns
from sdgq.row_types import calls, chat, conversation_type, row_type

RAFT_DOCUMENTS = 4
RAFT_ORACLE_SHARE = 0.8

_SPEAKERS = {"user": "human", "assistant": "gpt"}


class Formatter:
    """Formats the rows of one split. It knows no others, so a distractor cannot cross the split."""

    def __init__(self, refs: list[RowRef], system_prompt: str | None) -> None:
        self.refs, self.system_prompt = refs, system_prompt

    def records(self, name: str, refs: Iterable[RowRef]) -> Iterator[Columns]:
        make = {
            "openai": self._openai,
            "mlx": self._mlx,
            "alpaca": self._alpaca,
            "sharegpt": self._sharegpt,
            "raft": self._raft,
        }.get(name, self._own)
        for ref in refs:
            # A user's own columns come back as they were.
            own = ref.spec.columns if row_type(ref.type).keeps_input else ()
            yield {column: value if column in own else all_inert(value) for column, value in make(ref).items()}

    def messages(self, ref: RowRef) -> list[Columns]:
        return conversation_type(ref.type).messages(ref, self.system_prompt)

    def documents(self, ref: RowRef, oracle_share: float) -> list[str]:
        """Chunks of the row's leaf in a seeded order. Its own is among them `oracle_share` of the time."""
        others = [other for other in self._drawn(ref) if other.provenance.text_id != ref.provenance.text_id]
        own = [ref] if fraction("oracle", ref.id) < oracle_share or not others else []
        chosen = sorted([*own, *others][:RAFT_DOCUMENTS], key=lambda one: fraction(ref.id, one.provenance.text_id))
        return [one.context for one in chosen]

    def _drawn(self, ref: RowRef) -> list[RowRef]:
        """The chunks whose hashes follow the row's, so that a new chunk changes only the rows that draw it."""
        chunks = self._chunks[ref.leaf.name]
        first = bisect_left(chunks, digest("raft", ref.id), key=lambda one: one.provenance.text_id)
        return [chunks[(first + n) % len(chunks)] for n in range(min(len(chunks), RAFT_DOCUMENTS + 1))]

    @cached_property
    def _chunks(self) -> dict[str, list[RowRef]]:
        """By leaf, one row of each distinct chunk, in the order of their hashes."""
        chunks: defaultdict[str, dict[str, RowRef]] = defaultdict(dict)
        for ref in self.refs:
            chunks[ref.leaf.name].setdefault(ref.provenance.text_id, ref)
        return {leaf: [found[id] for id in sorted(found)] for leaf, found in chunks.items()}

    def _own(self, ref: RowRef) -> Columns:
        return row_type(ref.type).record(ref, self.system_prompt)

    def _openai(self, ref: RowRef) -> Columns:
        # Once the arguments are encoded, an escape code in them would be passed over.
        said = all_inert(self.messages(ref))
        return {"messages": said if ref.spec.outside else calls.for_openai(said)} | self._tools(ref)

    def _mlx(self, ref: RowRef) -> Columns:
        return {"messages": calls.for_templates(self.messages(ref))} | self._tools(ref)

    def _tools(self, ref: RowRef) -> Columns:
        return conversation_type(ref.type).tools(ref)

    def _alpaca(self, ref: RowRef) -> Columns:
        """A conversation is its last exchange, with those before it as `history`: LLaMA-Factory's form."""
        said = self.messages(ref)
        record: Columns = {"instruction": ref.row.question, "input": chat.shown_context(ref)}
        record["output"] = ref.row.answer
        if system := [turn["content"] for turn in said if turn["role"] == "system"]:
            record["system"] = "\n\n".join(system)
        match chat.exchanges(said):
            case [*history, [question, answer]] if history:
                record |= {"instruction": question, "input": "", "output": answer, "history": history}
        return record

    def _sharegpt(self, ref: RowRef) -> Columns:
        said = [(turn["role"], turn["content"]) for turn in self.messages(ref)]
        conversation = [{"from": _SPEAKERS.get(role, role), "value": text} for role, text in said]
        return {"id": ref.id, "conversations": conversation}

    def _raft(self, ref: RowRef) -> Columns:
        record, row, documents = self._own(ref), ref.row, []
        if ref.leaf.kind == "knowledge":
            documents = self.documents(ref, RAFT_ORACLE_SHARE)
            record["messages"] = said = self.messages(ref)
            first = next(turn for turn in said if turn["role"] == "user")
            first["content"] = raft_prompt(documents, row.question)
        own = {"documents_generated": record["documents"]} if "documents" in record else {}
        return record | own | {"documents": documents}


def write_inert(path: Path, records: Iterable[Columns]) -> int:
    """JSON Lines for a model to read. Returns how many there were."""
    return write_jsonl(path, map(all_inert, records))


def raft_prompt(documents: list[str], question: str) -> str:
    return "\n".join(f"Document:\n{text}\n\n" for text in documents) + f"\n\n{question}"
