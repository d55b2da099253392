"""How a row fills the columns of each `--format`."""

import json
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from sdgq.collector.pool import Entry, Pool
from sdgq.hashing import seed_from
from sdgq.records import Columns, Row
from sdgq.samples import chat, conversation_type, row_type
from sdgq.teachers.protocol import ToolCall

RAFT_DOCUMENTS = 4
RAFT_ORACLE_SHARE = 0.8

_SPEAKERS = {"user": "human", "assistant": "gpt"}


class Formatter:
    """Formats the rows of one split. It knows no others, so a distractor cannot cross the split."""

    def __init__(self, pool: Pool, entries: list[Entry], system_prompt: str | None) -> None:
        self.pool, self.entries, self.system_prompt = pool, entries, system_prompt

    def records(self, name: str, entries: Iterable[Entry]) -> Iterator[Columns]:
        special = {"openai": self._openai, "alpaca": self._alpaca, "sharegpt": self._sharegpt, "raft": self._raft}
        return map(special.get("openai" if name == "mlx" else name, self._own), entries)

    def messages(self, entry: Entry) -> list[Columns]:
        return conversation_type(entry.type).messages(self.pool.sample(entry), self.system_prompt)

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

    def _own(self, entry: Entry) -> Columns:
        return row_type(entry.type).record(self.pool.sample(entry), self.system_prompt)

    def _openai(self, entry: Entry) -> Columns:
        said = self.messages(entry)
        said = said if entry.place.run.spec.outside else list(map(_with_encoded_calls, said))
        return {"messages": said} | conversation_type(entry.type).tools(self.pool.sample(entry))

    def _alpaca(self, entry: Entry) -> Columns:
        sample = self.pool.sample(entry)
        record = {"instruction": sample.row.question, "input": chat.shown_context(sample), "output": sample.row.answer}
        return record | ({"system": self.system_prompt} if self.system_prompt else {})

    def _sharegpt(self, entry: Entry) -> Columns:
        said = [(turn["role"], turn["content"]) for turn in self.messages(entry)]
        conversation = [{"from": _SPEAKERS.get(role, role), "value": text} for role, text in said]
        return {"id": entry.id, "conversations": conversation}

    def _raft(self, entry: Entry) -> Columns:
        record, row, documents = self._own(entry), self.pool.row(entry), []
        if entry.place.leaf.kind == "knowledge":
            documents = self.documents(entry, row, RAFT_ORACLE_SHARE)
            asked = chat.turns(raft_prompt(documents, row.question), row.answer)
            record["messages"] = chat.with_system(asked, self.system_prompt)
        own = {"documents_generated": record["documents"]} if "documents" in record else {}
        return record | own | {"documents": documents}


def _with_encoded_calls(turn: Columns) -> Columns:
    """Chat templates take a call's arguments as an object, and OpenAI as text, with an id."""
    calls = [
        ToolCall(
            id=f"call{n:05}",
            name=call["function"]["name"],
            arguments=json.dumps(call["function"]["arguments"], ensure_ascii=False),
        )
        for n, call in enumerate(turn.get("tool_calls", ()))
    ]
    return turn | {"tool_calls": [call.for_openai() for call in calls]} if calls else turn


def raft_prompt(documents: list[str], question: str) -> str:
    return "\n".join(f"Document:\n{text}\n\n" for text in documents) + f"\n\n{question}"
