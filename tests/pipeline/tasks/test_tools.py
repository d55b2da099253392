import itertools
import json
import re
from collections import Counter

import datasets
import jsonschema
import pytest

from sdgq.errors import InputError
from sdgq.producer.tools import read_tools
from sdgq.teachers.protocol import Reply
from tests.support.processes import EXAMPLES
from tests.support.teachers import field

TOOLS = json.loads((EXAMPLES / "tools.json").read_text())


def teacher(spoil=lambda request: request):
    numbers = itertools.count(1)

    def script(prompt):
        if "\nSchema: " in prompt:
            n, own = next(numbers), json.loads(field("Schema", prompt))["properties"]
            values = {
                name: one["enum"][0] if "enum" in one else n if one["type"] == "integer" else f"Rye {n}"
                for name, one in own.items()
            }
            return json.dumps(values)
        if "\nValues: " in prompt:
            values = " and ".join(map(str, json.loads(field("Values", prompt)).values()))
            return spoil(f"Please see to {field('Function', prompt).split('.')[0].replace('_', '-')} with {values}.")
        if prompt.startswith("Tools:"):
            return next(
                (one["name"] for one in TOOLS if one["name"].replace("_", "-") in field("Request", prompt)), "none"
            )
        return Reply(
            text=f"Phone my friend number {next(numbers)}." if "They want" in prompt else "Sorry, I cannot do that."
        )

    return script


async def test_calls_fit_their_schemas_and_a_fifth_of_the_requests_fit_no_tool(bench):
    await bench.run(teacher(), EXAMPLES / "tools.json", pipeline="tools", rows=30)
    rows = list(datasets.load_dataset(str(bench.folder / "out"), cache_dir=str(bench.folder / "cache"))["train"])
    assert Counter(row["tool"] for row in rows) == {"": 6} | {tool["name"]: 8 for tool in TOOLS}
    for row in rows:
        offered, reply = {tool["function"]["name"]: tool["function"] for tool in row["tools"]}, row["messages"][1]
        assert offered == {tool["name"]: tool for tool in TOOLS}
        assert bool(reply["tool_calls"]) == bool(row["tool"]) != bool(reply["content"])
        for call in reply["tool_calls"] or ():
            jsonschema.validate(call["function"]["arguments"], offered[call["function"]["name"]]["parameters"])
    bench.collect(format="openai", file_type="jsonl")
    first = json.loads(next((bench.folder / "out/data").iterdir()).read_text().splitlines()[0])
    [call] = first["messages"][1]["tool_calls"]
    assert call["id"] and json.loads(call["function"]["arguments"]) and len(first["tools"]) == 3


async def test_a_call_with_a_value_that_the_request_lacks_is_no_row(bench):
    rows = await bench.run(
        teacher(lambda text: text.replace("Rye", "Hull")), EXAMPLES / "tools.json", pipeline="tools", rows=10
    )
    assert not any("Rye" in row["answer"] for row in rows)
    assert any(
        one["reason"] == "the request does not give an argument" and "Rye" in one["detail"] for one in bench.rejections
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("openai.json", json.dumps([{"type": "function", "function": tool} for tool in TOOLS])),
        ("mcp.json", json.dumps({"tools": TOOLS}).replace('"parameters"', '"inputSchema"')),
        ("lines.jsonl", "\n".join(map(json.dumps, TOOLS)).replace('"parameters"', '"input_schema"')),
        ("tools.yaml", json.dumps(TOOLS)),
    ],
)
def test_tools_are_read_as_each_service_writes_them(bench, name, text):
    assert read_tools(bench.write(name, text)) == TOOLS


def test_every_faulty_tool_is_named(bench):
    tools = [TOOLS[0], TOOLS[0], {"description": "x"}, {"name": "a", "parameters": {"type": "thing"}}]
    with pytest.raises(
        InputError, match=r"(?s)tool 2 is a second.*tool 3 has no name.*tool 4 \(a\) has a faulty schema"
    ):
        read_tools(bench.write("t.json", tools))


@pytest.mark.parametrize("dressed", ['{} Call it "tea"', '**Request:** {} Call it "tea"', 'Here it is:\n"{}"'])
async def test_a_label_and_outer_quotes_go_and_inner_quotes_stay(bench, dressed):
    rows = await bench.run(teacher(dressed.format), EXAMPLES / "tools.json", pipeline="tools", rows=5)
    requests = [row["question"] for row in rows if row["tool"]]
    assert requests and all(re.fullmatch(r'Please .*\.( Call it "tea")?', request) for request in requests)
