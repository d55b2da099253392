import json
import tracemalloc

import pytest

from sdgq.row_types import conflicts as search
from tests.support.teachers import able, facts, sentence

SIZE = "A Tessel volume holds at most {} TB."
QUESTIONS = {
    "volume": "How much can a Tessel volume hold?",
    "Volumes": "How much can a Tessel volume really hold?",
    "upload": "What is the Tessel upload timeout?",
    "download": "What is the Tessel download timeout?",
    "format": "Which format does Tessel store logs in?",
}


def question(prompt):
    own = (asked for word, asked in QUESTIONS.items() if word in sentence(prompt))
    return next(own, f"What does {' '.join(sentence(prompt).split()[:4])} hold?")


async def run(bench, first, second, titles=("Limits", "Answers"), names=("a.md", "b.md"), **options):
    for name, title, text, filler in zip(names, titles, (first, second), ("Depot", "Yard"), strict=True):
        bench.write(f"docs/{name}", f"# {title}\n\n{text}\n\n#{facts(6, filler, 6)}")
    rows = await bench.run(able(question), bench.folder / "docs", **options)
    conflicts = json.loads((bench.folder / "out/manifest.json").read_text())["conflicts"]
    return [row for row in rows if "Tessel" in row["answer"]], conflicts


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (SIZE.format(1), SIZE.format(16)),
        (SIZE.format(1), "Volumes in Tessel can hold 16 TB of files."),
        ("Tessel stores logs in the Parquet format.", "Tessel stores logs in the Avro format."),
    ],
)
async def test_two_answers_to_one_question_are_held_out_and_listed_with_both_places(bench, first, second):
    rows, [conflict] = await run(bench, first, second)
    assert not rows and conflict["question"] in QUESTIONS.values() and conflict["outcome"] == "held out"
    assert [(one["answer"], one["source"]) for one in conflict["answers"]] == [(first, "a.md"), (second, "b.md")]
    assert [one["reason"] for one in bench.rejections] == ["two documents disagree"] * 2
    assert bench.summary.conflicts[1:] == [f"  a.md, Limits: {first}", f"  b.md, Answers: {second}"]
    assert second in (bench.folder / "out/report.html").read_text().partition("Where the documents disagree")[2][:900]


@pytest.mark.parametrize(
    ("where", "labels"),
    [
        ({"titles": ("Tessel 2 guide", "Tessel 3 guide")}, ("Tessel 2", "Tessel 3")),
        ({"names": ("v1.4/limits.md", "v2.0/limits.md")}, ("v1.4", "v2.0")),
        ({"titles": ("The TX-10", "The TX-20")}, ("TX-10", "TX-20")),
    ],
)
async def test_each_is_qualified_where_the_source_names_its_product_or_version(bench, where, labels):
    rows, [conflict] = await run(bench, SIZE.format(1), SIZE.format(16), **where)
    asked = [f"How much can a Tessel volume hold ({label})?" for label in labels]
    assert [(row["question"], row["answer"]) for row in rows] == [
        (asked[0], SIZE.format(1)),
        (asked[1], SIZE.format(16)),
    ]
    assert conflict["outcome"] == "qualified" and not bench.summary.conflicts


async def test_a_chapters_number_is_no_version(bench):
    rows, [conflict] = await run(bench, SIZE.format(1), SIZE.format(16), titles=("Chapter 2", "Chapter 3"))
    assert not rows and conflict["outcome"] == "held out"


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        ("The Tessel upload timeout is 60 s.", "The Tessel download timeout is 300 s.", 2),
        (SIZE.format(16), SIZE.format(16), 1),
        (SIZE.format(16), "A Tessel volume holds at most 16 TB on 4 disks.", 1),
    ],
)
async def test_other_things_and_the_same_answer_are_no_conflict(bench, first, second, kept):
    rows, conflicts = await run(bench, first, second)
    assert len(rows) == kept and not conflicts


@pytest.mark.parametrize("seed", range(4))
async def test_a_row_target_is_met_and_teaches_neither_though_it_asks_only_one(bench, seed):
    rows, _ = await run(bench, SIZE.format(1), SIZE.format(16), rows=7, seed=seed)
    assert not rows and len(bench.rows) == 7


def test_the_search_takes_little_more_memory_than_its_keys(monkeypatch):
    def claim_at(position):
        return search.Claim("leaf", str(position), "", None, "")

    monkeypatch.setattr(search, "_keys", lambda claim: range(first := int(claim.source) % 9999 * 10, first + 10))
    tracemalloc.start()
    buckets, peak = list(search._buckets(10_000, claim_at)), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert buckets == [[0, 9999]] * 10 and peak < 25 * 100_000
