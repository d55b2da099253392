import json

import pytest

from tests.collector.runs import lines
from tests.support.endpoint import Failure, prompt_of

ASKED = {"role": "user", "content": "Well?"}


def test_a_table_of_which_rows_fail_exits_with_3_and_names_them(sdgq, endpoint):
    failing = {
        "Number 1": "",
        "Number 5": "",
        "Number 6": "",
        "Number 7": "",
        "Number 9": Failure(403, "Flagged by moderation."),
    }
    endpoint.script = lambda body: failing.get(prompt_of(body), "fine")
    said = sdgq("run", *sdgq.numbers(12), *endpoint.flags, "-o", "rows.csv", code=3).stderr
    assert "5 rows of rows.jsonl failed" in said
    assert "input_row 1, 5-7 (the reply is empty); input_row 9 (the model refused the request)" in said
    sdgq("collect", "-o", "out", code=3)
    assert [one["input_row"] for one in lines(sdgq.folder / "out/rejected.jsonl")] == [1, 5, 6, 7, 9]


async def test_a_row_that_is_filtered_out_or_settled_in_a_review_has_not_failed(bench):
    ask = {"name": "a", "type": "LLMBlock", "config": {"prompt": {"generation": "{{ n }}"}, "output_cols": ["out"]}}
    keep = {"filter_column": "out", "filter_value": "yes", "operation": "eq"}
    pipeline = bench.write("p.yaml", {"blocks": [ask, {"name": "b", "type": "FilterByValueBlock", "config": keep}]})
    await bench.run(lambda n: ["yes", "no", ""][int(n)], pipeline, dataset=bench.dataset([{"n": n} for n in range(3)]))
    assert bench.summary.is_incomplete and "1 row of rows.jsonl failed, counting from 0: input_row 2 " in str(
        bench.summary
    )
    [failed] = (one["id"] for one in bench.rejections if one["input_row"] == 2)
    bench.write("out/review.jsonl", json.dumps({"id": failed, "verdict": "drop"}))
    assert len(bench.collect()) == 1 and not bench.summary.is_incomplete


@pytest.mark.parametrize(
    ("kind", "config", "cells"),
    [
        ("LLMBlock", {"prompt": {"generation": "{{ 1 / x }}"}, "output_cols": ["out"]}, [1, 0, 2]),
        ("LLMMessagesBlock", {"input_col": "x", "output_col": "out"}, [[ASKED], [{"role": "user"}], [ASKED]]),
    ],
)
async def test_a_row_that_cannot_be_asked_about_has_failed(bench, kind, config, cells):
    pipeline = bench.write("p.yaml", {"blocks": [{"name": "a", "type": kind, "config": config}]})
    await bench.run(lambda _: "fine", pipeline, dataset=bench.dataset([{"x": cell} for cell in cells]))
    assert bench.summary.is_incomplete and "input_row 1 (" in bench.summary.warnings[0]
