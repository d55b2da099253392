"""The columns of each output format, and how a row fills them."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

import pyarrow as pa

from sdgq.collector.pool import OUTSIDE, Entry, Pool
from sdgq.hashing import seed_from
from sdgq.records import Columns, Row

RAFT_DOCUMENTS = 4
RAFT_ORACLE_SHARE = 0.8

_TEXT = pa.string()
_MESSAGES = pa.list_(pa.struct({"role": _TEXT, "content": _TEXT}))
_SPEAKERS = {"user": "human", "assistant": "gpt"}


def turns(user: str, assistant: str) -> list[Columns]:
    return [{"role": "user", "content": user}, {"role": "assistant", "content": assistant}]


class Formatter:
    """Formats the rows of one split. It knows no others, so a distractor cannot cross the split."""

    def __init__(self, pool: Pool, entries: list[Entry], system_prompt: str | None) -> None:
        self.pool, self.entries, self.system_prompt = pool, entries, system_prompt
        self.score_names = sorted(pool.score_names)

    def schema(self, name: str) -> pa.Schema:
        if name == "openai":
            return pa.schema({"messages": _MESSAGES})
        if name == "sharegpt":
            return pa.schema({"id": _TEXT, "conversations": pa.list_(pa.struct({"from": _TEXT, "value": _TEXT}))})
        if name == "alpaca":
            system = ["system"] if self.system_prompt else []
            return pa.schema(dict.fromkeys(["instruction", "input", "output", *system], _TEXT))
        texts = ["question", "answer", "kind", "leaf", "source", "section", "context", "evidence"]
        # Parquet cannot hold a struct with no fields.
        scores = pa.struct(dict.fromkeys(self.score_names, pa.float64())) if self.score_names else pa.null()
        columns = {"id": _TEXT, "span_id": _TEXT, "messages": _MESSAGES, **dict.fromkeys(texts, _TEXT)}
        columns |= {"evidence_start": pa.int64(), "evidence_end": pa.int64()}
        columns |= {"model": _TEXT, "pipeline": _TEXT, "scores": scores}
        return pa.schema(columns | ({"documents": pa.list_(_TEXT)} if name == "raft" else {}))

    def records(self, name: str) -> Iterator[Columns]:
        special: dict[str, Callable[[Entry, Row], Columns]] = {
            "openai": lambda entry, row: {"messages": self.messages(entry, row)},
            "alpaca": self._alpaca,
            "sharegpt": self._sharegpt,
            "raft": self._raft,
        }
        record = special.get(name, self._full)
        return (record(entry, row) for entry, row in self.pool.rows(self.entries))

    def messages(self, entry: Entry, row: Row) -> list[Columns]:
        if entry.place.outside:
            return self.with_system(row.columns["messages"])
        context = self._shown_context(entry, row)
        return self.with_system(turns(f"{context}\n\n{row.question}" if context else row.question, row.answer))

    def with_system(self, messages: list[Columns]) -> list[Columns]:
        if not self.system_prompt:
            return messages
        spoken = [turn for turn in messages if turn["role"] != "system"]
        return [{"role": "system", "content": self.system_prompt}, *spoken]

    def documents(self, entry: Entry, row: Row, oracle_share: float) -> list[str]:
        """Chunks of the row's leaf in a seeded order. Its own is among them `oracle_share` of the time."""
        rng = random.Random(seed_from("raft", entry.id))
        chunks = self._chunks[entry.place.leaf.name]
        drawn = rng.sample(chunks, min(len(chunks), RAFT_DOCUMENTS + 1))
        others = [other for other in drawn if other.place.text_id != entry.place.text_id]
        own = [entry] if rng.random() < oracle_share or not others else []
        chosen = [*own, *others][:RAFT_DOCUMENTS]
        rng.shuffle(chosen)
        return [self.pool.context(one.place, row if one is entry else self.pool.row(one)) for one in chosen]

    @cached_property
    def _chunks(self) -> dict[str, list[Entry]]:
        """By leaf, one row of each distinct chunk."""
        chunks: defaultdict[str, dict[str, Entry]] = defaultdict(dict)
        for entry in self.entries:
            chunks[entry.place.leaf.name].setdefault(entry.place.text_id, entry)
        return {leaf: list(found.values()) for leaf, found in chunks.items()}

    def _shown_context(self, entry: Entry, row: Row) -> str:
        return self.pool.context(entry.place, row) if entry.place.leaf.kind == "grounded_skill" else ""

    def _full(self, entry: Entry, row: Row) -> Columns:
        place = entry.place
        context = self.pool.context(place, row)
        start, end = row.evidence or (None, None)
        return {
            "id": entry.id,
            "span_id": row.span_id,
            "messages": self.messages(entry, row),
            "question": row.question,
            "answer": row.answer,
            "kind": OUTSIDE if place.outside else place.leaf.kind,
            "leaf": place.leaf.name,
            "source": place.source,
            "section": place.section,
            "context": context,
            "evidence": context[start:end] if row.evidence else "",
            "evidence_start": start,
            "evidence_end": end,
            "model": entry.model,
            "pipeline": place.run.spec.pipeline,
            "scores": {name: row.scores.get(name) for name in self.score_names} or None,
        }

    def _alpaca(self, entry: Entry, row: Row) -> Columns:
        record = {"instruction": row.question, "input": self._shown_context(entry, row), "output": row.answer}
        return record | ({"system": self.system_prompt} if self.system_prompt else {})

    def _sharegpt(self, entry: Entry, row: Row) -> Columns:
        said = [(turn["role"], turn["content"]) for turn in self.messages(entry, row)]
        conversation = [{"from": _SPEAKERS.get(role, role), "value": text} for role, text in said]
        return {"id": entry.id, "conversations": conversation}

    def _raft(self, entry: Entry, row: Row) -> Columns:
        if entry.place.leaf.kind != "knowledge":
            return self._full(entry, row) | {"documents": []}
        documents = self.documents(entry, row, RAFT_ORACLE_SHARE)
        messages = self.with_system(turns(raft_prompt(documents, row.question), row.answer))
        return self._full(entry, row) | {"messages": messages, "documents": documents}


def raft_prompt(documents: list[str], question: str) -> str:
    return "\n".join(f"Document:\n{text}\n\n" for text in documents) + f"\n\n{question}"
