"""Each leaf's multiple-choice questions, with the task file that lets lm-eval run them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

from sdgq.collector.export.formats import write_inert
from sdgq.collector.store import RowRef
from sdgq.hashing import digest, fraction
from sdgq.records import Columns
from sdgq.run_state import StoredRun
from sdgq.text.words import words

LETTERS = "ABCD"
TEST_SIZE = 0.1
"""For a run with --mcq, where the user gives none."""
SPLIT_SINCE = 3
"""The first format of run that gets it."""


def by_leaf(refs: list[RowRef]) -> dict[str, list[RowRef]]:
    """The refs of each leaf, under a name that is safe for a file and for a task."""
    leaves = defaultdict(list)
    for ref in refs:
        leaves[ref.leaf.name].append(ref)
    named: dict[str, list[RowRef]] = {}
    for leaf, members in leaves.items():
        name = re.sub(r"\W", "_", leaf).encode()[-180:].decode(errors="ignore")
        named[f"{name}_{digest(leaf, length=6)}" if name in named else name] = members
    return named


def is_wanted(runs: Iterable[StoredRun]) -> bool:
    """Whether any of them was run with --mcq."""
    pipelines = {id(run): run.spec.pipelines.get("knowledge", {}) for run in runs}.values()
    return any(block.get("type") == "DistractorBlock" for one in pipelines for block in one.get("blocks", ()))


def offered(refs: list[RowRef]) -> list[RowRef]:
    return [ref for ref in refs if len(ref.row.distractors) == len(LETTERS) - 1]


def write(folder: Path, final: Path, refs: list[RowRef]) -> list[str]:
    """Returns warnings. `final` is where `folder` will be, since lm-eval needs an absolute path."""
    # A score on questions that were trained on would flatter the student.
    held_out = offered([ref for ref in dict.fromkeys(refs) if ref.is_test])
    trained = (text for ref in refs if held_out and not ref.is_test for text in ref.questions)
    seen = {hash(tuple(words(text))) for text in trained}
    asked = [ref for ref in held_out if hash(tuple(words(ref.row.question))) not in seen]
    for name, members in by_leaf(asked).items():
        data = f"mmlubench_{name}.jsonl"
        write_inert(folder / data, _questions(members))
        task = yaml.safe_dump(_task(name, final / data), sort_keys=False)
        (folder / f"{name}_task.yaml").write_text(task, encoding="utf-8")
    if asked or not is_wanted(ref.provenance.run for ref in refs):
        return []
    has_split = any(ref.is_test for ref in refs)
    remedy = "Add documents, or raise --test-size." if has_split else "Collect into a folder, with a --test-size."
    return [f"No multiple-choice question is held out, so there are no tasks. {remedy}"]


def _questions(asked: list[RowRef]) -> Iterator[Columns]:
    # Dealing the letters round a shuffled list spreads them evenly, in no pattern.
    shuffled = sorted(asked, key=lambda ref: fraction("letter", ref.id))
    answers = {ref: n % len(LETTERS) for n, ref in enumerate(shuffled)}
    for ref in asked:
        row = ref.row
        choices = list(row.distractors)
        choices.insert(answers[ref], row.answer)
        yield {
            "id": ref.id,
            "question": row.question,
            "choices": choices,
            "answer": answers[ref],
            "subject": ref.leaf.domain,
            "document": ref.context,
            "dataset_type": "mcq_qa",
            "split": "test",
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
