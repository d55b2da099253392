import json

import pytest

from sdgq.api.order import SubmitOptions
from sdgq.api.plan import make_plan
from sdgq.api.run import _making_up_for_drops
from sdgq.api.submit import submit
from sdgq.broker.reading import Reader
from sdgq.collector.collect import collect
from sdgq.collector.options import CollectOptions
from sdgq.errors import InputError
from tests.support.processes import rows_of
from tests.support.teachers import ScriptedTeacher, able, facts, sentence


def judge(bench, *verdicts):
    bench.write("out/review.jsonl", "".join(json.dumps(verdict) + "\n" for verdict in verdicts))


def by_id(rows):
    return {row["id"]: row for row in rows}


def with_one_bad_question(prompt):
    return able(lambda _: "What does the text say?")(prompt) if "number 2 " in sentence(prompt) else able()(prompt)


async def test_the_last_verdict_holds_through_every_later_collect_and_remix(bench):
    first, second, third, *_ = before = await bench.run(with_one_bad_question, bench.write("depot.md", facts(6)))
    [rejected, *_] = (one["id"] for one in bench.rejections if one.get("question") == "What does the text say?")
    judge(
        bench,
        {"id": first["id"], "verdict": "keep"},
        {"id": first["id"], "verdict": "drop"},
        {"id": second["id"], "verdict": "keep", "answer": "Mended <b>."},
        {"id": third["id"], "verdict": "drop"},
        {"id": third["id"].upper(), "verdict": "Keep"},
        {"id": rejected, "verdict": "keep", "question": "What is in crate 2?"},
        {"id": "0123456789abcdef", "verdict": "keep"},
    )
    for _ in range(2):
        rows = by_id(bench.collect())
        assert rows.keys() == by_id(before).keys() - {first["id"]} | {rejected}
        assert rows[second["id"]]["messages"][1]["content"] == "Mended <b>."
        assert rows[rejected]["question"] == "What is in crate 2?" and "502" in rows[rejected]["evidence"]
        assert "keeps 1 row that these runs do not have" in bench.summary.warnings[0]
    for source, output in (("out", "b"), ("b", "b"), ("b", "c")):
        collect([bench.folder / source], bench.folder / output, CollectOptions(), None)
        assert by_id(rows_of(bench.folder / output)) == rows
    judge(bench)
    collect([bench.folder / "out"], bench.folder / "out", CollectOptions(), None)
    assert rows_of(bench.folder / "out") == before


async def test_a_row_target_makes_up_for_what_was_dropped(bench):
    document = bench.write("depot.md", facts(30))
    before = await bench.run(able(), document, rows=10)
    judge(bench, *({"id": row["id"], "verdict": "drop"} for row in before[:7]))
    plan = _making_up_for_drops(make_plan(SubmitOptions([document], rows=10)), bench.folder / "out")
    bench.reader = Reader(bench.redis, submit(plan, bench.session))
    await bench.worker(ScriptedTeacher(able())).run()
    after = by_id(bench.collect())
    assert len(after) == 10 and after.keys() & by_id(before).keys() == by_id(before[7:]).keys()


async def test_a_faulty_line_is_named_and_the_folder_stays(bench):
    rows = await bench.run(able(), bench.write("depot.md", facts(2)))
    judge(bench, {"id": rows[0]["id"], "verdict": "drop"}, {"id": rows[1]["id"], "verdict": "maybe"})
    with pytest.raises(InputError, match=r"review.jsonl:2: `verdict`"):
        bench.collect()
    assert rows_of(bench.folder / "out") == rows
