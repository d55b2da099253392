"""The official client against `sdgq serve` and real workers."""

import asyncio
import json
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import openai
import pytest

from sdgq.broker.local import LocalServer
from sdgq.teachers.llama.model import Model
from tests.support.endpoint import Answer, prompt_of
from tests.support.gateway import gauge, serve, wait_for_workers
from tests.support.processes import TEST_MODEL, Sdgq, until

COUNT = {"prompt": "one, two, three, four,", "max_tokens": 12, "temperature": 0}
CHAT = {"messages": [{"role": "user", "content": "Name a colour."}], "max_tokens": 12}


@pytest.fixture(scope="module")
def real(tmp_path_factory, test_model):
    """Deterministic, so that a stream and a whole reply can be compared."""
    folder = tmp_path_factory.mktemp("served")
    env = os.environ | {"SDGQ_HOME": str(folder), "SDGQ_API_KEY": "secret", "SDGQ_REDIS_URL": ""}
    with Sdgq(folder) as sdgq:
        yield serve(sdgq, "--model", TEST_MODEL, "--deterministic", "--concurrency", 4, "--ctx", 512, env=env)
    sdgq("down", env=env)


def complete(client, **options):
    return client.completions.create(model=TEST_MODEL, **COUNT | options)


def chat(client, **options):
    return client.chat.completions.create(model=TEST_MODEL, **CHAT | options)


def test_models_usage_and_metrics(real):
    assert [model.id for model in real.models.list()] == [TEST_MODEL]
    reply = complete(real)
    assert reply.choices[0].text.startswith(" five, six") and reply.choices[0].finish_reason == "length"
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens, reply.usage.total_tokens) == (8, 12, 20)
    assert gauge(real, 'sdgq_responses_total{status="200"}') >= 1


def test_a_stream_has_the_same_text_and_never_shows_a_stop(real):
    options = {"stop": "x, se", "echo": True}
    streamed = "".join(chunk.choices[0].text for chunk in complete(real, stream=True, **options))
    assert streamed == complete(real, **options).choices[0].text == "one, two, three, four, five, si"
    *chunks, last = chat(real, stream=True, seed=3, stream_options={"include_usage": True})
    whole = chat(real, seed=3)
    assert "".join(chunk.choices[0].delta.content for chunk in chunks) == whole.choices[0].message.content
    assert chunks[0].choices[0].delta.role == "assistant" and last.usage.total_tokens == whole.usage.total_tokens


def test_a_list_of_prompts_with_n_choices_each(real):
    reply = complete(real, prompt=["A cat", "A dog"], n=2, echo=True, temperature=1.5, seed=1)
    assert [(choice.index, choice.text[:5]) for choice in reply.choices] == list(
        enumerate(["A cat"] * 2 + ["A dog"] * 2)
    )
    assert len({choice.text for choice in reply.choices}) == 4 and reply.usage.prompt_tokens == 4


def test_sampling_settings_act(real):
    def text(**options):
        return complete(real, **options).choices[0].text

    hot = {"temperature": 2}
    assert text(seed=1, **hot) == text(seed=1, **hot) != text(seed=2, **hot)
    assert text(top_p=0.01, **hot) == text() != text(frequency_penalty=2, presence_penalty=2)


def test_logprobs(real):
    legacy = complete(real, logprobs=2).choices[0]
    assert "".join(legacy.logprobs.tokens) == legacy.text
    assert legacy.logprobs.token_logprobs == [max(top.values()) for top in legacy.logprobs.top_logprobs]
    first = chat(real, logprobs=True, top_logprobs=3).choices[0].logprobs.content[0]
    assert first.logprob < 0 and len(first.top_logprobs) == 3


def test_a_prompt_is_scored_as_text_and_as_tokens(real, test_model):
    text = "one, two, three, four, five, six, seven, eight, nine, ten"
    tokens = Model(test_model.parts[0], weights=False).vocabulary.tokenize(text)
    given, as_text = (complete(real, prompt=one, echo=True, logprobs=1, max_tokens=1) for one in ([tokens], text))
    scored = given.choices[0].logprobs
    assert given.choices[0].text == "".join(scored.tokens) == f"{text}," and scored == as_text.choices[0].logprobs
    assert scored.token_logprobs[0] is None and len(scored.tokens) == len(tokens) + 1
    generated = complete(real, prompt=tokens[:8], logprobs=1, max_tokens=len(tokens) - 8).choices[0].logprobs
    assert scored.token_logprobs[8:-1] == pytest.approx(generated.token_logprobs, abs=0.1)
    assert (
        complete(real, prompt=tokens, echo=True, logprobs=0, max_tokens=0).choices[0].logprobs.tokens
        == scored.tokens[:-1]
    )


