"""The two pipelines that build on `grounded`: preference and retrieval."""

import csv
import json
import re

import pytest

from sdgq.errors import SdgqError
from tests.support.teachers import able, facts, sentence


def how_many(prompt):
    found = re.search(r"crate number \d+", sentence(prompt))
    return f"How many bolts does Depot {found[0]} hold?" if found else "What does the Depot have?"


crates = able(how_many)


def keeper(wrong):
    inner = able(lambda _: "Who lit the Skerrow lamp?", judge=lambda prompt: "No" if "Holm" in prompt else "Yes")
    return lambda prompt: wrong if "\nRight: " in prompt else inner(prompt)


async def test_a_rejected_answer_differs_only_in_the_number_that_was_asked_for(bench):
    rows = await bench.run(crates, bench.write("depot.md", facts(12)), pipeline="preference", rows=10)
    assert len(rows) == 10
    for row in rows:
        [asked], [chosen], [rejected] = row["prompt"], row["chosen"], row["rejected"]
        assert (asked["role"], chosen["role"], row["fault"]) == ("user", "assistant", "wrong number")
        assert chosen["content"] == row["evidence"] and row["wrong"] not in row["evidence"]
        assert rejected["content"] == chosen["content"].replace(row["right"], row["wrong"]) != chosen["content"]
        assert len(row["right"]) == len(row["wrong"]) == 3
    assert bench.collect(system_prompt="Be exact.")[0]["prompt"][0] == {"role": "system", "content": "Be exact."}


async def test_a_name_is_changed_by_the_model_and_checked(bench):
    document = bench.write("light.md", "# Skerrow\n\nTomas Reyl lit the Skerrow lamp on a stormy night.")
    [row] = await bench.run(keeper("Ida Holm"), document, pipeline="preference")
    assert row["rejected"][0]["content"] == "Ida Holm lit the Skerrow lamp on a stormy night."
    assert row["fault"] == "wrong name"


@pytest.mark.parametrize(
    ("wrong", "reason"),
    [("Reyl", "may be right"), ("Thomas Rayl", "may be right"), ("Ida Holm of the far north", "length")],
)
async def test_a_faulty_answer_that_may_be_right_or_stands_out_is_no_row(bench, wrong, reason):
    document = bench.write("light.md", "# Skerrow\n\nTomas Reyl lit the Skerrow lamp on a stormy night.")
    with pytest.raises(SdgqError, match=reason):
        await bench.run(keeper(wrong), document, pipeline="preference")


async def test_negatives_are_the_nearest_chunks_that_lack_the_answer_and_beir_has_the_test_split(bench):
    text = (
        facts(24)
        + "\n\n## Summary\n\nIn short, 500 bolts are in the first crate.\n\n## Cats\n\nThe yard has grey cats."
    )
    await bench.run(crates, bench.write("depot.md", text), pipeline="retrieval")
    rows = bench.collect(test_size=0.4)
    assert list(rows[0]) == ["query", "passage", "negative_1", "negative_2", "negative_3"]
    for row in (row for row in rows if "bolts does" in row["query"]):
        answer = str(500 + int(re.search(r"\d+", row["query"])[0]))
        negatives = [row[f"negative_{n}"] for n in (1, 2, 3)]
        assert answer in row["passage"] and len(set(negatives)) == 3
        assert all("crate" in text and answer not in text for text in negatives)
    beir = bench.folder / "out/beir"
    corpus, queries = (
        {one["_id"]: one["text"] for one in map(json.loads, (beir / name).open())}
        for name in ("corpus.jsonl", "queries.jsonl")
    )
    qrels = list(csv.DictReader((beir / "qrels/test.tsv").open(), delimiter="\t"))
    assert len(qrels) == bench.summary.rows["test"] and len(corpus) == 10
    pairs = {(row["query"], row["passage"]) for row in rows}
    assert all((queries[one["query-id"]], corpus[one["corpus-id"]]) in pairs for one in qrels)


async def test_one_chunk_has_no_negative_and_the_remedy_is_given(bench):
    with pytest.raises(SdgqError, match="Lower --chunk-tokens"):
        await bench.run(crates, bench.write("depot.md", facts(3)), pipeline="retrieval")
