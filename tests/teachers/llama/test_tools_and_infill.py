"""A model of random weights is held to a call's form by the grammar alone."""

import json

import jsonschema
import pytest
from llguidance import LLMatcher

from benchmarks.random_model import CHATML, random_model
from sdgq.teachers.llama.calls import ToolCallParser
from sdgq.teachers.llama.locate import ModelFile
from sdgq.teachers.protocol import BadRequest, Message, Reply, Request, Sampling, Tool
from sdgq.teachers.tools import call_format

SCHEMA = {
    "type": "object",
    "properties": {"size": {"enum": [1, 2]}},
    "required": ["size"],
    "additionalProperties": False,
}
TOOLS = (Tool(name="dig", parameters=SCHEMA), Tool(name="dig_deep", parameters=SCHEMA))
ASKED = (Message(role="user", content="Dig."),)


def template(call):
    written = call.replace("NAME", "{{ c.function.name }}").replace("ARGUMENTS", "{{ c.function.arguments | tojson }}")
    calls = "{% for c in m.tool_calls or () %}" + written + "{% endfor %}"
    return "{{ (tools or ()) | tojson }}" + CHATML.replace("{{ m.content }}", "{{ m.content }}" + calls)


FORMS = {
    "no tools": CHATML,
    "bare JSON": template('{"name": "NAME", "parameters": ARGUMENTS}'),
    "control tokens": template("[CALL]NAME[ARGS]ARGUMENTS"),
    "tags": template('<call>{"name": "NAME", "arguments": ARGUMENTS}</call>'),
}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    special = ["[CALL]", "[ARGS]", "<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", "<|repo_name|>"]
    return random_model(tmp_path_factory.mktemp("models") / "tools.gguf", special=special)


@pytest.mark.parametrize("form", FORMS)
async def test_a_call_that_is_required_fits_its_schema(engine, model, form):
    teacher, names = engine(model), set()
    for seed in range(8):
        sampling = Sampling(temperature=2, seed=seed, top_k=0)
        request = Request(prompt=ASKED, template=FORMS[form], tools=TOOLS, tool_choice="required", sampling=sampling)
        reply = await teacher.complete(request)
        [call] = reply.calls
        jsonschema.validate(json.loads(call.arguments), SCHEMA)
        names.add((reply.text, call.name))
    assert names <= {("", "dig"), ("", "dig_deep")}


@pytest.mark.parametrize("form", FORMS)
async def test_a_model_may_answer_but_a_call_that_it_opens_must_fit(engine, model, form):
    vocabulary, shape = engine(model).context.model.vocabulary, call_format(FORMS[form])
    caller = ToolCallParser(Request(prompt=ASKED, tools=TOOLS), shape, vocabulary)

    def reply_for(text):
        parts = vocabulary.split_special(text.replace("<|im_end|>\n", ""))
        tokens = [t for one in parts for t in ([one] if isinstance(one, int) else vocabulary.tokenize(one, True))]
        matcher = LLMatcher(vocabulary.for_constraints, caller.constraint().source, log_level=0)
        is_allowed = matcher.consume_tokens(tokens) and matcher.is_accepting()
        return is_allowed and caller.read(Reply(text=b"".join(map(vocabulary.piece, tokens)).decode()))

    assert reply_for("No need.") == Reply(text="No need.")
    reply = reply_for("I will." + shape.write("dig_deep", '{"size": 2}') + shape.write("dig", '{"size": 1}'))
    assert (reply.text, [call.name for call in reply.calls]) == ("I will.", ["dig_deep", "dig"])
    assert not reply_for(shape.write("dig", '{"size": 3}')) and not reply_for(shape.write("fly", '{"size": 1}'))


async def test_infill_puts_both_sides_before_the_middle_as_plain_text(engine, model, tiny_model):
    teacher, request = engine(model), Request(prompt="a<|fim_middle|>", suffix="b", sampling=Sampling(max_tokens=2))
    names = "".join(map(teacher.context.model.vocabulary.name, tokens := teacher.tokenize(request)))
    assert names == "<|repo_name|>▁myproject<0x0A><s><|fim_prefix|>▁a<|fim_middle|><|fim_suffix|>▁b<|fim_middle|>"
    assert tokens.count(tokens[-1]) == 1 and (await teacher.complete(request)).usage.prompt == len(tokens)
    with pytest.raises(BadRequest, match="cannot fill in the middle"):
        await engine(tiny_model).complete(request)


@pytest.mark.parametrize(
    ("others", "found"),
    [
        (["mmproj-gem-4b-BF16.gguf", "mmproj-gem-4b-f16.gguf", "other.gguf"], "mmproj-gem-4b-f16.gguf"),
        (["gem-4b.mmproj-Q8_0.gguf"], "gem-4b.mmproj-Q8_0.gguf"),
        (["mmproj-model-f16.gguf", "gem-4b-Q8_0.gguf"], "mmproj-model-f16.gguf"),
        (["mmproj-model-f16.gguf", "other.gguf"], None),
        (["mmproj-gem-12b-f16.gguf"], None),
    ],
)
def test_a_projector_is_found_beside_its_own_model_only(tmp_path, others, found):
    for name in (own := "gem-4b-Q4_K_M.gguf", *others):
        (tmp_path / name).touch()
    assert ModelFile("gem", (tmp_path / own,)).projector == (found and tmp_path / found)
