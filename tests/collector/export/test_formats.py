import base64
import datetime
import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from huggingface_hub import DatasetCard

from sdgq.collector.collect import check_output
from sdgq.config.options import FILE_TYPES, FORMATS, DatasetOptions
from sdgq.records import JobResult, Leaf, Rejection, Row, TableInput
from sdgq.run_state import Missing, Outcome
from tests.collector.runs import LEAVES, data, gather, lines, of_rows, read, stored, taxonomy

KINDS = [
    (name, kind)
    for name in FORMATS
    for kind in FILE_TYPES
    if kind == "jsonl" or name not in ("openai", "instructlab", "mlx")
]


@pytest.mark.parametrize(("name", "kind"), KINDS)
def test_every_format_loads_and_can_be_remixed(out, tmp_path, load, name, kind):
    summary = gather([taxonomy(6)], out, format=name, file_type=kind, test_size=0.3, system_prompt="Be brief.")
    dataset = load(out)
    assert dataset.num_rows == summary.rows
    assert "Be brief." in str(dataset["train"][0])
    gather([out], tmp_path / "remix", system_prompt="")
    gather([taxonomy(6)], tmp_path / "direct", test_size=0.3)
    assert data(tmp_path / "remix") == data(tmp_path / "direct")


@pytest.mark.parametrize("kind", FILE_TYPES)
@pytest.mark.parametrize("answer", ["007", "NA", "2020-01-01", "-5", "=1+1", 'a\u2028"b",\nc'])
def test_text_stays_text(out, load, kind, answer):
    gather([of_rows(Row(question="What?", answer=answer), Row(question="Who?", answer="Me"))], out, file_type=kind)
    assert load(out)["train"][0]["answer"] == ("'=1+1" if (kind, answer) == ("csv", "=1+1") else answer)


@pytest.mark.parametrize("kind", FILE_TYPES)
def test_a_folder_that_is_collected_again_does_not_load_from_the_cache(out, load, kind):
    for answer in ("Old", "New"):
        gather([of_rows(Row(question="What?", answer=answer))], out, file_type=kind)
        assert load(out)["train"][0]["answer"] == answer


def test_openai_rows_have_only_what_its_schema_allows(out):
    gather([taxonomy(1)], out, format="openai", system_prompt="Hi")
    for row in read(out):
        assert list(row) == ["messages"]
        assert [turn["role"] for turn in row["messages"]] == ["system", "user", "assistant"]
        assert all(set(turn) == {"role", "content"} and turn["content"] for turn in row["messages"])


def test_raft_distractors_never_cross_the_split(out):
    gather([taxonomy(leaves=LEAVES[:2])], out, format="raft", test_size=0.3)
    for rows in (read(out), read(out, "test")):
        assert {text for row in rows for text in row["documents"]} <= {row["context"] for row in rows}
    assert {len(set(row["documents"])) for row in read(out)} == {4}
    assert 0.7 < sum(row["context"] in row["documents"] for row in read(out)) / len(read(out)) < 0.9


def test_instructlab_gets_both_phases(out):
    gather([taxonomy()], out, format="instructlab", system_prompt="Hi")
    knowledge, skills = (lines(out / f"{phase}_train_msgs_sdgq.jsonl") for phase in ("knowledge", "skills"))
    assert Counter(row["unmask"] for row in knowledge) == {True: 200}
    assert Counter(row["unmask"] for row in skills) == {True: 200, False: 400}
    assert {(*row, row["messages"][0]["content"]) for row in skills} == {("id", "messages", "metadata", "unmask", "Hi")}
    assert lines(out / "test_sdgq.jsonl") == [{"system": "Hi", "user": "Why?", "assistant": "Because."}]


def test_a_rewritten_chunk_gives_one_auxiliary_row(out):
    columns = {"dataset_type": "spellcheck", "raw_document": "Teh text."}
    rows = [Row(question=f"Is it {n}?", answer="No.", context="The text.", columns=columns) for n in range(2)]
    pipelines = {"knowledge": {"datamixing": {"auxiliary_instructions": {"spellcheck": ["Mend it."]}}}}
    gather([of_rows(*rows, pipelines=pipelines)], out, format="instructlab")
    _, _, auxiliary = lines(out / "knowledge_train_msgs_sdgq.jsonl")
    assert [turn["content"] for turn in auxiliary["messages"]] == ["Teh text.\n\nMend it.", "The text."]


