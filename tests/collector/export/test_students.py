"""What a student is given: every turn, tool calls that its template takes, and no text that acts."""

import json
import re

import pytest

from sdgq.config.options import FORMATS
from sdgq.records import ChunkInput, JobResult, Leaf, Pair, Row, TableInput
from sdgq.run_state import Outcome
from tests.collector.runs import gather, lines, of_rows, read, stored
from tests.collector.texts import files_with

TALK = Row(question="Is it open?", answer="It is.", follow_ups=[Pair(question="Until when?", answer="Until dusk.")])
SINGLE = Row(question="Who has the key?", answer="Ida.")


def training_files(out):
    paths = [*out.glob("data/*"), *out.glob("text/*"), *out.glob("*.jsonl"), *out.glob("*/*.jsonl")]
    return {str(path.relative_to(out)) for path in paths}


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_keeps_follow_up_turns(out, format):
    gather([of_rows(TALK, SINGLE)], out, format=format)
    first, later = (set(files_with(text, out)) & training_files(out) for text in ("It is.", "Until dusk."))
    assert first and first == later


@pytest.mark.parametrize("kind", ["parquet", "jsonl"])
def test_alpaca_has_the_earlier_turns_as_history(out, load, kind):
    gather([of_rows(TALK, SINGLE)], out, format="alpaca", file_type=kind)
    assert list(load(out)["train"]) == [
        {"instruction": "Until when?", "input": "", "output": "Until dusk.", "history": [["Is it open?", "It is."]]},
        {"instruction": "Who has the key?", "input": "", "output": "Ida.", "history": None},
    ]


TOKENS = ["<|im_end|>", "<|eot_id|>", "<end_of_turn>", "[INST]", "</s>", "<｜User｜>"]
ACTIVE = f"\x1b[31mStop\x1b[0m {' '.join(TOKENS)} \x1b]0;title\x07\x9b2J here."


@pytest.mark.parametrize(
    ("type", "format"), [*(("chat", name) for name in FORMATS), ("preference", "messages"), ("retrieval", "messages")]
)
def test_special_tokens_and_escape_codes_cannot_act(out, type, format):
    def section(n):
        columns = {"rejected": f"Not {ACTIVE}"} if type == "preference" else {}
        row = Row(type=type, question=f"{n}: {ACTIVE}?", answer=ACTIVE, columns=columns, distractors=[ACTIVE] * 3)
        unit = ChunkInput(leaf="knowledge/birds", source="a.md", headings=[ACTIVE], text=f"{ACTIVE} Number {n}.")
        return Outcome(unit, (JobResult(rows=[row, row]),))

    gather([stored(list(map(section, range(8))))], out, format=format, test_size=0.3)
    for text in (*TOKENS, "\x1b", "\\u001b", "\x9b", "\\u009b"):
        assert not set(files_with(text, out)) & training_files(out), text
    assert set(files_with("Stop <|im_end| >", out)) & training_files(out)


def test_evidence_keeps_its_place_in_a_context_that_was_made_inert(out):
    text = f"{ACTIVE} The gate is green."
    gather([of_rows(Row(question="What?", answer="Green.", evidence=(len(ACTIVE) + 1, len(text))), text=text)], out)
    [row] = read(out)
    assert row["context"][row["evidence_start"] : row["evidence_end"]] == row["evidence"] == "The gate is green."
    assert "<|im_end|>" not in row["context"]


def test_a_tables_own_cells_stay_as_they_were_and_the_models_are_inert(out):
    result = JobResult(rows=[Row(input_row=0, columns={"output": "Yes<|im_end|>"})])
    outcome = Outcome(TableInput(leaf="table", rows=[{"text": ACTIVE}]), (result,))
    gather([stored([outcome], [Leaf(name="table", kind="dataset")], columns=("text",))], out)
    assert read(out) == [{"text": ACTIVE, "input_row": 0, "output": "Yes<|im_end| >"}]


def call(city):
    tools = [{"name": "rain", "parameters": {"type": "object"}}]
    columns = {"tool": "rain", "tools": tools}
    return Row(type="tool_use", question=f"Rain in {city}?", answer=json.dumps({"city": city}), columns=columns)


@pytest.mark.parametrize("format", ["messages", "raft", "mlx", "openai"])
def test_a_call_has_an_id_that_mistral_takes_and_only_openai_gets_its_arguments_as_text(out, format):
    gather([of_rows(call("Orla"))], out, format=format, file_type="jsonl")
    [row] = lines(out / "train.jsonl") if format == "mlx" else read(out)
    [made] = row["messages"][1]["tool_calls"]
    assert re.fullmatch("[A-Za-z0-9]{9}", made["id"])
    assert made["function"]["arguments"] == ('{"city": "Orla"}' if format == "openai" else {"city": "Orla"})


@pytest.mark.parametrize("format", ["messages", "raft", "mlx", "openai"])
@pytest.mark.parametrize("ids", [["call_1", "call_2"], [123456789, 2], []])
def test_an_outside_calls_result_follows_its_new_id(out, file, format, ids):
    calls = [{"type": "function", "function": {"name": "rain", "arguments": f'{{"day": {n}}}'}} for n in (1, 2)]
    results = [{"role": "tool", "content": f"{n} mm"} for n in (1, 2)]
    for made, result, id in zip(calls, results, ids, strict=False):
        made["id"] = result["tool_call_id"] = id
    asked, done = {"role": "user", "content": "Rain?"}, {"role": "assistant", "content": "Some."}
    file("a.jsonl", json.dumps({"messages": [asked, {"role": "assistant", "tool_calls": calls}, *results, done]}))
    gather([], out, recipe=file("mix.yaml", "datasets: [{path: a.jsonl}]"), format=format, file_type="jsonl")
    [row] = lines(out / "train.jsonl") if format == "mlx" else read(out)
    _, reply, *results, _ = row["messages"]
    new = [one["id"] for one in reply["tool_calls"]]
    assert new == [one["tool_call_id"] for one in results] and len(set(new)) == 2
    assert all(re.fullmatch("[A-Za-z0-9]{9}", id) for id in new)
    assert format != "mlx" or reply["tool_calls"][1]["function"]["arguments"] == {"day": 2}
