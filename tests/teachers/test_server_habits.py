"""Servers that think unseen, drop a prompt's start or know another name for a field, each as a script."""

import math
import re

import pytest

from sdgq.pipeline.parsing import odds_of_yes
from sdgq.records import estimate_tokens
from sdgq.teachers.protocol import Constraint, Message, PromptTooLong, Request, Sampling, TeacherBroken
from tests.support.endpoint import Answer, Failure, prompt_of
from tests.support.processes import EXAMPLES
from tests.support.teachers import able, facts, teacher_at

LABEL = {"prompt": str(EXAMPLES / "label.txt"), "schema": str(EXAMPLES / "label.json")}
VERDICT = {"sampling": Sampling(max_tokens=1), "logprobs": 10}


def saying(*texts, **fields):
    roles = ["user", "assistant"] * len(texts)
    return Request(prompt=tuple(Message(role=r, content=text) for r, text in zip(roles, texts, strict=False)), **fields)


def token(text, chance=1.0, other="."):
    top = [{"token": text, "logprob": math.log(chance)}, {"token": other, "logprob": math.log(1 - chance + 1e-12)}]
    return top[0] | {"top_logprobs": top}


@pytest.fixture
def run(bench, endpoint):
    async def run(script, *inputs, **options):
        endpoint.script = script
        bench.submit(*inputs, **options)
        await bench.worker(teacher_at(endpoint.url)).run()
        return bench.collect()

    return run


