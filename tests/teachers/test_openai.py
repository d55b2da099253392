import asyncio
import ssl
import threading
import time

import pytest
import trustme

from sdgq.records import Identity
from sdgq.teachers.openai import Endpoint, EndpointFailed, OpenAITeacher
from sdgq.teachers.protocol import Constraint, Message, PromptTooLong, Request, Sampling, TeacherBroken
from tests.support.endpoint import Failure, ScriptedEndpoint
from tests.support.processes import free_port

HELLO = Request(prompt=(Message(role="user", content="Hello"),))


def teacher_for(url, concurrency=4, **options):
    return OpenAITeacher(
        Endpoint(url, **options), Identity(name="not/a-file", fingerprint="f"), concurrency, backoff=0.001
    )


def in_turn(*replies):
    remaining = iter(replies)
    return lambda body: next(remaining)


@pytest.mark.parametrize("streams", [True, False])
async def test_a_server_that_has_only_the_basics_works(endpoint, streams):
    basics = {"model", "messages", "prompt", "max_tokens", "temperature", "stream"}
    endpoint.streams = streams
    endpoint.script = lambda body: Failure(400, "Unknown field") if body.keys() - basics else "Fine"
    teacher = teacher_for(endpoint.url)
    request = HELLO.model_copy(update={"logprobs": 5, "constraint": Constraint(kind="json", source="{}")})
    await teacher.check()
    assert (await teacher.complete(request)).text == "Fine"
    assert endpoint.bodies[0]["response_format"]["type"] == "json_schema"
    endpoint.bodies.clear()
    await teacher.complete(request)
    assert len(endpoint.bodies) == 1


async def test_setbacks_are_retried_with_fewer_requests_at_once(endpoint):
    endpoint.script = in_turn(Failure(500), "", Failure(503), "At last")
    teacher = teacher_for(endpoint.url, 8)
    assert (await teacher.complete(HELLO)).text == "At last"
    assert teacher.throttle.limit < 8


async def test_retry_after_is_obeyed(endpoint, monkeypatch):
    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr("asyncio.sleep", lambda seconds: pauses.append(seconds) or sleep(0))
    endpoint.script = in_turn(Failure(429, headers=(("retry-after", 77),)), "Now")
    assert (await teacher_for(endpoint.url).complete(HELLO)).text == "Now"
    assert 77 in pauses


async def test_no_more_than_the_concurrency_is_in_flight(endpoint):
    three, teacher, seen = threading.Barrier(3, timeout=20), teacher_for(endpoint.url, 3), []
    endpoint.script = lambda body: (three.wait(), seen.append(teacher.throttle.active), "Yes")[-1]
    await asyncio.gather(*(teacher.complete(HELLO) for _ in range(9)))
    assert max(seen) == 3


async def test_down_and_slow_are_each_said_as_such(endpoint):
    with pytest.raises(TeacherBroken, match="is down or cannot be reached"):
        await teacher_for(f"http://127.0.0.1:{free_port()}/v1").complete(HELLO)
    endpoint.script = lambda body: time.sleep(1) or "Late"
    with pytest.raises(EndpointFailed, match=r"silent for 0.1 s. Raise --timeout"):
        await teacher_for(endpoint.url, timeout=0.1).complete(HELLO)


async def test_max_tokens_is_lowered_until_it_fits(endpoint):
    too_long = Failure(400, "This model's maximum context length is 1000 tokens.")
    endpoint.script = lambda body: too_long if body["max_tokens"] > 900 else "Fits"
    request = HELLO.model_copy(update={"sampling": Sampling(max_tokens=4096)})
    assert (await teacher_for(endpoint.url).complete(request)).text == "Fits"
    endpoint.script = lambda body: too_long
    with pytest.raises(PromptTooLong):
        await teacher_for(endpoint.url).complete(request)


async def test_a_private_ca_and_a_client_certificate(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    ca, client = str(tmp_path / "ca.pem"), str(tmp_path / "client.pem")
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("client.test").private_key_and_cert_chain_pem.write_to_path(client)
    with ScriptedEndpoint(tls=tls) as server:
        assert (await teacher_for(server.url, ca_file=ca, client_cert=client).complete(HELLO)).text == "Reply to Hello"
        with pytest.raises(TeacherBroken, match="--tls-ca"):
            await teacher_for(server.url).check()
