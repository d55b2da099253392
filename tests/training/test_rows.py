import pytest

from sdgq.errors import InputError
from sdgq.records import Row
from sdgq.training.rows import read
from tests.collector.runs import gather, of_rows, taxonomy
from tests.training.conftest import FACTS


def exchanges(rows):
    return {row["messages"][-2]["content"]: row["messages"][-1]["content"] for row in rows.conversations()}


@pytest.mark.parametrize(
    "options", [{}, {"file_type": "csv"}, {"file_type": "jsonl"}, {"format": "openai"}, {"format": "instructlab"}]
)
def test_every_file_type_gives_the_same_rows(dataset, options):
    rows = read(dataset(**options))
    assert exchanges(rows) == FACTS and rows.texts == ["# Orla\n\n" + " ".join(FACTS.values())]


@pytest.mark.parametrize("file_type", ["parquet", "csv"])
def test_a_preference_row_teaches_its_chosen_answer(dataset, file_type):
    rows = read(dataset(type="preference", file_type=file_type))
    assert exchanges(rows) == FACTS and rows.preferences[0]["rejected"][0]["content"] == "Nobody knows."


def test_the_test_split_is_not_trained_on(tmp_path):
    summary = gather([taxonomy()], tmp_path / "out", test_size=0.3)
    assert summary.rows["test"] and len(read(tmp_path / "out").chats) == summary.rows["train"]


def test_what_cannot_be_trained_on_is_refused_with_a_remedy(dataset, tmp_path):
    table = of_rows(Row(type="table", input_row=0, columns={"text": "My bill is wrong", "topic": "billing"}))
    gather([table], tmp_path / "labels")
    [lost] = dataset("lost").glob("data/*")
    lost.unlink()
    remedies = {
        dataset(format="alpaca"): "has alpaca rows.*sdgq collect",
        tmp_path / "labels": "no chat, text or preference rows.*recipe",
        tmp_path / "lost": "train-00000.*is missing.*sdgq collect",
        tmp_path / "nothing": "not a folder that sdgq wrote",
    }
    for folder, remedy in remedies.items():
        with pytest.raises(InputError, match=remedy):
            read(folder)
