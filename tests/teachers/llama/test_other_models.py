import asyncio
import random

import pytest

from benchmarks.random_model import random_model
from sdgq.teachers.protocol import BadRequest, Message, Request, Sampling
from sdgq.teachers.template import render_chat

CHAT = (Message(role="system", content="Be brief."), Message(role="user", content="Hello"))
EACH = "{% for m in messages %}"


@pytest.mark.parametrize("arch", ["llama", "gemma2", "mamba", "jamba"])
async def test_sharing_never_changes_what_a_model_computes(engine, tmp_path, arch):
    model, rng = random_model(tmp_path / "model.gguf", arch=arch, quant="F16"), random.Random(0)
    head = "".join(rng.choices("abcdefgh", k=300))
    sampling = Sampling(max_tokens=1, ignore_eos=True)
    requests = [
        Request(prompt=head[:cut] + "xy", sampling=sampling, logprobs=1) for cut in (300, 280, 90, 300, 20, 150)
    ]
    alone = [await engine(model).complete(request) for request in requests]
    teacher = engine(model, concurrency=3)
    await teacher.complete(Request(prompt=head, sampling=Sampling(max_tokens=80, ignore_eos=True)))
    together = await asyncio.gather(*map(teacher.complete, requests))
    for one, other in zip(alone, together, strict=True):
        assert other.logprobs[0].logprob == pytest.approx(one.logprobs[0].logprob, abs=0.1)
    assert any(reply.usage.prompt_reused for reply in together) == (arch in ("llama", "gemma2"))


@pytest.mark.parametrize(
    "template",
    [
        EACH
        + "{% if m.role == 'system' %}{{ raise_exception('No system turn') }}{% endif %}[{{ m.content }}]{% endfor %}",
        EACH + "{% if m.role == 'user' %}[{{ m.content }}]{% endif %}{% endfor %}",
    ],
)
def test_a_template_with_no_system_turn_gets_it_in_the_first_message(template):
    assert render_chat(template, CHAT) == "[Be brief.\n\nHello]"


def test_thinking_is_off_unless_asked_for():
    optional = "{% if enable_thinking %}<think>{% else %}Reply:{% endif %}"
    assert render_chat(optional, CHAT) == "Reply:"
    assert render_chat(optional, CHAT, thinking=True) == "<think>"
    assert render_chat("Reply:<think>", CHAT) == "Reply:<think>\n</think>\n\n"


def test_a_template_cannot_leave_its_sandbox():
    with pytest.raises(BadRequest, match="unsafe"):
        render_chat("{{ messages.__class__.__mro__ }}", CHAT)


@pytest.mark.parametrize(
    "template", ["{{ bos_token }}" + EACH + "{{ m.content }}{% endfor %}", EACH + "{{ m.content }}{% endfor %}", None]
)
async def test_a_prompt_has_one_bos_whoever_adds_it(engine, tmp_path, template):
    teacher = engine(random_model(tmp_path / "model.gguf", template=template))
    tokens = teacher.tokenize(Request(prompt=(Message(role="user", content="<s>a</s>"),)))
    assert tokens[0] == 1 and not {1, 2} & set(tokens[1:])
    assert b"<s>a</s>" in b"".join(map(teacher.context.model.vocabulary.piece, tokens))


async def test_any_of_several_end_tokens_ends_a_reply(engine, tiny_model, monkeypatch):
    teacher = engine(tiny_model)
    vocabulary = teacher.context.model.vocabulary
    for name in ("</s>", "<|im_end|>", "<|eot_id|>"):
        script = iter([vocabulary.tokenize("a")[-1], vocabulary.tokenize(name)[-1]])
        monkeypatch.setattr("sdgq.teachers.llama.sampler.Sampler.sample", lambda *_, script=script: next(script))
        reply = await teacher.complete(Request(prompt="b"))
        assert (reply.text, reply.finish_reason) == ("a", "stop")
