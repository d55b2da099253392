import json

import pytest

from sdgq.collector.collect import collect, load
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError
from tests.support.teachers import able, facts


@pytest.fixture
async def made(bench):
    await bench.run(able(), bench.write("depot.md", facts(30)))
    return lambda name, **options: collect(
        [bench.reader.stored()], DatasetOptions(output=bench.folder / name, **options), None
    )


async def test_mlx_gets_three_files_with_no_row_in_two(made, bench):
    summary = made("mlx", format="mlx", test_size=0.2)
    files = {name: (summary.output / f"{name}.jsonl").read_text().splitlines() for name in ("train", "valid", "test")}
    assert list(map(len, files.values())) == list(summary.rows.values()) and len(files["valid"]) == 4
    assert len({line for lines in files.values() for line in lines}) == len(bench.rows)
    assert list(json.loads(files["valid"][0])) == ["messages"]


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json", "new/rows.csv", "rows.parquet"])
async def test_a_files_name_gives_that_one_file(made, bench, name, monkeypatch):
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", bench.folder / "cache")
    before = set(bench.folder.iterdir())
    output = made(name).output
    assert output.is_file() and len(set(bench.folder.iterdir()) - before) == 1
    assert list(load(output)["train"]["question"]) == [row["question"] for row in bench.rows]


async def test_one_file_cannot_have_a_test_split(made):
    with pytest.raises(InputError, match="--test-size needs several"):
        made("rows.jsonl", test_size=0.2)
