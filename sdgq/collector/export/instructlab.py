"""The files that InstructLab's trainer and evaluator read, under the names that they look for."""

import json
import random
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import yaml

from sdgq.collector.export.formats import Formatter, raft_prompt, write_inert
from sdgq.collector.export.mcq import by_leaf
from sdgq.collector.store import RowRef
from sdgq.files.inert import all_inert
from sdgq.hashing import digest, seed_from
from sdgq.records import Columns, Leaf
from sdgq.row_types.chat import conversation, shown_context, turns, with_system

TAG = "sdgq"
"""Stands where InstructLab puts the time, so that the same rows give the same files."""
NODES = f"node_datasets_{TAG}"
ORACLE_SHARE = 0.4


def write(folder: Path, train: Formatter, test: Formatter) -> None:
    nodes: dict[str, list[str]] = {"knowledge": [], "skills": []}
    for name, refs in by_leaf(train.refs).items():
        if refs[0].leaf.kind == "knowledge":
            phases = [
                ("knowledge", f"{name}_p07", chain(_in_context(refs), _auxiliary(refs, True))),
                (
                    "skills",
                    f"{name}_p10",
                    chain(_raft(train, refs), _in_context(refs), _auxiliary(refs, False)),
                ),
            ]
        else:
            phases = [("skills", name, chain(_skills(train, refs)))]
        for phase, stem, samples in phases:
            nodes[phase].append(f"{NODES}/{stem}.jsonl")
            write_inert(folder / nodes[phase][-1], samples)
    for phase, paths in nodes.items():
        _write_phase(folder, phase, paths, train)

    system = train.system_prompt or ""
    write_inert(folder / f"train_{TAG}.jsonl", _plain(train))
    write_inert(folder / f"test_{TAG}.jsonl", _plain(test) if test.refs else _seeds(train))
    metadata = json.dumps({"system": system})
    chats = ({"messages": _simple_turns(train, ref), "metadata": metadata} for ref in train.refs)
    write_inert(folder / f"messages_{TAG}.jsonl", chats)


def _write_phase(folder: Path, phase: str, paths: list[str], train: Formatter) -> None:
    def samples() -> Iterator[Columns]:
        for path in paths:
            with (folder / path).open("rb") as file:
                for sample in map(json.loads, file):
                    yield sample | {"messages": with_system(sample["messages"], train.system_prompt)}

    write_inert(folder / f"{phase}_train_msgs_{TAG}.jsonl", samples())
    datasets = [{"path": path, "sampling_size": 1.0} for path in paths]
    recipe = {"datasets": datasets, "metadata": {"sys_prompt": train.system_prompt or ""}}
    (folder / f"{phase}_recipe_{TAG}.yaml").write_text(yaml.safe_dump(recipe), encoding="utf-8")


def _sample(messages: list[Columns], unmask: bool, leaf: Leaf, **metadata: object) -> Columns:
    details = json.dumps(all_inert({**metadata, "domain": leaf.domain}), ensure_ascii=False)
    return {"id": digest(messages, unmask), "messages": messages, "metadata": details, "unmask": unmask}


def _in_context(refs: list[RowRef]) -> Iterator[Columns]:
    for ref in refs:
        row = ref.row
        chunk = ref.context
        origin = {key: row.columns[key] for key in ("raw_document", "dataset_type") if key in row.columns}
        messages = conversation(row, f"{chunk}\n\n{row.question}")
        yield _sample(messages, True, ref.leaf, sdg_document=chunk, dataset="document_knowledge_qa", **origin)


def _raft(train: Formatter, refs: list[RowRef]) -> Iterator[Columns]:
    dataset = f"document_knowledge_qa_raft_p{ORACLE_SHARE}"
    for ref in refs:
        row = ref.row
        messages = conversation(row, raft_prompt(train.documents(ref, ORACLE_SHARE), row.question))
        chunk = ref.context
        yield _sample(messages, False, ref.leaf, sdg_document=chunk, dataset=dataset)


def _auxiliary(refs: list[RowRef], unmask: bool) -> Iterator[Columns]:
    """One row for each rewriting of a chunk, such as a summary, that teaches the rewriting itself."""
    seen = set()
    for ref in refs:
        row = ref.row
        mixing = ref.spec.pipelines.get("knowledge", {}).get("datamixing") or {}
        kind, raw = row.columns.get("dataset_type"), row.columns.get("raw_document")
        instructions = mixing.get("auxiliary_instructions", {}).get(kind)
        if not (instructions and raw and row.context) or kind == "base_document" or digest(row.context) in seen:
            continue
        seen.add(digest(row.context))
        instruction = random.Random(seed_from(row.context)).choice(instructions)
        messages = turns(f"{raw}\n\n{instruction}", row.context)
        yield _sample(messages, unmask, ref.leaf, dataset_type=kind, raw_document=raw, dataset=f"document_{kind}")


def _skills(train: Formatter, refs: list[RowRef]) -> Iterator[Columns]:
    for ref in refs:
        unmask = ref.spec.outside and ref.row.columns["unmask"]
        yield _sample(train.messages(ref), unmask, ref.leaf, dataset=ref.leaf.name)


def _simple_turns(split: Formatter, ref: RowRef) -> list[Columns]:
    """The simple trainer has a skill's context after the question."""
    if ref.spec.outside:
        return [turn for turn in split.messages(ref) if turn["role"] != "system"]
    return conversation(ref.row, "\n".join(filter(None, (ref.row.question, shown_context(ref)))))


def _plain(split: Formatter) -> Iterator[Columns]:
    """These files hold one exchange a line, so a later one has the turns before it in its question."""
    for said in (_simple_turns(split, ref) for ref in split.refs):
        texts = [turn["content"] for turn in said]
        replies = (n for n, turn in enumerate(said) if n and turn["role"] == "assistant")
        yield from (_exchange(split, "\n\n".join(texts[:n]), None, texts[n]) for n in replies)


def _seeds(train: Formatter) -> Iterator[Columns]:
    leaves = {ref.leaf.name: ref.leaf for ref in train.refs}
    for seed in (seed for leaf in leaves.values() for seed in leaf.seeds):
        yield from (_exchange(train, pair.question, seed.context, pair.answer) for pair in seed.pairs)


def _exchange(split: Formatter, question: str, context: str | None, answer: str) -> Columns:
    user = f"{question}\n{context}" if context else question
    return {"system": split.system_prompt or "", "user": user, "assistant": answer}
