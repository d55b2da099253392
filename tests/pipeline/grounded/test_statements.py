"""The teacher states a text and then asks about it. An answer is its direct answer, and that statement."""

import re

import pytest

from tests.support.teachers import ENDPOINT, LARGE, SMALL, able, is_for_a_judge, pairs, sentence

MILL = "Nora Quist opened the Elm Mill in 1902, because a fire had closed the old tannery."
WHEEL = "The wheel of the Elm Mill is made of seasoned oak from the northern hills."
WHO, WHEN = ("Who opened the Elm Mill?", "Nora Quist."), ("When did the Elm Mill open?", "In 1902")
WHY = ("Why was the Elm Mill opened?", "A fire closed the tannery.")


def stating(*written, statement=MILL, judge=lambda _: "Yes"):
    reply = f"Statement: {statement}\n{pairs(*written)}"
    return lambda prompt: able(judge=judge)(prompt) if is_for_a_judge(prompt) else reply


def mill(bench, text=MILL):
    return bench.write("mill.md", f"# Elm Mill\n\n{text}")


async def test_one_request_gives_every_fact_its_direct_answer_and_the_whole_sentence(bench):
    rows = await bench.run(stating(WHY, WHO, WHEN), mill(bench), identity=LARGE)
    assert [row["answer"] for row in rows] == [MILL, f"In 1902. {MILL}", f"A fire closed the tannery. {MILL}"]
    assert [row["short_answer"] for row in rows] == ["Nora Quist", "1902", "fire had closed"]
    [request] = bench.teacher.asked
    assert re.fullmatch(request.constraint.source, f"Statement: {MILL}\n{pairs(WHY, WHO, WHEN)}")
    assert not re.fullmatch(request.constraint.source, f"Statement: {MILL}\n{pairs(WHY, WHO)}")


@pytest.mark.parametrize(
    ("direct", "answer"),
    [
        ("Oak.", f"Oak. {WHEEL}"),
        ("It is made of seasoned oak from the hills of the north.", WHEEL),
        (f"{WHEEL} That is a hard wood.", f"{WHEEL} That is a hard wood."),
    ],
)
async def test_nothing_is_said_twice_at_length(bench, direct, answer):
    script = stating(("What is the Elm Mill's wheel made of?", direct), statement=f"However, {WHEEL}")
    assert [row["answer"] for row in await bench.run(script, mill(bench, WHEEL))] == [answer]


@pytest.mark.parametrize(
    ("pair", "reason"),
    [
        (("Which building has a wheel of seasoned oak?", "The Elm Mill."), "the answer only repeats the question"),
        (("What nests in the Elm Mill?", "Swifts."), "the question is on another text"),
        (("What does --oak do to the Elm Mill's wheel?", "Seasons it."), "the question has a name or number"),
    ],
)
async def test_a_true_statement_does_not_carry_a_question_that_it_does_not_answer(bench, pair, reason):
    other = "Swifts nest under the eaves of the Elm Mill."

    def script(prompt):
        return able()(prompt) if sentence(prompt) == other else stating(pair, statement=WHEEL)(prompt)

    assert [row["answer"] for row in await bench.run(script, mill(bench, f"{WHEEL}\n\n{other}"))] == [other]
    assert any(one["reason"].startswith(reason) for one in bench.rejections)


async def test_a_statement_that_says_a_thing_twice_goes_to_the_judge(bench):
    text = "The Elm Mill sells flour in March, while other shops offer stale bread."
    twisted = "The Elm Mill sells flour in March, offering stale bread, while other shops offer stale bread."
    asked = (("What does the Elm Mill sell in March?", "Flour."), ("What do shops near the Elm Mill offer?", "Bread."))
    await bench.run(stating(*asked, statement=twisted), mill(bench, text))
    assert [row["scores"] for row in bench.rows] == [{"supported": 1.0}] * 2


async def test_two_questions_with_one_direct_answer_share_a_row(bench):
    again = ("Who was the founder of the Elm Mill?", "Nora Quist")
    rows = await bench.run(stating(WHO, again, WHEN), mill(bench), identity=LARGE)
    assert [row["question"] for row in rows] == [WHO[0], WHEN[0]] and len(bench.teacher.asked) == 1


async def test_an_endpoint_states_each_of_its_texts(bench):
    wheel = ("What is the Elm Mill's wheel made of?", "Oak.")
    reply = f"Statement: {MILL}\n{pairs(WHO, WHEN, WHY)}\n\n**Statement:** {WHEEL}\n{pairs(wheel)}"
    rows = await bench.run(lambda _: reply, mill(bench, f"{MILL} {WHEEL}"), identity=ENDPOINT)
    assert [row["answer"].endswith(MILL) for row in rows] == [True, True, True, False]
    assert rows[-1]["answer"] == f"Oak. {WHEEL}"


async def test_no_statement_is_paid_for_where_the_answers_are_quotes(bench):
    await bench.run(lambda p: "Yes" if is_for_a_judge(p) else pairs(WHO, WHEN, WHY), mill(bench), identity=SMALL)
    assert [row["answer"] for row in bench.rows] == [MILL] * 3
    assert "Statement" not in str(bench.teacher.asked[0])


@pytest.mark.parametrize(("title", "is_bound"), [("Storage", True), ("Tessel", False)])
async def test_only_a_product_that_the_title_lacks_is_forced_into_a_question(bench, title, is_bound):
    text = "\n\n".join(f"By default, Tessel keeps {n} spare copies." for n in (2, 3, 4))
    await bench.run(able(), bench.write("a.md", f"# {title}\n\n{text}"), identity=LARGE)
    shape = re.compile(bench.teacher.asked[0].constraint.source)
    assert shape.fullmatch("Statement: It keeps two.\nQ: How many does Tessel keep?\nA: Two.")
    assert bool(shape.fullmatch("Statement: It keeps two.\nQ: How many are kept?\nA: Two.")) != is_bound


async def test_an_it_that_stands_for_nothing_needs_no_sentence_before(bench):
    text = "It's safe to run the Elm Mill during a flood."
    script = stating(("Can I run the Elm Mill in a flood?", "Yes."), statement=text)
    assert [row["answer"] for row in await bench.run(script, mill(bench, text))] == [f"Yes. {text}"]


async def test_a_faulty_answer_is_changed_in_its_direct_answer_too(bench):
    inner = stating(("What is the Elm Mill's wheel made of?", "Seasoned oak."), statement=WHEEL, judge=lambda _: "No")
    [row] = await bench.run(
        lambda prompt: "Weathered fir" if "\nRight: " in prompt else inner(prompt),
        mill(bench, WHEEL),
        pipeline="preference",
    )
    assert row["rejected"][0]["content"] == f"Weathered fir. {WHEEL.replace('seasoned oak', 'weathered fir')}"
