"""Which server is sent which key. OpenAI's own address is only looked at, and never called."""

import pytest

from sdgq.teachers.endpoint.address import Endpoint
from sdgq.teachers.endpoint.listing import models_on
from sdgq.teachers.protocol import Message, Request, TeacherBroken
from tests.support.teachers import teacher_at

HELLO = Request(prompt=(Message(role="user", content="Hello"),))


@pytest.fixture(autouse=True)
def openai_user(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", f"for-openai-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: for-openai")


async def headers_sent(endpoint, query=""):
    teacher = teacher_at(endpoint.url + query)
    await teacher.check()
    await teacher.complete(HELLO)
    models_on(Endpoint(endpoint.url + query))
    return endpoint.heads


@pytest.mark.parametrize("query", ["", "?api-version=2024-10-21"])
@pytest.mark.parametrize("own", ["", "its-own"])
async def test_another_server_gets_its_own_key_and_nothing_that_is_for_openai(endpoint, monkeypatch, own, query):
    monkeypatch.setenv("SDGQ_ENDPOINT_KEY", own)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: for-openai\nauthorization: Bearer for-openai")
    sent = await headers_sent(endpoint, query)
    assert "for-openai" not in "".join(map(str, sent))
    assert {one["authorization"] for one in sent} == {f"Bearer {own or 'none'}"}


async def test_the_server_that_openai_base_url_names_gets_openais_key(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{endpoint.url}/")
    monkeypatch.setenv("SDGQ_ENDPOINT_KEY", "its-own")
    assert {one["authorization"] for one in await headers_sent(endpoint)} == {"Bearer for-openai-API_KEY"}


@pytest.mark.parametrize(
    ("url", "named", "gets_it"),
    [
        ("https://api.openai.com/v1", "", True),
        ("https://eu.api.openai.com:443/v1", "", True),
        ("http://api.openai.com/v1", "", False),
        ("https://api.openai.com.example/v1", "", False),
        ("https://api.openai.com@proxy.example/v1", "", False),
        ("https://proxy.example/api.openai.com/v1", "", False),
        ("https://proxy.example/v1", "https://proxy.example", True),
        ("https://proxy.example:8443/v1", "https://proxy.example", False),
        ("http://proxy.example/v1", "https://proxy.example/v1", False),
        ("https://proxy.example/other/v1", "https://proxy.example/openai/v1", False),
        ("https://proxy.example/v1", "https://", False),
    ],
)
def test_the_address_decides_who_gets_openais_key(monkeypatch, url, named, gets_it):
    monkeypatch.setenv("OPENAI_BASE_URL", named)
    assert Endpoint(url).key() == ("for-openai-API_KEY" if gets_it else "")


@pytest.mark.parametrize(("is_named", "variable"), [(False, "SDGQ_ENDPOINT_KEY"), (True, "OPENAI_API_KEY")])
async def test_a_401_names_the_variable_to_set(endpoint, monkeypatch, is_named, variable):
    endpoint.key = "another"
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url * is_named)
    with pytest.raises(TeacherBroken, match=f"answered 401.* Check {variable}"):
        await teacher_at(endpoint.url).complete(HELLO)
