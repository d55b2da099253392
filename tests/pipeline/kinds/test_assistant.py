import re
from collections import Counter

import pytest

from sdgq.errors import InputError
from sdgq.pipeline.kinds.lines import declining_part
from sdgq.producer.brief import read_brief
from sdgq.text.language import language
from tests.support.teachers import facts, field, planted_verdict

BRIEF = "Storemen ask. Answer like a sailor.\nrefusals: 25%"
SHIPS = ["whaler", "ketch", "barge", "junk", "sloop", "yawl", "brig", "cutter", "dhow", "galley", "punt", "skiff"]


def teacher(
    is_able=True,
    unanswerable=None,
    asks="How many bolts are in",
    answer=lambda text: f"Aye, {text[0].lower()}{text[1:]}",
):
    ships = iter(SHIPS * 50)

    def script(prompt):
        if prompt.endswith(("source?", "the message?")):
            is_in_it = "bolts" in field("Message|Question", prompt)
            return (planted_verdict(prompt) or ("Yes" if is_in_it else "No")) if is_able else "Yes"
        if "\nStyle: " in prompt:
            crate = re.search(r"number \d+", field("Fact", prompt))[0]
            return f"We ran out again and my boss Ida is cross. {asks} crate {crate}?"
        if "\nAsk about: " in prompt:
            return unanswerable or f"Could I rent a {next(ships)} from you?"
        if prompt.startswith(("Greet", "Decline")):
            return "Ahoy there!" if prompt.startswith("Greet") else "Sorry, I can't say anything on that."
        return answer(field("Passage", prompt))

    return script


async def run(bench, script, rows=12, text=None):
    document, brief = bench.write("depot.md", text or facts(30)), str(bench.write("brief.md", BRIEF))
    return await bench.run(script, document, pipeline="assistant", brief=brief, rows=rows)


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
    systems = {request.prompt[0].content for request in bench.teacher.asked if request.prompt[0].role == "system"}
    assert all("like a sailor" in system and "25%" not in system for system in systems)


async def test_a_model_that_cannot_judge_greets_and_then_quotes(bench):
    rows = await run(bench, teacher(is_able=False))
    answers = [row for row in rows if row["case"] == "answer"]
    assert len(answers) == 9 and all(row["answer"].removeprefix("Ahoy there! ") in row["evidence"] for row in answers)


async def test_a_greeting_is_written_without_the_question(bench):
    await run(bench, teacher(is_able=False))
    greetings = [one.prompt for one in bench.teacher.asked if one.prompt[-1].content.startswith("Greet")]
    assert len(set(greetings)) == 1


async def test_a_question_of_yes_or_no_gets_no_greeting(bench):
    rows = await run(bench, teacher(is_able=False, asks="Are there bolts in"))
    answers = [row for row in rows if row["case"] == "answer"]
    assert answers and all(row["answer"] in row["evidence"] for row in answers)


async def test_a_name_from_the_prompts_examples_is_in_no_row(bench):
    rows = await run(bench, teacher(unanswerable="Could I rent a lumo scale?"))
    assert {row["case"] for row in rows} == {"answer"}
    assert any("copies a name" in one["reason"] for one in bench.rejections)


async def test_with_no_judge_nobody_asks_why_of_evidence_that_gives_no_reason(bench):
    rows = await run(bench, teacher(is_able=False, asks="Why are there bolts in"))
    assert {row["case"] for row in rows} == {"refusal"}


async def test_an_answer_that_changes_a_number_gives_way_to_the_quote(bench):
    rows = await run(bench, teacher(answer=lambda text: re.sub(r"holds \d+", "holds 9999", text)))
    assert rows and not any("9999" in turn["content"] for row in rows for turn in row["messages"])


@pytest.mark.parametrize("is_able", [True, False])
async def test_what_another_chunk_answers_is_never_refused(bench, is_able):
    text = facts(12) + "\n\n## Visits\n\nThe Depot gate closes at dusk on Sundays."
    rows = await run(bench, teacher(is_able, "When does the Depot gate close on Sundays?"), text=text)
    assert {row["case"] for row in rows} == {"answer"}
    assert "refusal has 0 of 3" in bench.summary.warnings[0]
    assert any("gate closes at dusk" in one["detail"] for one in bench.rejections if one["stage"] == "refuse")


@pytest.mark.parametrize(
    ("text", "share"),
    [
        ("Be kind.\nrefusals: 0.3", 0.3),
        ("tone: kind\nrefusal_share: '15%'", 0.15),
        ("Be kind. About 20% of the rows should be refusals.", 0.2),
        ("Be kind. Decline discounts over 10%.", None),
    ],
)
def test_a_brief_may_state_the_share_of_refusals(bench, text, share):
    brief = read_brief(bench.write("brief.md", text))
    assert brief.refusals == share and "kind" in brief.text


def test_a_brief_that_cannot_be_used_is_refused(bench):
    with pytest.raises(InputError, match=r"brief.md:2: gives 15 as the share"):
        read_brief(bench.write("brief.md", "Hello\nrefusals: 15"))
    with pytest.raises(InputError, match="Add --pipeline assistant"):
        bench.submit(bench.write("depot.md", facts(2)), brief=str(bench.write("brief.md", BRIEF)))


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("I'm unable to say. Most pumps do, though.", "I'm unable to say."),
        (
            "Thanks for asking! That’s not something I can help with. Bye.",
            "Thanks for asking! That’s not something I can help with.",
        ),
        ("The pump is not made for other brands.", ""),
        ("I can help with that. It is easy. I cannot wait.", ""),
    ],
)
def test_a_refusal_is_the_speakers_own_and_comes_at_once(reply, kept):
    assert declining_part(reply, language("English")) == kept
