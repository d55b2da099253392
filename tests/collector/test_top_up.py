"""`--rows` makes up for whatever the user leaves out."""

import json

import pytest

from sdgq.api.plan import make_plan
from sdgq.api.run import make_up_for_curation
from sdgq.config.options import DatasetOptions, PlanOptions
from tests.support.teachers import ScriptedTeacher, able, facts, sentence


def review(bench, rows):
    bench.write("out/review.jsonl", "\n".join(json.dumps({"id": row["id"], "verdict": "drop"}) for row in rows))
    return {}


def exclude(column):
    return lambda bench, rows: {"exclude": bench.write("ids.txt", "\n".join(row[column] for row in rows))}


def decontaminate(bench, rows):
    return {"decontaminate": bench.write("asked.txt", "\n".join(row["question"] for row in rows))}


async def topped_up(bench, document, rows, **options):
    """What `sdgq run` does once the workers are done."""
    plan, teacher = make_plan(PlanOptions([document], rows=rows)), ScriptedTeacher(able())
    dataset = DatasetOptions(output=bench.folder / "out", **options)
    while make_up_for_curation(bench.session, bench.reader.run, plan, dataset):
        await bench.worker(teacher).run()
    return {row["id"] for row in bench.collect(**options)}, teacher.asked


@pytest.mark.parametrize("leave_out", [review, exclude("id"), exclude("span_id"), decontaminate])
async def test_a_row_target_is_met_by_other_rows(bench, leave_out):
    document = bench.write("depot.md", facts(30))
    before = await bench.run(able(), document, rows=10)
    options = leave_out(bench, before[:7])
    after, _ = await topped_up(bench, document, 10, **options)
    assert len(after) == 10 and after & {row["id"] for row in before} == {row["id"] for row in before[7:]}
    assert await topped_up(bench, document, 10, **options) == (after, [])


async def test_an_excluded_span_is_not_asked_about_again_and_a_short_source_ends(bench):
    document = bench.write("depot.md", facts(3))
    first, *_ = await bench.run(able(), document, rows=3)
    after, asked = await topped_up(bench, document, 3, **exclude("span_id")(bench, [first]))
    assert len(after) == 2 and "Only 2 of the 3 rows" in bench.summary.warnings[0]
    assert asked and first["evidence"] not in {sentence(request.prompt[-1].content) for request in asked}
