"""Users' own pipelines, over datasets."""

import json

import pytest

from sdgq.errors import InputError
from tests.support.processes import EXAMPLES
from tests.support.teachers import facts

LABEL = {"prompt": str(EXAMPLES / "label.txt"), "schema": str(EXAMPLES / "label.json")}


@pytest.fixture
def run(bench):
    async def run(rows, *blocks, script=str):
        entries = [{"name": f"b{n}", "type": kind, "config": config} for n, (kind, config) in enumerate(blocks)]
        made = await bench.run(script, bench.write("p.yaml", {"blocks": entries}), dataset=bench.dataset(rows))
        return [{name: value for name, value in row.items() if name not in (*rows[0], "input_row")} for row in made]

    return run


def llm(columns, text="{{ a }}", tags=None, **config):
    return "LLMBlock", {"prompt": {"generation": text} | (tags or {}), "output_cols": columns, **config}


async def test_one_prompt_gives_typed_columns_and_every_row_is_accounted_for(bench):
    def script(prompt):
        return "I refuse." if "odd" in prompt else 'Here:\n```json\n{"topic": "bug", "urgent": true}\n```'

    given = [{"Text": text, "topic": "mine"} for text in ("one", "odd", "{{ three }}")]
    rows = await bench.run(script, dataset=bench.dataset(given), **LABEL)
    assert rows == [given[n] | {"input_row": n, "topic_generated": "bug", "urgent": True} for n in (0, 2)]
    assert [rejection["input_row"] for rejection in bench.rejections] == [1]
    prompts = [request.prompt[0].content for request in bench.teacher.asked]
    assert sum("odd" in prompt for prompt in prompts) == 2 and any("{{ three }}" in prompt for prompt in prompts)


async def test_both_parsers(run):
    tags = {"start_tags": ["[Q]", "[A]"], "end_tags": ["[/Q]", "[/A]"]}
    found = await run([{"a": "[Q] q1 [/Q][A]a1[/A][Q]q2[/Q]"}], llm(["q", "r"], tags=tags))
    assert found == [{"q": "q1", "r": "a1"}]
    parser = {"parser_name": "custom", "parsing_pattern": r"(\w)=([^;]*)", "parser_cleanup_tags": ["!"]}
    assert await run([{"a": "x=1!;y=2"}], llm(["k", "v"], parser_kwargs=parser)) == [
        {"k": "x", "v": "1"},
        {"k": "y", "v": "2"},
    ]


@pytest.mark.parametrize(
    ("config", "kept"),
    [
        ({"filter_value": "YES", "operation": "eq"}, ["Yes", "YES.", "2/2"]),
        ({"filter_value": 2.0, "operation": "ge", "convert_dtype": "float"}, ["2/2", "Score: 3"]),
        ({"filter_value": ["o", "."], "operation": "contains"}, ["YES.", "No", "Score: 3"]),
    ],
)
async def test_a_filter_reads_verdicts_as_meant(bench, run, config, kept):
    await run(
        [{"a": a} for a in ("Yes", "YES.", "No", "2/2", "Score: 3")],
        ("FilterByValueBlock", {"filter_column": "a"} | config),
    )
    assert [row["a"] for row in bench.rows] == kept and len(bench.rejections) == 5 - len(kept)


@pytest.mark.parametrize(
    ("config", "values", "kept"),
    [
        ({"operation": "le", "filter_value": 2, "convert_dtype": "float"}, ["1", "unsure", "", None, "nan", "3"], [0]),
        ({"operation": "le", "filter_value": 2, "convert_dtype": "int"}, ["2", "2.5", "unsure"], [0]),
        ({"operation": "le", "filter_value": 2, "convert_dtype": "int", "default_value": 0}, ["3", "unsure"], [1]),
        ({"operation": "le", "filter_value": 2}, ["**2**", "unsure", "10"], [0]),
        ({"operation": "ne", "filter_value": 1, "convert_dtype": "int"}, ["1", "unsure", "0"], [2]),
        ({"operation": "eq", "filter_value": False, "convert_dtype": "bool"}, ["No", "unsure", "Yes"], [0]),
        ({"operation": "ne", "filter_value": ["spam", "abuse"]}, ["spam", "fine", "abuse"], [1]),
        ({"operation": "eq", "filter_value": ["spam", "abuse"]}, ["spam", "fine", "abuse"], [0, 2]),
    ],
)
async def test_a_filter_passes_no_unreadable_value_and_none_that_is_ruled_out(bench, run, config, values, kept):
    await run([{"a": a} for a in values], ("FilterByValueBlock", {"filter_column": "a"} | config))
    assert [row["input_row"] for row in bench.rows] == kept and len(bench.rejections) == len(values) - len(kept)


async def test_a_filter_value_that_cannot_be_converted_is_refused(run):
    config = {"filter_column": "a", "operation": "ge", "filter_value": "high", "convert_dtype": "int"}
    with pytest.raises(InputError, match="'high' is no int"):
        await run([{"a": "1"}], ("FilterByValueBlock", config))