def test_labels_and_empty_values_change_nothing(real):
    turns = [{"role": "user", "content": "Name a colour.", "name": "ada"}]
    labels = {"store": True, "metadata": {"a": "b"}, "tools": [], "logit_bias": {}, "reasoning_effort": "none"}
    plain = chat(real, seed=1).choices
    assert chat(real, seed=1, messages=turns, extra_body={"chat_template_kwargs": {}}, **labels).choices == plain
    penalised = [complete(real, extra_body={name: 5}).choices for name in ("repetition_penalty", "repeat_penalty")]
    assert penalised[0] == penalised[1] != complete(real).choices


def test_a_model_is_found_by_its_name(real):
    assert "generate" in real.models.retrieve(TEST_MODEL).abilities
    with pytest.raises(openai.NotFoundError):
        real.models.retrieve("absent")


@pytest.mark.parametrize("stream", [False, True])
def test_a_tool_is_called_with_arguments_that_fit_and_its_answer_is_taken(real, stream):
    schema = {"type": "object", "properties": {"city": {"enum": ["Oslo", "Rye"]}}, "required": ["city"]}
    tools = [
        {"type": "function", "function": {"name": "weather", "parameters": schema | {"additionalProperties": False}}}
    ]
    asked = {"model": TEST_MODEL, "messages": CHAT["messages"], "tools": tools, "max_tokens": 60}
    if stream:
        with real.chat.completions.stream(tool_choice="required", **asked) as events:
            [choice] = events.get_final_completion().choices
    else:
        [choice] = real.chat.completions.create(
            tool_choice=tools[0] | {"function": {"name": "weather"}}, **asked
        ).choices
    [call] = choice.message.tool_calls
    assert (choice.finish_reason, call.function.name) == ("tool_calls", "weather")
    assert json.loads(call.function.arguments)["city"] in ("Oslo", "Rye")
    said = {"role": "assistant", "tool_calls": [call.model_dump(exclude={"function": {"parsed_arguments"}})]}
    history = [*CHAT["messages"], said, {"role": "tool", "tool_call_id": call.id, "content": "Rain"}]
    assert chat(real, messages=history, tools=tools, tool_choice="none").usage.prompt_tokens > 100


def test_a_schema_and_a_grammar(real):
    schema = {
        "type": "object",
        "properties": {"colour": {"enum": ["red", "blue"]}},
        "required": ["colour"],
        "additionalProperties": False,
    }
    shaped = chat(real, response_format={"type": "json_schema", "json_schema": {"name": "c", "schema": schema}})
    assert json.loads(shaped.choices[0].message.content)["colour"] in ("red", "blue")
    assert re.fullmatch(
        "[xy]{3}!", complete(real, extra_body={"grammar": 'root ::= [xy] [xy] [xy] "!"'}).choices[0].text
    )


@pytest.mark.parametrize(
    ("options", "status", "code"),
    [
        ({"logit_bias": {"1": 5}}, 400, "unsupported_parameter"),
        ({"suffix": "end"}, 400, "unsupported_by_model"),
        ({"prompt": [10**9]}, 400, None),
        ({"temperature": 9}, 400, None),
        ({"prompt": "word " * 600}, 400, "context_length_exceeded"),
        ({"prompt": "word " * 600, "stream": True}, 400, "context_length_exceeded"),
        ({"extra_body": {"grammar": "root ::= ("}}, 400, None),
        ({"extra_body": {"model": "absent"}}, 404, "model_not_found"),
        ({"extra_headers": {"Authorization": "Bearer wrong"}}, 401, "invalid_api_key"),
        ({"prompt": "x" * 8_000_001}, 413, None),
    ],
)
def test_errors_have_openais_shape(real, options, status, code):
    with pytest.raises(openai.APIStatusError) as raised:
        complete(real, **options)
    assert (raised.value.status_code, raised.value.code, raised.value.type) == (status, code, "invalid_request_error")


