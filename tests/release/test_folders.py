"""The output folders of earlier releases are sdgq's own, and their verdicts outlive an edit to the table."""

import json
import shutil
from pathlib import Path

import pytest

from sdgq.collector import verdicts
from sdgq.collector.collect import collect
from sdgq.collector.export import index
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError
from sdgq.review.rows import Filter, Review
from tests.collector.runs import gather, read, taxonomy
from tests.support.teachers import able, facts

HERE = Path(__file__).parent


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("name", ["files/output", "second/documents", "second/table", "second/mix"])
def test_a_folder_is_replaced_by_its_own_rows_and_not_by_others(out, name):
    shutil.copytree(HERE / name, out)
    with pytest.raises(InputError, match="made from other inputs"):
        gather([taxonomy(1)], out)
    judged = verdicts.of_folder(out)
    gather([out], out.with_name("remix"))
    gather([out], out)
    assert read(out) == read(out.with_name("remix")) and len(verdicts.of_folder(out)) == len(judged)
    assert not list(out.rglob("*.yours"))


def test_the_first_releases_test_split_is_inherited(out):
    gather([shutil.copytree(HERE / "files/output", out)], out)
    for split in ("train", "test"):
        assert [row["id"] for row in read(out, split)] == [row["id"] for row in read(HERE / "files/output", split)]


async def test_a_folder_is_replaced_by_a_new_run_on_its_document(bench, out):
    shutil.copytree(HERE / "second/documents", out)
    names = [source["path"] for source in json.loads((out / "manifest.json").read_text())["inputs"]]
    assert len(await bench.run(able(), bench.write(names[0], facts(3)))) == 3


async def test_the_verdicts_on_a_table_hold_as_rows_are_deleted(bench, out):
    shutil.copytree(HERE / "second/table", out)
    header, *tickets = (HERE / "second/tickets.csv").read_text().splitlines(keepends=True)
    options = {"prompt": str(HERE / "second/label.txt"), "schema": str(HERE / "second/label.json")}
    reviewed = [("Bo", "bug"), ("Dag", "billing"), ("Eva", "bug")]
    for table, expected in ((tickets[1:], reviewed), (tickets[2:], reviewed[1::-1] + reviewed[2:])):
        dataset = str(bench.write("tickets.csv", "".join([header, *table])))
        rows = await bench.run(lambda _: '{"topic": "bug", "urgent": false}', dataset=dataset, **options)
        assert [(row["customer"], row["topic"]) for row in rows] == expected
    page = Review(out, out / index.FILE)
    [cleo] = (row["id"] for row in page.batch(Filter(show="judged")) if row["verdict"] == "drop")
    page.undo(cleo)
    assert collect([out], DatasetOptions(output=out), None).rows == {"train": 4}
