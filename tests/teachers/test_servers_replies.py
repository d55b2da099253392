"""Two servers may each have a model of one name, and one server may get new weights under an old name."""

import pytest

from sdgq.api.plan import make_plan
from sdgq.api.submit import submit
from sdgq.api.supervision import for_model
from sdgq.broker.connection import RetryingRedis
from sdgq.broker.jobs import Jobs
from sdgq.broker.reading import Reader
from sdgq.broker.replies import RedisReplies
from sdgq.config.options import PlanOptions
from sdgq.teachers.cache import CachedTeacher
from sdgq.teachers.protocol import Message, Request
from sdgq.worker.settings import Settings, prepare
from tests.support.processes import rows_of
from tests.support.teachers import ScriptedTeacher

FIRST = "http://me:old@first.example:8000/v1?key=old"


def behind(url, reply, **changed):
    """The address is only hashed."""
    _, identity = prepare(Settings(model="tuned", endpoint_url=url, weights=""))
    return ScriptedTeacher(lambda prompt: reply, **identity.model_dump() | changed)


async def ask(bench, teacher):
    cached = CachedTeacher(teacher, RedisReplies(RetryingRedis(bench.redis)))
    return (await cached.complete(Request(prompt=(Message(role="user", content="Hi"),)))).text


@pytest.mark.parametrize(
    ("url", "reply"),
    [
        ("http://me:new@FIRST.example:8000/v1/?key=new", "First"),
        ("http://second.example:8000/v1", "Second"),
        ("http://first.example:8001/v1", "Second"),
        ("http://first.example:8000/other/v1", "Second"),
    ],
)
async def test_a_reply_is_kept_for_its_server_whatever_the_key(bench, url, reply):
    assert await ask(bench, behind(FIRST, "First")) == "First"
    assert [await ask(bench, behind(url, text)) for text in ("Second", "Paid again")] == [reply, reply]
    assert await ask(bench, behind(FIRST, "Paid again")) == "First"


def ollama(weights, now):
    card, other = {"id": "tuned:latest", "created": now, "owned_by": "library"}, {"name": "a:3b", "digest": str(now)}
    tags = [other, {"name": "tuned:latest", "digest": weights}]
    return {"/v1/models": {"data": [{"id": "a:3b"}, card]}, "/api/tags": {"models": tags}}


def llama_server(weights, now):
    card = {"id": "alias", "created": now, "owned_by": "llamacpp", "meta": {"n_params": 9, "size": 5, "n_ctx": now}}
    return {"/v1/models": {"data": [card]}, "/props": {"model_path": f"{weights}.gguf"}}


def vllm(weights, now):
    adapter = {"id": "tuned", "created": now, "owned_by": "vllm", "root": f"/adapters/{weights}"}
    return {"/v1/models": {"data": [{"id": "base", "root": "org/base"}, adapter]}}


def server_of(endpoint, pages):
    endpoint.pages = pages
    return prepare(Settings(model="tuned", endpoint_url=endpoint.url))[1].server


@pytest.mark.parametrize("pages", [ollama, llama_server, vllm])
def test_other_weights_are_another_model_and_a_restart_is_not(endpoint, pages):
    first, restarted, retrained = (server_of(endpoint, pages(*one)) for one in [("a", 1), ("a", 2), ("b", 1)])
    assert first == restarted != retrained


@pytest.mark.parametrize(
    "listing", [[], "tuned", {"data": 3}, {"data": ["tuned"]}, {"data": [{"id": "tuned", "root": "tuned"}]}]
)
def test_a_list_that_tells_nothing_is_as_good_as_none(endpoint, listing):
    assert server_of(endpoint, {"/v1/models": listing}) == server_of(endpoint, {})


def test_run_asks_again_once_the_model_is_trained_again(sdgq, endpoint):
    def replies(weights, reply):
        endpoint.pages, endpoint.script = ollama(weights, 1), lambda body: reply
        sdgq("run", *sdgq.numbers(2), "--endpoint-url", endpoint.url, "--model", "tuned", "-o", "out")
        return {row["output"] for row in rows_of(sdgq.folder / "out")}

    assert [replies("a", "Old"), replies("b", "New"), replies("a", "Paid again")] == [{"Old"}, {"New"}, {"Old"}]


async def test_a_run_that_was_begun_on_one_server_is_left_to_it(bench):
    first, second = behind(FIRST, "First"), behind("http://second.example/v1", "Second")
    rows, prompt = bench.dataset([{"n": n} for n in range(40)]), str(bench.write("p.txt", "{{ n }}"))
    run = submit(for_model(make_plan(PlanOptions(dataset=rows, prompt=prompt)), first.identity), bench.session)
    [waiting] = Reader(bench.redis, run).waiting()
    assert Jobs(bench.redis, "first").claim(waiting, first.identity, False, False)
    await bench.worker(second).run()
    assert not second.asked
