import json

import pytest

from sdgq.collector.collect import collect
from sdgq.collector.export import index
from sdgq.config.options import DatasetOptions
from sdgq.errors import InputError
from sdgq.review.rows import Filter, Review
from sdgq.teachers.protocol import Reply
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
        collect([bench.folder / source], DatasetOptions(output=bench.folder / output), None)
        assert by_id(rows_of(bench.folder / output)) == rows
    judge(bench)
    collect([bench.folder / "out"], DatasetOptions(output=bench.folder / "out"), None)
    assert rows_of(bench.folder / "out") == before


async def test_a_faulty_line_is_named_and_the_folder_stays(bench):
    rows = await bench.run(able(), bench.write("depot.md", facts(2)))
    judge(bench, {"id": rows[0]["id"], "verdict": "drop"}, {"id": rows[1]["id"], "verdict": "maybe"})
    with pytest.raises(InputError, match=r"review.jsonl:2: `verdict`"):
        bench.collect()
    assert rows_of(bench.folder / "out") == rows


class Sampling(ScriptedTeacher):
    """Its label depends on the seed, as a real teacher's does."""

    async def complete(self, request, on_text=None):
        return Reply(text=f"Label {request.sampling.seed}")


async def label(bench, texts, temperature=1):
    config = {"prompt": {"generation": "{{ text }}"}, "output_cols": ["output"]}
    block = {"name": "label", "type": "LLMBlock", "config": config | {"gen_kwargs": {"temperature": temperature}}}
    bench.submit(bench.write("p.yaml", {"blocks": [block]}), dataset=bench.dataset([{"text": text} for text in texts]))
    await bench.worker(Sampling(None)).run()
    return [(row["text"], row["output"]) for row in bench.collect()]


def shown(bench):
    page = Review(bench.folder / "out", bench.folder / "out" / index.FILE)
    return [row["id"] for row in sorted(page.batch(Filter()), key=lambda row: row["headline"])]


@pytest.mark.parametrize("edited", ["bcde", "xabycde", "edcba"])
async def test_a_verdict_follows_a_table_row_wherever_it_moves(bench, edited):
    labels = dict(await label(bench, "abcde"))
    assert len(set(labels.values())) == 5
    _, b, c, *_ = shown(bench)
    judge(bench, {"id": b, "verdict": "drop"}, {"id": c, "verdict": "keep", "answer": "Mended"})
    rows = [row for row in await label(bench, edited) if row[0] in labels]
    assert rows == [(text, (labels | {"c": "Mended"})[text]) for text in edited if text in "acde"]
    assert not bench.summary.warnings


async def test_equal_rows_of_a_table_have_a_verdict_each(bench):
    await label(bench, "abab", temperature=0)
    judge(bench, {"id": shown(bench)[2], "verdict": "drop"})
    assert [text for text, _ in await label(bench, "xabab", temperature=0)] == list("xabb")
