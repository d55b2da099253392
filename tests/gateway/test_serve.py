"""The official client against `sdgq serve` and real workers."""

import asyncio
import json
import os
import re
import threading

import httpx2
import openai
import pytest

from sdgq.broker.local import LocalServer
from tests.support.endpoint import prompt_of
from tests.support.processes import TEST_MODEL, Sdgq, free_port, until

COUNT = {"prompt": "one, two, three, four,", "max_tokens": 12, "temperature": 0}
CHAT = {"messages": [{"role": "user", "content": "Name a colour."}], "max_tokens": 12}


def serve(sdgq, *flags, workers=1, env=None):
    port = free_port()
    sdgq.start("serve", "--port", port, *flags, env=env)
    client = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="secret", max_retries=0)
    client.get_page = lambda path: httpx2.get(
        f"http://127.0.0.1:{port}{path}", headers={"authorization": "Bearer secret"}
    )
    wait_for_workers(client, workers)
    return client


def wait_for_workers(client, count):
    def ready():
        try:
            return client.get_page("/health").json()["workers"] == count
        except httpx2.TransportError:
            return False

    until(ready)


def gauge(client, name):
    return float(re.search(rf"^{name} (\S+)", client.get_page("/metrics").text, re.MULTILINE)[1])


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
