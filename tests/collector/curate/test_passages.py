"""The `text` configuration."""

import datasets
import pytest

from tests.collector.texts import files_with
from tests.support.teachers import able, facts


@pytest.fixture
async def text(bench, tmp_path):
    """A run in which one sentence stands in two chunks, and a way to collect it and load both configurations."""
    bench.write(
        "docs/depot.md",
        facts(60) + "\n\n## Again\n\nDepot crate number 0 holds 500 copper bolts. Depot rats eat dry corn.",
    )
    await bench.run(able(), bench.write("docs/yard.md", facts(30, "Yard")).parent)

    def collect(**options):
        bench.collect(**options)
        return (
            datasets.load_dataset(str(bench.folder / "out"), name, cache_dir=tmp_path / "hf") for name in (None, "text")
        )

    return collect


@pytest.mark.parametrize("kind", ["parquet", "jsonl", "csv"])
async def test_every_passage_stands_under_its_headings_beside_the_chat_rows(text, bench, kind):
    chat, passages = text(file_type=kind)
    assert len(chat["train"]) == bench.summary.rows["train"] == 91 and len(passages["train"]) == 31
    assert passages["train"][0]["text"].startswith("# Depot\n\n## Part 0\n\nDepot crate number 0")
    assert (passages["train"][0]["source"], passages["train"][0]["section"]) == ("depot.md", "Depot > Part 0")


@pytest.mark.parametrize(("by", "size"), [("chunk", 0.3), ("chunk", 0.7), ("document", 0.17)])
async def test_no_held_out_evidence_is_in_the_training_text(text, by, size):
    chat, passages = text(test_size=size, split_by=by)
    taught = " ".join(passages["train"]["text"])
    assert not any(evidence in taught for evidence in chat["test"]["evidence"])


async def test_an_excluded_span_or_an_evaluation_sets_text_does_not_come_back(text, bench):
    span = next(row["span_id"] for row in bench.rows if "number 7 " in row["question"])
    exam = bench.write("exam.txt", "Yard crate number 4 holds 504 copper bolts")
    chat, passages = text(exclude=bench.write("ids.txt", span), decontaminate=exam)
    taught = " ".join(passages["train"]["text"])
    assert (
        len(passages["train"]) == 29 and "Depot crate number 7 " not in taught and "Yard crate number 4 " not in taught
    )
    assert len(chat["train"]) == 89 and not files_with("Depot crate number 7 holds", bench.folder / "out")