def test_the_card_tells_how_the_data_was_made_and_escapes_names(out):
    gather([taxonomy(1, name="<img src=x>\n---\n[a](b)")], out, format="alpaca")
    card = DatasetCard.load(out / "README.md")
    assert card.data.size_categories == ["n<1K"]
    assert r"# \<img src=x\> --- \[a\](b)" in card.text
    for fact in (
        "model-generated",
        "tiny",
        "````\nBy A. Writer",
        "sdgq run docs --model tiny --format alpaca",
        "wrong number",
    ):
        assert fact in card.text


def table_run(units, **spec):
    return stored(units, [Leaf(name="table", kind="dataset")], **spec)


def test_a_dataset_run_keeps_its_columns_and_accounts_for_every_input_row(out):
    rows = [{"input_row": "mine", "any": value} for value in (1, "two", None)]
    result = JobResult(
        rows=[Row(input_row=n, columns={"score": score}) for n, score in enumerate((1, 0.5))],
        rejections=[Rejection(stage="judge", reason="low", candidate=Row(input_row=2))],
    )
    units = [
        Outcome(TableInput(leaf="table", rows=rows), (result,)),
        Outcome(TableInput(leaf="table", first_row=3, rows=rows[:2]), missing=(Missing("failed", "boom"),)),
    ]
    summary = gather([table_run(units, columns=("any", "input_row"))], out)
    assert [list(row.items()) for row in read(out)] == [
        [("any", "1"), ("input_row", "mine"), ("sdgq_input_row", 0), ("score", 1.0)],
        [("any", "two"), ("input_row", "mine"), ("sdgq_input_row", 1), ("score", 0.5)],
    ]
    assert [row["input_row"] for row in lines(out / "rejected.jsonl")] == [2, 3, 4]
    assert "input_row 3, 4 (their job failed)" in summary.warnings[0] and "`any`" in summary.warnings[1]


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
def test_a_dataset_run_keeps_stated_types(out, load, kind):
    features = {"label": {"names": ["no", "yes"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    schema = pa.schema({"day": pa.date32(), "label": pa.int64()}, metadata)
    unit = TableInput(leaf="table", rows=[{"day": "2020-01-02", "label": 1}])
    outcome = Outcome(unit, (JobResult(rows=[Row(input_row=0)]),))
    stated = base64.b64encode(schema.serialize()).decode()
    gather([table_run([outcome], columns=schema.names, arrow_schema=stated)], out, file_type=kind)
    train = load(out)["train"]
    assert train[0] == {"day": datetime.date(2020, 1, 2), "label": 1, "input_row": 0}
    assert train.features["label"].names == ["no", "yes"]


def of_table(rows):
    result = JobResult(rows=[Row(input_row=n) for n in range(len(rows))])
    return table_run([Outcome(TableInput(leaf="table", rows=rows), (result,))], columns=tuple(rows[0]))


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
@pytest.mark.parametrize("wrap", [lambda value: value, lambda value: [{"arguments": value}]])
def test_objects_with_different_keys_are_not_padded(out, load, kind, wrap):
    values = [wrap({"gate": "north"}), wrap({"times": 2}), None]
    gather([of_table([{"call": value} for value in values])], out, file_type=kind)
    assert list(load(out)["train"]["call"]) == values


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
def test_true_does_not_become_a_number(out, load, kind):
    summary = gather([of_table([{"any": 2.5}, {"any": True}])], out, file_type=kind)
    assert list(load(out)["train"]["any"]) == ["2.5", "true"] and "`any`" in summary.warnings[0]


def test_a_column_named_like_a_formula_loads_from_csv(out, load):
    gather([of_table([{"=id": "a"}])], out, file_type="csv")
    assert load(out)["train"][0] == {"'=id": "a", "input_row": 0}


def test_large_cells_make_small_batches(out):
    gather([of_table([{"text": f"{n}" + "x" * 1_000_000} for n in range(40)])], out)
    [path] = out.glob("data/*")
    assert pq.ParquetFile(path).metadata.row_group(0).num_rows <= 16


def test_a_folder_that_datasets_takes_for_a_pattern_is_warned_of_first(tmp_path, caplog, load):
    check_output(DatasetOptions(output=tmp_path / "out [v2]"))
    assert "as a pattern" in caplog.text
    gather([taxonomy(1)], tmp_path / "out [v2]")
    assert load(tmp_path / "out [v2]")["train"].num_rows == 16
