import json
from collections import Counter

import pytest

from sdgq.collector.collect import check_output
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError
from sdgq.records import Row
from tests.collector.runs import data, gather, lines, of_rows, read, taxonomy

SHARES = {"knowledge/birds": 0.3, "knowledge/stars": 0.25, "skills/rhyme": 0.2, "skills/summary": 0.1}


@pytest.fixture
def general(file):
    rows = ({"instruction": f"Double {n}.", "input": "", "output": 2 * n} for n in range(60))
    return file("general.jsonl", "\n".join(map(json.dumps, rows)))


@pytest.mark.parametrize("total", ["", "rows: 1001\n"])
def test_a_mix_has_its_proportions_no_leak_and_can_be_made_again(out, file, general, tmp_path, total):
    parts = "".join(f"- {{run: r1, leaf: {leaf}, weight: {share}}}\n" for leaf, share in SHARES.items())
    recipe = file("mix.yaml", f"{total}datasets:\n{parts}- {{path: general.jsonl, weight: 0.15}}")
    gather([], out, [taxonomy()], recipe=recipe, test_size=0.2)
    train, test = read(out), read(out, "test")
    counts = Counter(row["leaf"] for row in train)
    for leaf, share in (SHARES | {"general.jsonl": 0.15}).items():
        assert abs(counts[leaf] - share * len(train)) < 1
    assert len(train) == 1001 if total else len({row["id"] for row in train}) == len(train)
    assert not {row["context"] or row["id"] for row in train} & {row["context"] or row["id"] for row in test}

    first = data(out)
    gather([], out, [taxonomy()], recipe=recipe, test_size=0.2)
    assert data(out) == first
    general.unlink()
    gather([], tmp_path / "remix", recipe=out / "recipe.yaml", test_size=0.2)
    gather([out], out, test_size=0.2)
    assert data(tmp_path / "remix") == data(out) == first


@pytest.mark.parametrize(("size", "rows"), [("1", 60), ("1.0", 60), ("0.5", 30), ("30", 30), ("2.0", 120)])
def test_an_instructlab_recipe_loads_as_it_is(out, file, general, size, rows):
    text = f"datasets:\n- path: general.jsonl\n  sampling_size: {size}\nmetadata:\n  sys_prompt: Hi\n"
    assert gather([], out, recipe=file("mix.yaml", text)).rows == {"train": rows}


def test_a_branch_takes_its_leaves_and_the_rest_is_reported(out, file):
    summary = gather([taxonomy(5)], out, recipe=file("mix.yaml", "datasets: [{leaf: knowledge, count: 7}]"))
    assert summary.rows == {"train": 7}
    assert summary.warnings == ["The recipe leaves out skills/rhyme, skills/summary."]
    reasons = Counter(row["reason"] for row in lines(out / "rejected.jsonl"))
    assert (reasons["not sampled"], reasons["not in the recipe"]) == (33, 40)


def test_outside_copies_follow_our_rows_to_their_side(out, file, general):
    ours = of_rows(*(Row(question=f"double {n}", answer=str(2 * n)) for n in range(30)))
    gather([ours], out, recipe=file("mix.yaml", "datasets: [{run: r1}, {path: general.jsonl}]"), test_size=0.5)
    assert not {row["answer"] for row in read(out)} & {row["answer"] for row in read(out, "test")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no `datasets`"),
        ("datasets:\n- run: a\n  wieght: 1", "mix.yaml:3: has the unknown key `wieght`"),
        ("datasets:\n- {weight: -1}", "mix.yaml:2: `weight` is -1"),
        ("datasets:\n- {weight: 1, count: 2}", "Keep one"),
        ("version: 2\ndatasets: [{run: a}]", "Upgrade"),
        ("datasets: [{path: gone.jsonl}]", "gone.jsonl: does not exist"),
        ("datasets: [{path: odd.jsonl}]", "row 1 has no user and assistant text"),
    ],
)
def test_a_bad_recipe_fails_before_the_run(out, file, text, message):
    file("odd.jsonl", '{"title": "x"}')
    with pytest.raises(InputError, match=message):
        check_output(DatasetOptions(output=out, recipe=file("mix.yaml", text)))
