import json
from collections import Counter

import pytest

from sdgq.broker import budget
from sdgq.config.amounts import Budget
from sdgq.errors import InputError
from tests.support.endpoint import prompt_of
from tests.support.processes import data_files, rejections_of, rows_of
from tests.support.teachers import able, facts


@pytest.fixture
def docs(write):
    write("docs/mill.md", facts(30, "Mill"))
    write("docs/wharf.md", facts(6, "Wharf"))
    return write("docs/depot.md", facts(60)).parent


def spent(machine):
    return machine.teacher.tokens.prompt + machine.teacher.tokens.generated


@pytest.mark.parametrize("options", [{}, {"rows": 60}])
def test_tokens_are_spread_over_the_documents_and_more_of_them_go_on_to_the_same_files(machine, docs, options):
    unlimited, user, out = machine(), machine(), docs.parent / "out"
    unlimited.run(docs, output=docs.parent / "whole", **options)
    limit = spent(unlimited) // 3
    rows = user.run(docs, budget=str(limit), **options)
    assert 0.8 * limit < spent(user) < 1.05 * limit
    assert len(Counter(row["source"] for row in rows)) == 3 and 0.2 < user.summary.share_done < 0.45
    assert not (user.summary.warnings or user.summary.is_incomplete or rejections_of(out))
    assert json.loads((out / "manifest.json").read_text())["share_done"] == user.summary.share_done
    asked = user.prompts
    assert user.run(docs, budget=str(limit), **options) == rows and not user.prompts
    assert len(user.run(docs, budget=str(2 * limit), **options)) > len(rows)
    asked += user.prompts
    user.run(docs, **options)
    assert sorted(asked + user.prompts) == sorted(unlimited.prompts) and user.summary.share_done == 1
    assert data_files(out) == data_files(docs.parent / "whole")


def test_a_long_document_is_covered_all_along(machine, write):
    rows = machine().run(write("depot.md", facts(90)), budget="2k")
    numbers = [int(row["answer"].split()[3]) for row in rows]
    assert len(numbers) < 45 and {number // 30 for number in numbers} == {0, 1, 2}


@pytest.mark.parametrize("options", [{}, {"rows": 60}])
def test_a_colleague_goes_on_from_the_folder(machine, docs, options):
    user, colleague = machine(), machine()
    user.run(docs, budget="2500", **options)
    assert len(colleague.run(docs, **options)) == options.get("rows", 96)
    assert user.summary.share_done < 0.7 and not set(user.prompts) & set(colleague.prompts)


@pytest.mark.parametrize("options", [{}, {"rows": 60}])
def test_what_a_colleague_finished_is_neither_lost_nor_paid_again(machine, docs, options):
    user = machine()
    user.run(docs, budget="2500", **options)
    rows = machine().run(docs, **options)
    assert user.run(docs, budget="2500", **options) == rows and not user.prompts and user.summary.share_done == 1


@pytest.mark.parametrize("name", ["out", "out.json", "out.parquet"])
def test_a_run_that_its_budget_stops_does_not_replace_more_rows_unasked(machine, docs, name):
    out, user = docs.parent / name, machine()
    user.write(docs, output=out)
    before = {path: path.read_bytes() for path in (out, *out.rglob("*")) if path.is_file()}
    with pytest.raises(InputError, match=r"has more rows than .* \d+% of the run done.*--overwrite"):
        user.write(docs, output=out, about="Us", budget="2500")
    assert all(path.read_bytes() == content for path, content in before.items())
    rows = user.write(docs, output=out, about="Us", budget="2500", overwrite=True).rows
    assert rows["train"] < 96 and not user.prompts
    assert user.write(docs, output=out, about="Us", budget="2500").rows == rows


def test_a_review_may_shrink_a_dataset_whose_budget_is_spent(machine, docs, write):
    rows = (user := machine()).run(docs, budget="2500")
    write("out/review.jsonl", json.dumps({"id": rows[0]["id"], "verdict": "drop"}))
    assert user.run(docs, budget="2500") == rows[1:]


def test_a_time_counts_anew_for_each_command(machine, docs, monkeypatch):
    user = machine()
    monkeypatch.setattr(budget, "_seconds_spent", lambda *_: 30 * len(user.prompts))
    first = user.run(docs, budget="10min")
    assert 14 <= len(user.prompts) <= 20
    assert len(user.run(docs, budget="10min")) > 1.5 * len(first)


def test_the_clock_starts_at_the_first_look(bench):
    assert budget._seconds_spent(bench.redis, "r") == 0 < budget._seconds_spent(bench.redis, "r")


def test_run_and_submit_end_well_and_say_the_share(sdgq, endpoint, docs):
    endpoint.script = lambda body: able()(prompt_of(body))
    done = sdgq("run", docs, *endpoint.flags, "--budget", "2500", "--price", "100/200")
    assert (
        "The budget is spent, with " in done.stdout and "at a price of" in done.stderr and "Warning" not in done.stderr
    )
    sdgq.start("worker", *endpoint.flags)
    assert "out of budget" in sdgq("submit", docs, "--seed", 1, "--budget", "1500", "--wait").stderr
    sdgq("collect", "-o", "less")
    assert all(0 < len(rows_of(sdgq.folder / name)) < 96 for name in ("less", "sdgq-output"))


def test_a_budget_is_read_as_people_write_it():
    tokens = {"500000": 5e5, "500,000": 5e5, "2M": 2e6, "1.5k": 1500, "2M tokens": 2e6}
    seconds = {"45min": 2700, "2h": 7200, "1.5 hours": 5400, "90s": 90}
    assert {text: Budget.read(text) for text in tokens | seconds} == {
        text: (amount, text in seconds) for text, amount in (tokens | seconds).items()
    }
    for text in ("45m", "0", "-5", "1,5M", "2ms", "$5", "", "nan"):
        with pytest.raises(ValueError, match="500k or 2M"):
            Budget.read(text)
