"""What a pipeline declares, and what is filled in where it does not."""

import pytest

from sdgq.errors import InputError
from sdgq.pipeline.load import find_pipeline
from tests.support.processes import RELEASE
from tests.support.teachers import facts


def pipeline(bench, text="{{ statement }}", columns=("output",), **top):
    config = {"prompt": {"generation": text}, "output_cols": columns, "regex": None}
    return str(
        bench.write("p.yaml", {"version": "2.0", "blocks": [{"name": "a", "type": "LLMBlock", "config": config}]} | top)
    )


@pytest.mark.parametrize(
    ("name", "kind", "declared"),
    [
        ("pipelines/grounded", "grounded_skill", ("seeds", 30, "chat")),
        ("pipelines/full", "knowledge", ("chunks", None, "chat")),
        ("pipelines/simple", "freeform_skill", ("seeds", None, "chat")),
        ("titles.yaml", "dataset", ("rows", None, "table")),
    ],
)
def test_a_version_1_pipeline_has_both_filled_in(name, kind, declared):
    found = find_pipeline(str(RELEASE / name), kind).pipeline
    assert (found.input.type, found.input.rows, found.output.type) == declared


async def test_any_block_can_read_spans_and_keep_chooses_the_columns(bench):
    output = {"type": "chat", "columns": {"question": "asked", "response": "statement"}, "keep": ["shape"]}
    file = pipeline(bench, "About {{ statement }}?", ["asked"], input={"from": "spans"}, output=output)
    rows = await bench.run(str, bench.write("a.md", facts(4)), pipeline=file)
    assert [(row["answer"], row["shape"]) for row in rows] == [(row["evidence"], "prose") for row in rows]
    assert len(rows) == 4 and rows[0]["question"].startswith("About Depot") and "asked" not in rows[0]


async def test_a_dataset_can_become_chat_rows(bench):
    output = {"type": "chat", "columns": {"question": "Ticket"}, "keep": ["id"]}
    given = [{"id": n, "Ticket": text} for n, text in enumerate(["Is it on?", "is it on", "Why?"])]
    rows = await bench.run(
        str.upper, pipeline(bench, "{{ ticket }}", ["response"], output=output), dataset=bench.dataset(given)
    )
    assert len(rows) == 2 and (rows[1]["messages"][1]["content"], rows[1]["id_generated"]) == ("WHY?", 2)


def test_declaring_the_default_is_the_same_run(bench):
    document = bench.write("a.md", facts(1))
    declarations = [{"version": "1.0"}, {"input": {"from": "chunks"}, "output": {"type": "chat"}}]
    runs = {bench.submit(document, pipeline=pipeline(bench, "{{ document }}", **top)).run for top in declarations}
    assert len(runs) == 1
    other = bench.submit(document, pipeline=pipeline(bench, "{{ document }}", output={"type": "chat", "keep": []}))
    assert other.run not in runs


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ({"input": {"from": "pages"}}, "`from` is 'pages'.*'spans'"),
        ({"input": {"from": "rows"}}, "reads rows. Give it a table as --dataset"),
        ({"output": {"type": "poem"}}, "no row type poem.*chat.*table"),
        ({"output": {"type": "table"}}, "Give it --dataset"),
        ({"output": {"type": "chat", "columns": {"answer": "x"}}}, "has no `answer`. It has: question, response"),
        ({"output": {"type": "chat", "columns": {"question": "x"}}}, "the chat output needs `x`"),
        ({"output": {"type": "chat", "keep": ["x"]}}, "the chat output needs `x`"),
        ({"version": "3.0"}, "Upgrade"),
    ],
)
def test_a_wrong_declaration_is_refused_at_submit(bench, top, message):
    with pytest.raises(InputError, match=rf"p\.yaml.*{message}"):
        bench.submit(bench.write("a.md", facts(1)), pipeline=pipeline(bench, "{{ document }}", **top))


def test_spans_are_cut_at_submit(bench):
    [outcome] = bench.submit(
        bench.write("a.md", facts(2)), pipeline=pipeline(bench, input={"from": "spans"})
    ).outcomes()
    assert [span.statement for span in outcome.unit.spans] == outcome.unit.text.split("\n\n")


def test_a_fault_in_a_schema_is_put_down_to_its_own_file(bench):
    with pytest.raises(InputError, match=r"s.json: is not valid at \$.type"):
        bench.numbers(1, schema=str(bench.write("s.json", {"type": "OBJECT"})))
