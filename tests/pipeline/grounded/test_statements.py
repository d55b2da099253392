"""The teacher states a text and then asks about it. An answer is its direct answer, and that statement."""

import re

import pytest

from sdgq.pipeline.grounded.checks import UNANSWERED
from tests.support.teachers import ENDPOINT, LARGE, SMALL, able, is_for_a_judge, pairs, sentence

MILL = "Nora Quist opened the Elm Mill in 1902, because a fire had closed the old tannery."
WHEEL = "The wheel of the Elm Mill is made of seasoned oak from the northern hills."
WHO, WHEN = ("Who opened the Elm Mill?", "Nora Quist."), ("When did the Elm Mill open?", "In 1902")
WHY = ("Why was the Elm Mill opened?", "A fire closed the tannery.")


def stating(*written, statement=MILL, judge=lambda _: "Yes"):
    return replying(f"Statement: {statement}\n{pairs(*written)}", judge)


def replying(reply, judge=lambda _: "Yes"):
    return lambda prompt: able(judge=judge)(prompt) if is_for_a_judge(prompt) else reply


def mill(bench, text=MILL):
    return bench.write("mill.md", f"# Elm Mill\n\n{text}")


def writing(bench):
    return [request for request in bench.teacher.asked if not is_for_a_judge(request.prompt[-1].content)]


def first_on(text, bench):
    """Requests on different texts reach the teacher in any order."""
    return next(request for request in writing(bench) if f"Text: {text}" in request.prompt[-1].content)


async def test_one_request_gives_every_fact_its_direct_answer_and_the_whole_sentence(bench):
    rows = await bench.run(stating(WHY, WHO, WHEN), mill(bench), identity=LARGE)
    assert [row["answer"] for row in rows] == [MILL, f"In 1902. {MILL}", f"A fire closed the tannery. {MILL}"]
    assert [row["short_answer"] for row in rows] == ["Nora Quist", "1902", "fire had closed"]
    [request] = writing(bench)
    assert re.fullmatch(request.constraint.source, f"Statement: {MILL}\n{pairs(WHY, WHO, WHEN)}")
    assert not re.fullmatch(request.constraint.source, f"Statement: {MILL}\n{pairs(WHY, WHO)}")


@pytest.mark.parametrize(
    ("text", "identity", "is_given"),
    [
        (WHEEL, LARGE, True),
        ("The Elm Mill (a.k.a. [the mill]) takes $2 + 5% for `a|b*` from C:\\flour/{rye}.", LARGE, True),
        (WHEEL.replace("The", "This"), LARGE, False),
        (WHEEL, ENDPOINT, False),
    ],
)
async def test_a_local_teacher_is_given_the_statement_that_it_would_only_copy(bench, text, identity, is_given):
    await bench.run(stating(WHO, WHEN, WHY), mill(bench, f"{text}\n\n{MILL}"), identity=identity)
    opening = first_on(text, bench).constraint.source.partition("\\n\\n?Q")[0]
    label = re.match(r"Statement[^:]*: ", opening)[0]
    assert re.fullmatch(opening, label + text)
    assert bool(re.fullmatch(opening, f"{label}Other words.")) is not is_given


