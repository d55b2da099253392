import datasets
import pandas
import pytest

import sdgq


@pytest.mark.parametrize("wrap", [list, pandas.DataFrame, datasets.Dataset.from_list])
async def test_rows_in_memory_are_a_dataset_inside_a_running_event_loop(tmp_path, endpoint, monkeypatch, wrap):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    (tmp_path / "p.txt").write_text("{{ town }}")
    rows = [{"town": "Mühlhafen", "mills": 2}, {"town": "007", "mills": 0}]
    files = {"prompt": tmp_path / "p.txt", "output": tmp_path / "out"}
    made = sdgq.run(dataset=wrap(rows), model="scripted", endpoint_url=endpoint.url, **files)["train"]
    assert list(made) == [row | {"input_row": n, "output": f"Reply to {row['town']}"} for n, row in enumerate(rows)]


def test_what_is_no_table_is_refused(tmp_path):
    with pytest.raises(sdgq.InputError, match="a list of dicts"):
        sdgq.submit(dataset={"town": ["Rye"]}, prompt=tmp_path / "p.txt")


def test_a_csv_file_comes_back_with_the_texts_that_pandas_takes_for_missing(tmp_path, endpoint, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    (tmp_path / "p.txt").write_text("{{ country }}")
    endpoint.script = lambda body: "None"
    files = {"prompt": tmp_path / "p.txt", "output": tmp_path / "out.csv"}
    made = sdgq.run(dataset=[{"country": "NA"}], model="scripted", endpoint_url=endpoint.url, **files)["train"]
    assert list(made) == [{"country": "NA", "input_row": 0, "output": "None"}]


def test_eval_scores_one_model_or_several(tmp_path, endpoint, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (questions := tmp_path / "a.csv").write_text("question,answer\nHow many?,12")
    endpoint.script = lambda body: "12" if body["model"] == "tuned" else "7"
    report = sdgq.eval(questions, model=["base", "tuned"], endpoint_url=endpoint.url, judge="none")
    assert "How many?" in (tmp_path / report["page"]).read_text()
    assert [(one["model"], one["correct"]) for one in report["models"]] == [("base", 0), ("tuned", 1)]
