import re
from collections import Counter

import pytest

from sdgq.pipeline.kinds.lines import declines
from sdgq.text.language import language
from tests.support.teachers import SMALL, able, facts, field, sentence

BRIEF = "Storemen ask. Answer like a sailor.\nrefusals: 25%"
SHIPS = ["whaler", "ketch", "barge", "junk", "sloop", "yawl", "brig", "cutter", "dhow", "galley", "punt", "skiff"]


def teacher(unanswerable=None, answer=lambda text: f"Aye, {text[0].lower()}{text[1:]}"):
    ships = iter(SHIPS * 50)

    def question(prompt):
        crate = re.search(r"number \d+|gate", sentence(prompt))[0]
        return f"We ran out again and my boss Ida is cross. How many bolts are in crate {crate}?"

    def script(prompt):
        if prompt.endswith("the message?"):
            return "Yes" if "gate" in field("Message", prompt) and "gate closes" in prompt else "No"
        if "\nAsk about: " in prompt:
            return unanswerable or f"Could I rent a {next(ships)} from you?"
        if prompt.startswith("Decline"):
            return "Sorry, I can't say anything on that."
        return able(question, lambda one: answer(sentence(one)))(prompt)

    return script


async def run(bench, script, rows=12, text=None, **options):
    document, brief = bench.write("depot.md", text or facts(30)), str(bench.write("brief.md", BRIEF))
    return await bench.run(script, document, pipeline="assistant", brief=brief, rows=rows, **options)


async def test_it_gives_answers_with_evidence_follow_ups_and_the_stated_share_of_refusals(bench):
    rows = await run(bench, teacher(), rows=24)
    assert Counter(row["case"] for row in rows) == {"answer": 18, "refusal": 6}
    for row in rows:
        said = [turn["content"] for turn in row["messages"] if turn["role"] == "assistant"]
        if row["case"] == "answer":
            assert all(one.startswith("Aye, depot") and one[6:] in row["evidence"] for one in said)
        else:
            assert (said, row["evidence"]) == (["Sorry, I can't say anything on that."], "")
    assert {len(row["messages"]) for row in rows} == {2, 4}
    systems = {request.prompt[0].content for request in bench.teacher.asked if not request.logprobs}
    assert all("like a sailor" in system and "25%" not in system for system in systems)


async def test_a_small_teacher_quotes(bench):
    answers = [row for row in await run(bench, teacher(), identity=SMALL) if row["case"] == "answer"]
    assert len(answers) == 9 and all(row["answer"] in row["evidence"] for row in answers)


async def test_an_answer_that_changes_a_number_is_rejected_and_not_replaced(bench):
    rows = await run(bench, teacher(answer=lambda text: re.sub(r"holds \d+", "holds 9999", text)))
    assert {row["case"] for row in rows} == {"refusal"} and "answer has 0 of 9" in bench.summary.warnings[0]
    assert "a number that the source lacks" in {one["reason"] for one in bench.rejections}


async def test_what_another_chunk_answers_is_never_refused(bench):
    text = facts(12) + "\n\n## Visits\n\nThe Depot gate closes at dusk on Sundays."
    rows = await run(bench, teacher("When does the Depot gate close on Sundays?"), text=text)
    assert {row["case"] for row in rows} == {"answer"}
    assert "refusal has 0 of 3" in bench.summary.warnings[0]
    assert any("gate closes at dusk" in one["detail"] for one in bench.rejections if one["stage"] == "refuse")


@pytest.mark.parametrize(
    ("reply", "is_one"),
    [
        ("I'm unable to say. Is there anything else?", True),
        ("Thanks for asking! That’s not something I can help with. Bye.", True),
        ("The pump is not made for other brands.", False),
        ("I can help with that. It is easy. I cannot wait.", False),
    ],
)
def test_a_refusal_is_the_speakers_own_and_comes_at_once(reply, is_one):
    assert declines(reply, language("English")) == is_one


async def test_a_follow_up_that_asks_the_first_question_again_is_left_out(bench):
    inner = teacher()

    def script(prompt):
        first = re.search(r'just asked "(.*)"', prompt)
        return able(lambda _: first[1])(prompt) if first else inner(prompt)

    assert {len(row["messages"]) for row in await run(bench, script, rows=24)} == {2}
    assert "the follow-up asks the first question again" in {one["reason"] for one in bench.rejections}
