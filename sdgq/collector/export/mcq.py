"""Each leaf's multiple-choice questions, with the task file that lets lm-eval run them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import yaml

from sdgq.collector.export.writers import write_jsonl
from sdgq.collector.pool import Entry, Pool
from sdgq.hashing import digest, fraction
from sdgq.records import Columns

LETTERS = "ABCD"


def by_leaf(entries: list[Entry]) -> dict[str, list[Entry]]:
    """The entries of each leaf, under a name that is safe for a file and for a task."""
    leaves = defaultdict(list)
    for entry in entries:
        leaves[entry.place.leaf.name].append(entry)
    named: dict[str, list[Entry]] = {}
    for leaf, members in leaves.items():
        name = re.sub(r"\W", "_", leaf).encode()[-180:].decode(errors="ignore")
        named[f"{name}_{digest(leaf, length=6)}" if name in named else name] = members
    return named


def write(folder: Path, final: Path, pool: Pool, entries: list[Entry]) -> list[str]:
    """Returns warnings. `final` is where `folder` will be, since lm-eval needs an absolute path."""
    # A score on questions that were trained on would flatter the student.
    held_out = [entry for entry in entries if entry.test]
    if _write_tasks(folder, final, pool, held_out):
        return []
    asks_trained = _write_tasks(folder, final, pool, entries)
    warning = "The test split has no multiple-choice question, so the tasks ask trained ones. Raise --test-size."
    return [warning] if held_out and asks_trained else []


def _write_tasks(folder: Path, final: Path, pool: Pool, entries: list[Entry]) -> int:
    written = 0
    for name, members in by_leaf(list(dict.fromkeys(entries))).items():
        data = f"mmlubench_{name}.jsonl"
        if write_jsonl(folder / data, _questions(pool, members)):
            task = yaml.safe_dump(_task(name, final / data), sort_keys=False)
            (folder / f"{name}_task.yaml").write_text(task, encoding="utf-8")
            written += 1
    return written


def _questions(pool: Pool, entries: list[Entry]) -> Iterator[Columns]:
    asked = [entry for entry, row in pool.rows(entries) if len(row.distractors) == len(LETTERS) - 1]
    # Dealing the letters round a shuffled list spreads them evenly, in no pattern.
    shuffled = sorted(asked, key=lambda entry: fraction("letter", entry.id))
    answers = {entry: place % len(LETTERS) for place, entry in enumerate(shuffled)}
    for entry, row in pool.rows(asked):
        choices = list(row.distractors)
        choices.insert(answers[entry], row.answer)
        yield {
            "id": entry.id,
            "question": row.question,
            "choices": choices,
            "answer": answers[entry],
            "subject": entry.place.leaf.domain,
            "document": pool.context(entry.place, row),
            "dataset_type": "mcq_qa",
            "split": "test" if entry.test else "train",
        }


def _task(name: str, data: Path) -> Columns:
    options = "".join(f"{letter}. {{{{choices[{i}]}}}}\n" for i, letter in enumerate(LETTERS))
    return {
        "task": name,
        "tag": "mmlu_pr",
        "dataset_path": "json",
        "dataset_name": None,
        "dataset_kwargs": {"data_files": {"test": str(data)}},
        "test_split": "test",
        "output_type": "multiple_choice",
        "doc_to_text": "{{question.strip()}}\n" + options + "Answer:",
        "doc_to_choice": "{{choices}}",
        "doc_to_target": "answer",
        "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
    }