async def test_the_blocks_that_move_columns(run):
    found = await run(
        [{"a": "x", "b": "y", "pick": "second"}],
        ("SelectorBlock", {"choice_map": {"second": "b"}, "choice_col": "pick", "output_col": "c"}),
        ("CombineColumnsBlock", {"columns": ["a", "c"], "output_col": "d", "separator": "+"}),
        ("DuplicateColumnsBlock", {"columns_map": {"d": "e"}}),
        ("RenameColumnsBlock", {"columns_map": {"c": "d", "d": "c"}}),
        ("FlattenColumnsBlock", {"var_cols": ["c", "d", "e"], "value_name": "value", "var_name": "name"}),
        ("DuplicateColumnsBlock", {"columns_map": {"value": "most"}}),
        ("SetToMajorityValueBlock", {"col_name": "most"}),
    )
    assert found == [{"name": n, "value": v, "most": "x+y"} for n, v in (("c", "x+y"), ("d", "y"), ("e", "x+y"))]


async def test_the_blocks_that_choose_files_by_a_column(bench, run):
    for name in ("cat", "dog"):
        bench.write(f"{name}_v2.yaml", {"sound": f"{name} noise"})
        bench.write(f"ask_{name}.yaml", {"system": None, "generation": name + " says {{ sound }}"})
    paths = [["ask_cat.yaml", "cat"], ["ask_dog.yaml", "dog"]]
    found = await run(
        [{"a": "dog"}, {"a": "cow"}],
        ("SamplePopulatorBlock", {"config_paths": ["cat.yaml", "dog.yaml"], "column_name": "a", "post_fix": "v2"}),
        ("ConditionalLLMBlock", {"config_paths": paths, "selector_column_name": "a", "output_cols": ["said"]}),
    )
    assert found == [{"sound": "dog noise", "said": "dog says dog noise"}] and len(bench.rejections) == 1


async def test_iterations_and_samples_each_have_a_seed_of_their_own(bench, run):
    _, inner = llm(["out"], gen_kwargs={"temperature": 0.7, "n": 2})
    assert len(await run([{"a": "x"}], ("IterBlock", {"num_iters": 3, "block_type": "LLMBlock"} | inner))) == 6
    assert len({request.sampling.seed for request in bench.teacher.asked}) == 6


async def test_a_column_of_messages(run):
    rows = [{"a": [{"role": "user", "content": "Hi"}]}]
    assert await run(rows, ("LLMMessagesBlock", {"input_col": "a", "output_col": "out"})) == [{"out": "Hi"}]


async def test_a_prompt_cannot_leave_its_sandbox(bench, run):
    await run([{"a": "x"}, {"a": ""}], llm(["out"], "{{ a.__class__.__mro__ if a else 'plain' }}"))
    assert "unsafe" in json.dumps(bench.rejections)


def test_an_unknown_variable_in_the_last_prompt_is_refused_at_submit(bench):
    bench.write("last.yaml", "generation: '{{ first }} {{ missing }}'")
    pipeline = bench.write(
        "p.yaml",
        "blocks:\n- {name: one, type: LLMBlock, config: {prompt: {generation: '{{ a }}'}, output_cols: [first]}}\n"
        "- {name: two, type: LLMBlock, config: {config_path: last.yaml, output_cols: [second]}}\n",
    )
    with pytest.raises(InputError, match=r"p\.yaml:3: block two, in last\.yaml, needs `missing`"):
        bench.submit(pipeline, dataset=bench.dataset([{"a": 1}]))
    assert not bench.redis.keys()


def test_every_fault_of_a_pipeline_file_comes_at_once(bench):
    text = "blocks:\n- {name: a, type: Nope}\n- {name: b, type: SetToMajorityValueBlock, config: {col: x}}\n- 5\n"
    with pytest.raises(InputError) as raised:
        bench.submit(bench.write("p.yaml", text), dataset=bench.dataset([{"a": 1}]))
    assert all(
        part in str(raised.value)
        for part in ("no block type Nope", "`col_name` is missing", "unknown key `col`", "malformed")
    )


async def test_full_and_simple_give_rows_and_spellcheck_a_chunk_once(bench):
    def script(prompt):
        if prompt.startswith("Field"):
            return (
                '[{"question": "What is in the crate?", "response": "Bolts."}]'
                if "pairs" in prompt
                else "What is it?\nA crate."
            )
        marks = {"explanation": "", "judgment": "YES"} if "Statement" in prompt else {"feedback": "", "score": 1}
        return json.dumps(marks if "\n" in prompt else {"explanation": "", "rating": 1}) if ":" in prompt else prompt

    bench.write("depot.md", facts(1))
    seeds = "".join(f"  - {{question: 'Who is {n}?', answer: Me.}}\n" for n in range(3))
    file = bench.write("qna.yaml", f"document: {{patterns: [depot.md]}}\nseed_examples:\n{seeds}")
    assert [row["answer"] for row in await bench.run(script, file, pipeline="full")] == ["Bolts."]
    assert sum("spelling" in request.prompt[0].content for request in bench.teacher.asked) == 1
    assert [row["answer"] for row in await bench.run(script, file, pipeline="simple")] == ["A crate."]
