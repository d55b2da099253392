import json

import pytest

from sdgq.errors import InputError
from sdgq.records import Row
from tests.collector.runs import data, gather, of_rows, read, taxonomy


def conversation(name, arguments):
    call = {"id": "c1c2c3c4c", "type": "function", "function": {"name": name, "arguments": arguments}}
    turns = [
        {"role": "user", "content": f"Use {name}."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "4", "tool_call_id": "c1c2c3c4c"},
        {"role": "assistant", "content": "It is 4."},
    ]
    return {"messages": turns, "tools": [{"name": name, "parameters": {"properties": {name: {}}}}]}


CONVERSATIONS = [conversation("rain", {"city": "Orla"}), conversation("sum", '{"of": [2, 2]}')]


@pytest.fixture
def recipe(file):
    file("tools.jsonl", "\n".join(map(json.dumps, CONVERSATIONS)))
    return file("mix.yaml", "datasets: [{run: r1}, {path: tools.jsonl}]")


@pytest.mark.parametrize(("format", "kind"), [("messages", "parquet"), ("messages", "jsonl"), ("openai", "jsonl")])
def test_tool_calls_come_through_whole(out, load, recipe, tmp_path, format, kind):
    gather([taxonomy(1)], out, recipe=recipe, format=format, file_type=kind)
    for row, given in zip(list(load(out)["train"])[-2:], CONVERSATIONS, strict=True):
        turns = [{key: value for key, value in turn.items() if value or key == "content"} for turn in row["messages"]]
        assert {"messages": turns, "tools": row["tools"]} == given
    gather([out], tmp_path / "remix", format=format, file_type=kind)
    assert data(tmp_path / "remix") == data(out)
    assert format != "openai" or list(read(out)[0]) == ["messages"]


@pytest.mark.parametrize("format", ["alpaca", "sharegpt", "instructlab"])
def test_a_format_that_cannot_hold_them_is_refused(out, recipe, format):
    with pytest.raises(InputError, match=f"tools.jsonl: has `tool_calls`, which --format {format} cannot hold"):
        gather([taxonomy(1)], out, recipe=recipe, format=format)


def test_a_pipeline_may_be_named_outside(out, tmp_path):
    gather([taxonomy(1, pipeline="outside", pipelines={"knowledge": {"blocks": []}})], out)
    gather([out], tmp_path / "remix")
    assert read(tmp_path / "remix")[0]["kind"] == "knowledge"


@pytest.mark.parametrize("format", ["messages", "alpaca"])
def test_other_keys_empty_calls_and_tools_that_are_plain_text_do_no_harm(out, file, load, format):
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Ho", "tool_calls": [], "why": "So."}]
    file("a.jsonl", "\n".join(json.dumps({"messages": turns, "tools": tools}) for tools in ("[]", "a hammer")))
    ours = of_rows(Row(question="With what?", answer="These.", columns={"tools": "a saw"}))
    gather([ours], out, recipe=file("mix.yaml", "datasets: [{run: r1}, {path: a.jsonl}]"), format=format)
    first, second, _ = load(out)["train"]
    assert (
        second["output"] == "Ho"
        if format == "alpaca"
        else (first["tools"], second["messages"][1]["why"]) == ("a saw", "So.")
    )


@pytest.mark.parametrize("header", ["Query,Answer", "Problem,Solution", "question,Reply"])
def test_a_recipe_takes_the_common_names_of_a_question_and_its_answer(out, file, header):
    file("faq.csv", f"{header}\nIs it open?,Until dusk.\n")
    gather([], out, recipe=file("mix.yaml", "datasets: [{path: faq.csv}]"))
    assert [(row["question"], row["answer"]) for row in read(out)] == [("Is it open?", "Until dusk.")]