@pytest.mark.parametrize("share", [0.9, 1])
async def test_a_model_that_thinks_unseen_gets_room_and_its_bill_is_counted(bench, run, share):
    billed, cut = [], []

    def script(body):
        text, limit = able()(prompt_of(body)), body["max_tokens"]
        thought = min(2000, math.ceil(share * limit))
        shown = text[: 4 * (limit - thought)]
        usage = {"prompt_tokens": estimate_tokens(str(body["messages"])), "completion_tokens": len(shown) // 4}
        billed.append(sum(usage.values()) + thought), cut.append(shown != text)
        return Answer(shown, "length" if cut[-1] else "stop", usage=usage | {"total_tokens": billed[-1]})

    assert len(await run(script, bench.write("depot.md", facts(3)))) == 3
    usage = bench.reader.progress().usage
    assert usage.prompt + usage.generated == sum(billed) and cut.count(True) == 1 < len(cut)


async def test_a_reply_that_is_only_long_gets_no_more_room(endpoint):
    usage = {"prompt_tokens": 5, "completion_tokens": 8, "total_tokens": 13}
    endpoint.script = lambda body: Answer("one two three four five six seven eight", "length", usage=usage)
    reply = await teacher_at(endpoint.url).complete(saying("Count", sampling=Sampling(max_tokens=8)))
    assert reply.finish_reason == "length" and len(endpoint.bodies) == 1


def ollama(context=4096, keeps=None, tokens_of=lambda text: len(text.split())):
    """It drops the oldest turns, and then all but `keeps` tokens of the last."""

    def script(body):
        sizes = [tokens_of(turn["content"]) for turn in body["messages"]]
        while sum(sizes) > context and len(sizes) > 1:
            del sizes[0]
        return Answer("Fine", usage={"prompt_tokens": sum(sizes) if sum(sizes) <= context else keeps or context})

    return script


@pytest.mark.parametrize(
    ("server", "sizes"),
    [
        (ollama(), [4100]),
        (ollama(), [9000]),
        (ollama(keeps=2050), [4100]),
        (ollama(512), [700]),
        (ollama(), [4000, 20, 200]),
        (ollama(), [300, 20, 3900]),
        (ollama(tokens_of=lambda text: int(1.4 * len(text.split()))), [3000]),
    ],
)
async def test_a_prompt_that_the_server_has_cut_is_refused_and_a_shorter_one_is_not(endpoint, server, sizes):
    endpoint.script, teacher = server, teacher_at(endpoint.url)
    for _ in range(2):
        assert (await teacher.complete(saying(*("word " * (size * 7 // 10 // 2) for size in sizes)))).text == "Fine"
        with pytest.raises(PromptTooLong, match=r"read only \d+ of its tokens.*OLLAMA_CONTEXT_LENGTH"):
            await teacher.complete(saying(*("word " * size for size in sizes)))


async def test_prompts_that_grow_past_the_context_are_refused_from_there_on(endpoint):
    endpoint.script, teacher = ollama(keeps=2050), teacher_at(endpoint.url)
    for size in (2050, 2500, 3500, 4000, 4096):
        await teacher.complete(saying("word " * size))
    with pytest.raises(PromptTooLong):
        await teacher.complete(saying("word " * 4097))


@pytest.mark.parametrize("tokens_of", [lambda text: len(text.split()), lambda text: len(text) // 9, lambda text: 10])
async def test_a_server_that_reads_it_all_is_soon_trusted_however_it_counts(endpoint, tokens_of):
    endpoint.script, teacher = ollama(10**6, tokens_of=tokens_of), teacher_at(endpoint.url)
    for size in (6000, 6100, *range(5000, 5800, 100)):
        assert (await teacher.complete(saying("word " * size))).text == "Fine"
    assert len(endpoint.bodies) <= 12


async def test_a_row_whose_instruction_was_dropped_is_rejected_with_the_remedy(bench, run):
    rows, prompt = bench.dataset([{"text": "Short"}, {"text": "word " * 5000}]), bench.write("p.txt", "Say: {{ text }}")
    assert [row["text"] for row in await run(ollama(), dataset=rows, prompt=str(prompt))] == ["Short"]
    assert "OLLAMA_CONTEXT_LENGTH" in bench.rejections[0]["detail"]


@pytest.mark.parametrize(
    "refusal",
    [
        Failure(400, "Invalid value for 'top_logprobs': must be less than or equal to 5."),
        Failure(400, "20 is greater than the maximum of 5 - 'top_logprobs'"),
        Failure(400, "Invalid 'top_logprobs': integer too large.", param="top_logprobs"),
    ],
)
async def test_a_server_that_gives_five_alternatives_is_asked_for_five(endpoint, caplog, refusal):
    def script(body):
        if body.get("top_logprobs", 0) > 5:
            return refusal
        return Answer("Yes", logprobs=[token("Yes", 0.8, "No")] if body.get("logprobs") else None)

    endpoint.script = script
    reply = await teacher_at(endpoint.url).complete(saying("Is it?", **VERDICT))
    assert odds_of_yes(reply) == pytest.approx(math.log(4)) and not reply.lacks and not caplog.messages


@pytest.mark.parametrize(
    ("answer", "odds"),
    [
        (Answer("No", reasoning="Yes? Hm.", logprobs=[token("Yes"), token("? Hm."), token("No", 0.8, "Yes")]), 1 / 4),
        (Answer("Yes", reasoning="Yes?", logprobs=[token("Yes"), token("?"), token("Yes", 0.8, "No")]), 4),
        (
            Answer(
                "<think>Yes</think>No", logprobs=[*map(token, ("<think>", "Yes", "</think>")), token("No", 0.8, "Yes")]
            ),
            1 / 4,
        ),
        (Answer("**No**", logprobs=[token("**", 0.9, "Yes"), token("No", 0.8, "Yes"), token("**")]), 1 / 4),
        (Answer("No", reasoning="Yes? Hm.", logprobs=[token("Yes"), token("? Hm.")]), None),
        (Answer("No", reasoning="No? Hm.", logprobs=[token("No", 0.1, "Yes"), token("? Hm.")]), None),
        (Answer("No", logprobs=[token("Okay", 0.9, "Yes")]), None),
    ],
)
async def test_odds_come_from_the_verdicts_own_token_or_from_none(endpoint, answer, odds):
    endpoint.script = lambda body: answer
    found = odds_of_yes(await teacher_at(endpoint.url).complete(saying("Is it?", **VERDICT)))
    assert found == (odds and pytest.approx(math.log(odds)))


@pytest.mark.parametrize("spells_reply", [True, False])
async def test_a_labels_confidence_is_not_that_of_a_thought(bench, run, spells_reply):
    def spelled(topic, chance):
        return [token('{"topic": "'), token(topic, chance), token('", "urgent": true}')]

    thought, reply = spelled("billing", 0.3), spelled("bug", 0.8)
    texts = ["".join(one["token"] for one in tokens) for tokens in (thought, reply)]
    answer = Answer(texts[1], reasoning=texts[0], logprobs=thought + reply * spells_reply)
    [row] = await run(lambda body: answer, dataset=bench.dataset([{"text": "It broke."}]), **LABEL)
    assert row.get("topic_confidence") == (0.8 if spells_reply else None)


WORKING = "Each trip takes 40 cars, and 120 / 40 = 3."


@pytest.mark.parametrize(
    "answer",
    [
        Answer(f"<think>\n{WORKING}\n</think>\n\nAnswer: 3"),
        Answer("Answer: 3", reasoning=WORKING),
        Answer("Answer: 3", reasoning=WORKING, reasoning_field="reasoning_content"),
        Answer(f"{WORKING}\n\nAnswer: 3", reasoning="Hm, let me see. Is it 4? No."),
    ],
)
async def test_the_working_is_the_row_wherever_it_was_shown(bench, run, answer):
    table = bench.dataset([{"question": "How many trips?", "answer": "3"}])
    for _ in ("asked", "cached"):
        [row] = await run(lambda body: answer, dataset=table, pipeline="reasoning")
        assert row["answer"] == f"{WORKING}\n\nAnswer: 3"
        bench.session.runs.remove(bench.reader.run)


async def test_a_model_on_a_server_may_begin_with_a_space_which_is_no_part_of_the_reply(endpoint):
    endpoint.script = lambda body: " No" if re.fullmatch(body["structured_outputs"]["regex"], " No") else "Yes"
    request = saying("Is it?", constraint=Constraint(kind="regex", source="Yes|No"))
    assert (await teacher_at(endpoint.url).complete(request)).text == "No"


@pytest.mark.parametrize(
    "refusal",
    [
        Failure(400, "Unsupported parameter: 'max_tokens' is not supported with this model."),
        Failure(422, "Extra inputs are not permitted", param="max_tokens"),
        Failure(400, "Bad request"),
    ],
)
async def test_the_limits_other_name_is_tried(endpoint, refusal):
    endpoint.script, teacher = lambda body: refusal if "max_tokens" in body else "Fine", teacher_at(endpoint.url)
    await teacher.check()
    assert [(await teacher.complete(saying("Hello"))).text for _ in range(2)] == ["Fine", "Fine"]
    assert all("max_completion_tokens" in body for body in endpoint.bodies[-2:])


async def test_an_outage_does_not_change_the_limits_name(endpoint):
    endpoint.script, teacher = lambda body: Failure(400, "Bad request"), teacher_at(endpoint.url)
    with pytest.raises(TeacherBroken):
        await teacher.complete(saying("Hello"))
    endpoint.script = lambda body: "Fine"
    await teacher.complete(saying("Hello"))
    assert "max_tokens" in endpoint.bodies[-1]
