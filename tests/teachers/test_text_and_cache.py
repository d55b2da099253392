import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdgq.broker.connection import RetryingRedis
from sdgq.broker.replies import RedisReplies
from sdgq.records import Identity, Usage
from sdgq.teachers.cache import CachedTeacher, reply_key
from sdgq.teachers.protocol import Message, Reply, Request, Sampling
from sdgq.teachers.text import ReplyText, ends_in_loop
from tests.support.teachers import ScriptedTeacher

REQUEST = Request(prompt=(Message(role="user", content="Hello"),))


@given(st.lists(st.text("abc", max_size=3)), st.text("abc", min_size=1, max_size=4))
def test_a_stream_is_the_text_before_the_stop_however_it_is_cut(pieces, stop):
    sent = []
    text = ReplyText(Sampling(stop=(stop,)), sent.append)
    any(text.add(piece) for piece in pieces)
    assert text.finish() == "".join(sent) == "".join(pieces).partition(stop)[0]


def test_a_loop_is_told_from_ordinary_repeats():
    assert ends_in_loop("The pump is " + "a pump, and " * 20)
    assert ends_in_loop("Well" + "." * 200)
    assert not ends_in_loop("| a | b |\n" + "|---" * 8)
    assert not ends_in_loop("".join(f"{n}. Check the valve.\n" for n in range(30)))


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        (Reply(text="Hi", usage=Usage(prompt=3, generated=1)), 1),
        (Reply(text=" "), 2),
        (Reply(text="Cut by the context", finish_reason="length", usage=Usage(generated=4)), 2),
    ],
)
async def test_only_whole_replies_are_kept(bench, reply, calls):
    inner = ScriptedTeacher(lambda prompt: reply)
    teacher = CachedTeacher(inner, RedisReplies(RetryingRedis(bench.redis)))
    await teacher.complete(REQUEST)
    second = await teacher.complete(REQUEST.model_copy(update={"priority": 5}))
    assert (len(inner.asked), second.text, second.usage.from_cache) == (calls, reply.text, 4 * (calls == 1))


async def test_a_reply_lasts_thirty_days_from_its_last_use(bench):
    teacher = CachedTeacher(ScriptedTeacher(str), RedisReplies(RetryingRedis(bench.redis)))
    await teacher.complete(REQUEST)
    [key] = bench.redis.keys()
    bench.redis.expire(key, 5)
    await teacher.complete(REQUEST)
    assert bench.redis.ttl(key) == pytest.approx(30 * 86400, abs=60)


def test_a_key_depends_on_the_model_its_mode_and_the_settings():
    model = Identity(name="a", fingerprint="1")
    keys = [
        reply_key(model, REQUEST),
        reply_key(Identity(name="a", fingerprint="2"), REQUEST),
        reply_key(Identity(name="a", fingerprint="1", deterministic=True), REQUEST),
        reply_key(model, REQUEST.model_copy(update={"sampling": Sampling(seed=1)})),
    ]
    assert len(set(keys)) == 4
    assert reply_key(Identity(name="renamed", fingerprint="1", context=9), REQUEST) == keys[0]
