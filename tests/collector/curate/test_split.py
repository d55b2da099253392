"""The test split of those who need one: mlx-lm, and the multiple-choice tasks."""

import re
from collections import Counter

import pytest
import yaml

from sdgq.records import RUN_FORMAT, Row
from tests.collector.runs import LEAVES, gather, lines, of_rows, read, taxonomy

MCQ = {"knowledge": {"blocks": [{"name": "mcq", "type": "DistractorBlock"}]}}


def birds(chunks, **spec):
    return taxonomy(chunks, leaves=LEAVES[:1], format=RUN_FORMAT, **spec)


def asked(out):
    return [row for path in out.glob("*/mmlubench_*.jsonl") for row in lines(path)]


@pytest.mark.parametrize("chunks", [3, 6, 40])
@pytest.mark.parametrize("format", ["messages", "instructlab"])
def test_the_multiple_choice_set_asks_no_trained_question_when_no_split_is_asked_for(out, tmp_path, chunks, format):
    summary = gather([birds(chunks, pipelines=MCQ)], out, format=format)
    questions = {row["question"] for row in asked(out)}
    assert questions and questions.isdisjoint(row["question"] for row in read(out))
    assert gather([out], tmp_path / "remix").rows == summary.rows


@pytest.mark.parametrize(("chunks", "options"), [(1, {}), (6, {"test_size": 0})])
def test_with_nothing_held_out_there_are_no_tasks(out, chunks, options):
    summary = gather([birds(chunks, pipelines=MCQ)], out, **options)
    assert summary.rows == {"train": 4 * chunks} and not asked(out) and "no tasks" in summary.warnings[-1]


def test_one_file_has_all_the_rows_of_a_multiple_choice_run(tmp_path):
    gather([birds(20, pipelines=MCQ)], tmp_path / "rows.jsonl")
    assert len(lines(tmp_path / "rows.jsonl")) == 80


def test_a_task_has_the_test_split_with_its_right_answers_spread_evenly(out):
    gather([birds(25)], out, test_size=0.3)
    task = yaml.safe_load((out / "mcq/knowledge_birds_task.yaml").read_text())
    questions = lines(out / task["dataset_kwargs"]["data_files"]["test"])
    assert [row["id"] for row in questions] == [row["id"] for row in read(out, "test")]
    assert Counter(row["answer"] for row in questions) == dict.fromkeys(range(4), len(questions) / 4)
    assert all(row["choices"][row["answer"]].endswith("grams") for row in questions)


def rhymes(count):
    return of_rows(*(Row(question=f"Verse {n}?", answer="La.") for n in range(count)), text="")


def test_mlx_gets_a_batch_in_each_file_and_a_remix_trains_on_none_of_its_test_rows(out, tmp_path):
    summary = gather([rhymes(20)], out, format="mlx", test_size=0.05)
    assert min(len(lines(out / f"{name}.jsonl")) for name in ("train", "valid", "test")) >= 4
    assert not summary.warnings and gather([out], tmp_path / "remix").rows["test"] == summary.rows["test"]


def test_with_too_few_rows_for_that_the_batch_size_is_named(out):
    summary = gather([rhymes(9)], out, format="mlx", test_size=0.3)
    assert f"--batch-size {min(summary.rows.values())}." in summary.warnings[0]


def test_the_test_size_that_is_advised_gives_a_test_split(out):
    [warning] = gather([birds(3)], out, test_size=0.001).warnings
    assert gather([birds(3)], out, test_size=float(re.search(r"--test-size ([\d.]+)", warning)[1])).rows["test"] == 4


def test_no_larger_test_size_is_advised_for_one_chunk(out):
    [warning] = gather([birds(1)], out, test_size=0.001).warnings
    assert "--test-size" not in warning and "Add input" in warning