async def test_two_hundred_clients_get_an_answer_or_a_429_and_leave_no_slot_held(real):
    expected = complete(real, max_tokens=4).choices[0].text
    client = openai.AsyncOpenAI(base_url=real.base_url, api_key="secret", max_retries=0)

    async def one(n):
        try:
            if n % 4 == 0:
                async with await complete(
                    client, max_tokens=500, stream=True, extra_body={"ignore_eos": True}
                ) as stream:
                    await anext(stream)
            elif n % 4 == 1:
                await complete(client, max_tokens=500, timeout=1, extra_body={"ignore_eos": True})
            else:
                return (await complete(client, max_tokens=4)).choices[0].text
        except openai.RateLimitError:
            return 429
        except openai.APITimeoutError:
            pass
        return "hung up"

    before = gauge(real, 'sdgq_tokens_total{kind="generated"}')
    assert set(await asyncio.gather(*map(one, range(200)))) == {expected, 429, "hung up"}
    until(lambda: gauge(real, "sdgq_in_flight") == gauge(real, "sdgq_dispatched") == 0, 10)
    assert gauge(real, 'sdgq_tokens_total{kind="generated"}') - before < 500


def test_no_worker_gives_503_and_another_address_needs_a_key(sdgq):
    with pytest.raises(openai.InternalServerError) as raised:
        complete(serve(sdgq, workers=0))
    assert raised.value.status_code == 503
    assert "SDGQ_API_KEY" in sdgq("serve", "--host", "0.0.0.0", code=2).stderr


def test_a_request_moves_when_its_worker_dies(sdgq, endpoint):
    client, release = serve(sdgq, workers=0), threading.Event()
    endpoint.script = lambda body: "Moved" if len(endpoint.bodies) > 1 else release.wait(60) and "Late"
    doomed, replies = sdgq.start("worker", *endpoint.flags), []
    wait_for_workers(client, 1)
    asking = threading.Thread(target=lambda: replies.append(client.completions.create(model="scripted", prompt="Hi")))
    asking.start()
    until(lambda: endpoint.bodies)
    sdgq.start("worker", *endpoint.flags)
    wait_for_workers(client, 2)
    doomed.kill()
    asking.join()
    release.set()
    assert replies[0].choices[0].text == "Moved"


def test_a_stream_that_has_begun_ends_with_an_error_when_its_worker_dies(sdgq, tiny_model):
    client, doomed = serve(sdgq, workers=0), sdgq.start("worker", "--model", tiny_model, "--ctx", 8192)
    wait_for_workers(client, 1)
    stream = client.completions.create(
        model="tiny", prompt="a", max_tokens=8000, stream=True, extra_body={"ignore_eos": True}
    )
    next(stream)
    doomed.kill()
    with pytest.raises(openai.APIError, match="worker was lost"):
        list(stream)


def test_a_request_goes_ahead_of_queued_jobs_and_past_the_cache(sdgq, endpoint):
    gate = threading.Event()
    endpoint.script = lambda body: gate.wait(60) and prompt_of(body)
    sdgq("submit", *sdgq.numbers(16))
    client = serve(sdgq, *endpoint.flags, "--concurrency", 1)
    until(lambda: endpoint.bodies)
    asking = threading.Thread(target=lambda: client.completions.create(model="scripted", prompt="Urgent"))
    asking.start()
    until(lambda: gauge(client, "sdgq_in_flight") == 17)
    gate.set()
    asking.join()
    sdgq("collect", "--wait")
    assert prompt_of(endpoint.bodies[1]) == "Urgent"
    assert len(LocalServer().open().keys("sdgq:reply:*")) == 16


def test_an_endpoints_tools_and_half_characters_pass_through(sdgq, endpoint):
    call = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Rye"}'}}
    endpoint.script = lambda body: Answer("", calls=[call]) if "tools" in body else "Half \ud83d"
    client, tools = serve(sdgq, *endpoint.flags), [{"type": "function", "function": {"name": "weather"}}]
    asked = {"model": "scripted", "messages": CHAT["messages"]}
    assert client.chat.completions.create(**asked).choices[0].message.content == "Half \ufffd"
    [made] = client.chat.completions.create(tools=tools, **asked).choices[0].message.tool_calls
    assert made.model_dump() == call and endpoint.bodies[-1]["tools"][0]["function"]["name"] == "weather"


def test_a_busy_model_does_not_make_another_refuse(sdgq, endpoint):
    gate, client = endpoint.gated(lambda body: body["model"] == "idle"), serve(sdgq, workers=0)
    for name in ("idle", "busy"):
        sdgq.start("worker", "--endpoint-url", endpoint.url, "--model", name, "--concurrency", 1)
    wait_for_workers(client, 2)
    with ThreadPoolExecutor(5) as threads:
        waiting = [threads.submit(client.completions.create, model="busy", prompt="Hi") for _ in range(5)]
        assert isinstance(next(as_completed(waiting)).exception(), openai.RateLimitError)
        assert client.completions.create(model="idle", prompt="Hi").choices[0].text == "Reply to Hi"
        gate.set()