@pytest.mark.parametrize(
    ("direct", "answer"),
    [
        ("Oak.", f"Oak. {WHEEL}"),
        ("Seasoned oak from the northern hills.", WHEEL),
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
    assert sum(request.prompt[-1].content.endswith("Supported?") for request in bench.teacher.asked) == 2


@pytest.mark.parametrize("identity", [LARGE, ENDPOINT])
async def test_a_question_with_a_false_premise_is_rejected_and_its_fact_asked_again(bench, identity):
    text = "The Elm Mill was ordered for the harvest of 1902."
    false, true = "When was the Elm Mill ordered?", "Which harvest was the Elm Mill ordered for?"

    def script(prompt):
        asked = (true if "does not answer the question" in prompt else false, "1902.")
        return stating(asked, statement=text, judge=lambda shown: "No" if false in shown else "Yes")(prompt)

    [row] = await bench.run(script, mill(bench, text), identity=identity)
    assert (row["question"], row["scores"]) == (true, {"supported": 1.0})
    assert [one["reason"] for one in bench.rejections] == [UNANSWERED]


async def test_the_judge_is_told_the_subject_that_a_question_must_name(bench):
    text = "The wheel is made of seasoned oak from the northern hills."
    script = stating(("What is the Elm Mill's wheel made of?", "Oak."), statement=text)
    await bench.run(script, mill(bench, text), identity=LARGE)
    assert bench.teacher.asked[-1].prompt[-1].content.startswith(f"Topic: Elm Mill\nSource: {text}\nQuestion:")


async def test_a_question_need_not_name_the_option_that_is_its_answer(bench):
    text = "You can use it to keep the timestamps of files out of the archive."
    asked = ("How do I keep timestamps out of a Tessel archive?", "Use `--no-times`.")
    page = bench.write("options.md", f"# Tessel\n\n## `--no-times`\n\n{text}")
    [row] = await bench.run(stating(asked, statement=text), page, identity=LARGE)
    assert (row["question"], row["answer"]) == (asked[0], f"{asked[1]} {text}")


async def test_lines_of_code_are_not_also_given_run_together(bench):
    lead, code = "To let the Elm Mill run at night, turn on its late mode:", "```toml\n[mill]\nlate = true\n```"
    asked = ("How do I let the Elm Mill run at night?", "Turn on its late mode.")
    [row] = await bench.run(stating(asked, statement=f"{lead} [mill] late = true."), mill(bench, f"{lead}\n\n{code}"))
    assert row["answer"] == f"{lead}\n\n{code}"


async def test_a_question_mark_in_code_does_not_end_a_question(bench):
    text = "The prefix `(?i)` makes the Elm Mill ignore the case of a label."
    asked = ("What does `(?i)` do at the Elm Mill?", "It ignores the case.")
    [row] = await bench.run(stating(asked, statement=text), mill(bench, text), identity=LARGE)
    [request] = writing(bench)
    assert row["question"] == asked[0] and re.fullmatch(request.constraint.source, f"Statement: {text}\n{pairs(asked)}")


async def test_a_second_try_is_shown_the_question_that_failed(bench):
    vague, clear = "What is it made of?", "What is the Elm Mill's wheel made of?"

    def script(prompt):
        return stating((clear if vague in prompt else vague, "Oak."), statement=WHEEL)(prompt)

    assert [row["question"] for row in await bench.run(script, mill(bench, WHEEL), identity=LARGE)] == [clear]


async def test_questions_of_different_kinds_may_have_one_answer(bench):
    who, why = ("Who opened the Elm Mill?", MILL), ("Why did the old tannery near Elm Mill close?", MILL)
    rows = await bench.run(stating(who, why, WHEN), mill(bench), identity=LARGE)
    assert {row["question"] for row in rows} == {who[0], why[0], WHEN[0]}


async def test_two_questions_with_one_direct_answer_share_a_row(bench):
    again = ("Who was the founder of the Elm Mill?", "Nora Quist")
    rows = await bench.run(stating(WHO, again, WHEN), mill(bench), identity=LARGE)
    assert [row["question"] for row in rows] == [WHO[0], WHEN[0]] and len(writing(bench)) == 1


async def test_an_endpoint_states_each_of_its_texts(bench):
    wheel = ("What is the Elm Mill's wheel made of?", "Oak.")
    reply = f"Statement: {MILL}\n{pairs(WHO, WHEN, WHY)}\n\n**Statement:** {WHEEL}\n{pairs(wheel)}"
    rows = await bench.run(replying(reply), mill(bench, f"{MILL} {WHEEL}"), identity=ENDPOINT)
    assert [row["answer"].endswith(MILL) for row in rows] == [True, True, True, False]
    assert rows[-1]["answer"] == f"Oak. {WHEEL}"


async def test_no_statement_is_paid_for_where_the_answers_are_quotes(bench):
    await bench.run(lambda p: "Yes" if is_for_a_judge(p) else pairs(WHO, WHEN, WHY), mill(bench), identity=SMALL)
    assert [row["answer"] for row in bench.rows] == [MILL] * 3
    assert "Statement" not in str(bench.teacher.asked[0])


@pytest.mark.parametrize(("title", "label"), [("Storage", 'Q, naming "Tessel"'), ("Tessel", "Q")])
async def test_a_label_names_a_product_that_the_title_lacks_and_the_question_stays_free(bench, title, label):
    text = "\n\n".join(f"By default, Tessel keeps {n} spare copies." for n in (2, 3, 4))
    await bench.run(able(), bench.write("a.md", f"# {title}\n\n{text}"), identity=LARGE)
    shape = re.compile(first_on("By default, Tessel keeps 2", bench).constraint.source)
    stated = "Statement: By default, Tessel keeps 2 spare copies."
    assert shape.fullmatch(f"{stated}\n{label}: How many does the vault keep?\nA: Two.")


@pytest.mark.parametrize(
    ("text", "label", "stated"),
    [
        (
            f"{WHEEL} It turns 12 times a minute.",
            'saying what "It" is',
            "The Elm Mill's wheel turns 12 times a minute.",
        ),
        ("The Elm Mill's wheel turns freely. Then nothing jams.", "all 2 sentences", ""),
    ],
)
async def test_a_label_says_what_a_statement_must_have(bench, text, label, stated):
    reply = f"Statement, {label}: {stated or text}\nQ: How does the Elm Mill's wheel turn?\nA: {stated or text}"
    script = replying(reply)
    rows = await bench.run(
        lambda p: able()(p) if sentence(p) == WHEEL else script(p), mill(bench, text), identity=LARGE
    )
    assert rows[-1]["answer"] == (stated or text)
    assert sum(bool(re.fullmatch(request.constraint.source, reply)) for request in writing(bench)) == 1


async def test_an_it_that_stands_for_nothing_needs_no_sentence_before(bench):
    text = "It's safe to run the Elm Mill during a flood."
    script = stating(("Can I run the Elm Mill in a flood?", "Yes."), statement=text)
    assert [row["answer"] for row in await bench.run(script, mill(bench, text))] == [f"Yes. {text}"]


async def test_a_faulty_answer_is_changed_in_its_direct_answer_too(bench):
    inner = stating(
        ("What is the Elm Mill's wheel made of?", "Seasoned oak."),
        statement=WHEEL,
        judge=lambda shown: "No" if "fir" in shown else "Yes",
    )
    [row] = await bench.run(
        lambda prompt: "Weathered fir" if "\nRight: " in prompt else inner(prompt),
        mill(bench, WHEEL),
        pipeline="preference",
    )
    assert row["rejected"][0]["content"] == f"Weathered fir. {WHEEL.replace('seasoned oak', 'weathered fir')}"


async def test_one_item_does_not_pass_for_the_whole_of_a_list(bench):
    text = "The Elm Mill buys wet grain from Nora Quist, dry grain from Ivar Holm."
    asked = [("Who sells grain to the Elm Mill?", name) for name in ("Nora Quist.", "Ivar Holm.")]
    [row] = await bench.run(stating(*asked, statement=text), mill(bench, text), identity=LARGE)
    assert (row["answer"], row["short_answer"]) == (text, None)


async def test_like_questions_on_two_things_are_two_rows(bench):
    text = "Velden joined the Elm Mill in May 1913, followed by Norrby in June 1913."
    asked = [("When did Velden join the Elm Mill?", "May 1913."), ("When did Norrby join the Elm Mill?", "June 1913.")]
    assert len(await bench.run(stating(*asked, statement=text), mill(bench, text), identity=LARGE)) == 2


@pytest.mark.parametrize(
    "before",
    ["The Elm Mill refuses damp crops. ", "List the crops that the Elm Mill refuses:\n\n```\nmill refused\n```\n\n"],
)
async def test_a_statement_that_still_points_back_follows_what_it_points_at(bench, before):
    text = "These include 3 kinds of wet barley."
    asked = stating(("Does the Elm Mill take wet barley?", "No."), statement=text)
    rows = await bench.run(lambda p: asked(p) if "barley" in p else able()(p), mill(bench, before + text))
    assert rows[-1]["answer"] == f"No. {before}{text}"
