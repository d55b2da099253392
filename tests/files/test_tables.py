import base64
import json
from datetime import date, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sdgq.errors import InputError
from sdgq.files.tables import open_table, to_arrow

ROWS = [{"id": "007", "note": "a, b"}, {"id": "8", "note": "no"}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'id,note\n007,"a, b"\n8,no'),
        ("a b.CSV", "Export;\r\n;\r\nid;note;\r\n007;a, b;\r\n\r\n8;no;\r\n"),
        ("a.csv", "sep=|\nid|note\n007|a, b\n8|no\n"),
        ("a.tsv", "id\tnote\n007\ta, b\n8\tno\n"),
        ("a.jsonl", "\n\n".join(map(json.dumps, ROWS))),
        ("a.json", json.dumps(ROWS, indent=1)),
        ("a.json", json.dumps({"data": ROWS})),
    ],
)
def test_each_form_gives_the_same_rows(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    table = open_table(str(tmp_path / name))
    assert (table.name, table.columns, list(table.rows())) == (name, ("id", "note"), ROWS)


def test_json_rows_have_every_column_across_many_windows(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps([{"a": "é" * 999}] * 99 + [{"b": "\ud800"}]))
    rows = list(open_table(str(tmp_path / "a.json")).rows())
    assert rows == [{"a": "é" * 999, "b": None}] * 99 + [{"a": None, "b": "\ufffd"}]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.csv", "a,b\n1,2\n1,2,3\n"), ("a.csv", 'a,b\n1,2\n1,"2\n3,4\n'), ("a.jsonl", '{"a":1}\n\n{"a":\n')],
)
def test_a_bad_row_is_reported_on_opening_with_its_line(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}:3: "):
        open_table(str(tmp_path / name))


def test_typed_values_survive_json(tmp_path):
    original = pa.table(
        {
            "at": pa.array([1_700_000_000_123_456_789], pa.timestamp("ns", "Europe/Rome")),
            "nested": [{"day": date(2020, 1, 2), "time": time(3, 4), "raw": [b"\xff"]}],
            "price": [Decimal("1.10")],
            "wait": [timedelta(seconds=1.5)],
            "tags": pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())),
        }
    )
    pq.write_table(original, tmp_path / "a.parquet")
    table = open_table(str(tmp_path / "a.parquet"))
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(table.arrow_schema)))
    assert to_arrow(json.loads(json.dumps(list(table.rows()))), schema).equals(original)


def test_a_saved_folder_and_a_hub_id(tmp_path, monkeypatch):
    import datasets

    dataset = datasets.Dataset.from_list(ROWS)
    datasets.DatasetDict(train=dataset).save_to_disk(tmp_path / "saved")
    monkeypatch.setattr(datasets, "load_dataset", lambda *_, **__: {"train": dataset.to_iterable_dataset()})
    assert list(open_table(str(tmp_path / "saved")).rows()) == ROWS
    assert list(open_table("team/notes").rows()) == ROWS


@pytest.mark.parametrize("separator", [";", ",", "\t", "|"])
async def test_one_column_whose_cells_hold_a_separator_is_read_as_the_pipeline_needs(bench, separator, caplog):
    cells = [f"red{separator} green", f"blue{separator} pink", f"black{separator} white"]
    file = str(bench.write("a.csv", "\n".join(["text", *cells])))
    rows = await bench.run(str, dataset=file, prompt=str(bench.write("p.txt", "{{ text }}")))
    assert [row["text"] for row in rows] == cells and not caplog.text
    rows = await bench.run(str, dataset=file, prompt=str(bench.write("p.txt", "{{ green }}")))
    assert [row["output"] for row in rows] == ["pink", "white"] and "a.csv: line 2 is read as the header" in caplog.text


def test_a_row_that_holds_a_list_is_not_unwrapped(tmp_path):
    row = {"id": 1, "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]}
    (tmp_path / "a.json").write_text(json.dumps([row]))
    assert list(open_table(str(tmp_path / "a.json")).rows()) == [row]
    (tmp_path / "a.json").write_text(json.dumps(row))
    assert list(open_table(str(tmp_path / "a.json"), lambda columns: "messages" in columns).rows()) == [row]


def test_parquet_files_that_differ_give_all_their_columns(tmp_path):
    pq.write_table(pa.table({"note": [None], "boat": [{"name": "Heron"}]}), tmp_path / "a.parquet")
    pq.write_table(
        pa.table({"note": ["wet"], "boat": [{"name": "Tern", "mast": 2}], "new": [1]}), tmp_path / "b.parquet"
    )
    assert list(open_table(str(tmp_path)).rows()) == [
        {"note": None, "boat": {"name": "Heron", "mast": None}, "new": None},
        {"note": "wet", "boat": {"name": "Tern", "mast": 2}, "new": 1},
    ]
    pq.write_table(pa.table({"note": [[1]]}), tmp_path / "c.parquet")
    with pytest.raises(InputError, match=r"note.*Give its files the same types"):
        open_table(str(tmp_path))


@pytest.mark.parametrize("pattern", ["{}.parquet", "data/{}-00000-of-00001.parquet", "{}/0.parquet", "my_{}.parquet"])
def test_only_the_train_split_of_a_folder_is_used(tmp_path, caplog, pattern):
    for split in ("train", "test"):
        (path := tmp_path / "set [2]" / pattern.format(split)).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"from": [split]}), path)
    assert list(open_table(str(tmp_path / "set [2]")).rows()) == [{"from": "train"}]
    assert "Only train is used" in caplog.text


def test_of_two_header_rows_the_fuller_names_the_columns(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("Ticket,,Customer,\nid,text,name,city\n1,Help,Ana,Rye\n")
    assert list(open_table(str(tmp_path / "a.csv")).rows()) == [
        {"id": "1", "text": "Help", "name": "Ana", "city": "Rye"}
    ]
    assert "line 2 is read as the header" in caplog.text
    (tmp_path / "a.csv").write_text(",text,name\nfirst,Help,Ana\nsecond,Stop,Ben\n")
    assert len(list(open_table(str(tmp_path / "a.csv")).rows())) == 2
