"""Write, check, judge: facts, wordings, evidence and quotes."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

from sdgq.files.yaml import load_yaml
from sdgq.records import estimate_tokens
from sdgq.teachers.protocol import Reply, TokenLogprob
from tests.support.processes import EXAMPLES
from tests.support.teachers import ENDPOINT, LARGE, SMALL, able, is_for_a_judge, part, sentence

MILL = "Nora Quist opened the Elm Mill in 1902, because a fire had closed the old tannery."
PAIRS = {
    "Nora Quist opened the Elm Mill": ("Who opened the Elm Mill?", "Nora Quist started it, back in 1902."),
    "in 1902": ("When did Nora Quist open the Elm Mill?", "She got the Elm Mill going in 1902."),
    "because a fire had closed the old tannery": ("Why was the Elm Mill opened?", "A fire had shut the old tannery."),
}


def on_the_mill(changed=lambda prompt: None, **more):
    def pair(prompt):
        return changed(prompt) or PAIRS[part(prompt)]

    return able(lambda prompt: pair(prompt)[0], lambda prompt: pair(prompt)[1], **more)


def mill(bench, text=MILL, title="Elm Mill"):
    return bench.write("mill.md", f"# {title}\n\n{text}")


def counts(bench):
    found = json.loads((bench.folder / "out/manifest.json").read_text())["counts"]
    return found["facts_asked"], found["facts"]


def prompts(bench):
    return [request.prompt[-1].content for request in bench.teacher.asked]


@pytest.mark.parametrize("identity", [None, LARGE, ENDPOINT])
async def test_every_fact_is_asked_and_counted_and_the_answers_are_the_teachers(bench, identity):
    rows = await bench.run(on_the_mill(), mill(bench), identity=identity)
    assert [(row["question"], row["answer"]) for row in rows] == list(PAIRS.values())
    assert [row["short_answer"] for row in rows] == ["Nora Quist", "1902", "old tannery"]
    assert {row["evidence"] for row in rows} == {MILL} and not bench.summary.warnings
    assert counts(bench) == (3, 3) and "3 of 3 facts" in (bench.folder / "out/report.html").read_text()


async def test_every_request_on_a_section_begins_with_all_of_it_under_its_headings(bench):
    text = f"## Origins\n\n{MILL}\n\nThe wheel is made of oak."
    await bench.run(able(), mill(bench, text), identity=LARGE)
    [head] = {request.prompt[:-1] for request in bench.teacher.asked if not request.logprobs}
    assert len(bench.teacher.asked) >= 2 and head[-2].content.endswith(f"# Elm Mill > Origins\n\n{text[12:]}")


async def test_a_local_model_may_end_its_answer_in_any_way_and_cannot_begin_another(bench):
    await bench.run(able(), mill(bench, "The wheel is made of oak."), identity=LARGE)
    shape = re.compile(bench.teacher.asked[0].constraint.source)
    pair = "Statement: The wheel is made of oak.\nQ: What is it?\nA: Oak."
    assert all(shape.fullmatch(pair + end) for end in ("", "\n", "\n\n")) and not shape.fullmatch(f"{pair}\n{pair}")


@pytest.mark.parametrize(
    ("first", "reason"),
    [
        (("When did she open it?", "In 1902."), "the question needs the source to be understood"),
        (("When did the Elm Mill open?", "In 1920."), "a number that the source lacks (1920)"),
        (("When did the Elm Mill open?", "In 1902, to grind corn."), "the judge finds the answer unsupported"),
    ],
)
async def test_what_fails_is_counted_and_only_that_is_tried_again_with_the_reason(bench, first, reason):
    script = on_the_mill(
        lambda prompt: part(prompt) == "in 1902" and reason not in prompt and first,
        judge=lambda prompt: "No" if "corn" in prompt else "Yes",
    )
    rows = await bench.run(script, mill(bench))
    assert [(row["question"], row["answer"]) for row in rows] == list(PAIRS.values())
    assert [(one["answer"], one["reason"][:20]) for one in bench.rejections] == [(first[1], reason[:20])]
    assert sum("was rejected" in prompt for prompt in prompts(bench)) == 1


async def test_what_fails_twice_gives_no_row_and_no_quote(bench):
    script = on_the_mill(lambda prompt: part(prompt) == "in 1902" and ("When did the Elm Mill open?", "In 1920."))
    rows = await bench.run(script, mill(bench))
    assert len(rows) == len(bench.rejections) == 2 and counts(bench) == (2, 3)


async def test_the_judge_sees_the_evidence_and_is_spared_what_only_restates_it(bench):
    swapped = "The old tannery had closed a fire, because Nora Quist opened the Elm Mill in 1902."
    answers = iter(
        [MILL, "In 1902 Nora Quist opened the Elm Mill, because a fire had closed the old tannery.", swapped]
    )
    await bench.run(able(lambda p: PAIRS[part(p)][0], lambda _: next(answers)), mill(bench))
    [judged] = filter(is_for_a_judge, prompts(bench))
    assert f"Source: {MILL}\n" in judged and swapped in judged


@pytest.mark.parametrize(("yes", "rows"), [(-0.01, 3), (-1.0, 2)])
async def test_the_judges_probabilities_decide_and_are_kept(bench, yes, rows):
    def judge(prompt):
        top = (("Yes", yes if "going" in prompt else 0.0), ("No", -5.0 if yes > -1 or "going" not in prompt else -0.5))
        return Reply(text="Yes", logprobs=(TokenLogprob(token="Yes", logprob=yes, top=top),))

    kept = await bench.run(on_the_mill(judge=judge), mill(bench))
    assert len(kept) == rows and kept[0]["scores"] == {"supported": 0.993}


async def test_two_facts_that_come_to_one_question_share_its_row(bench):
    script = able(lambda p: "Why was the Elm Mill opened?" if "fire" in part(p) else "How did the Elm Mill begin?")
    rows = await bench.run(script, mill(bench))
    assert len(rows) == 2 and counts(bench) == (3, 3) and not any("was rejected" in one for one in prompts(bench))
    assert [one["reason"] for one in bench.rejections] == ["a repeat of an earlier question"]


async def test_two_general_questions_with_one_answer_are_one_row(bench):
    asked = {"Nora": "How was the Elm Mill opened?", "in 1": "When was the Elm Mill opened?"}
    rows = await bench.run(able(lambda p: asked.get(part(p)[:4], "What opened the old Elm Mill?")), mill(bench))
    assert [row["question"] for row in rows] == list(asked.values()) and counts(bench) == (3, 3)


async def test_an_answer_that_draws_on_another_span_has_both_as_evidence_and_goes_with_either(bench):
    first, second, third = (
        "The Elm Mill grinds dark rye.",
        "Farmers bring 40 sacks each week.",
        "Swifts nest under the eaves.",
    )
    both = "It grinds dark rye, of which farmers bring 40 sacks a week."
    script = able(answer=lambda prompt: both if "rye" in sentence(prompt) else sentence(prompt))
    rows = await bench.run(script, mill(bench, f"{first} {second} {third}"))
    assert [row["evidence"] for row in rows] == [f"{first} {second}", second, third] and counts(bench) == (3, 3)
    assert [row["answer"] for row in bench.collect(exclude=bench.write("ids.txt", rows[1]["span_id"]))] == [third]


async def test_an_endpoint_is_sent_at_most_fifteen_times_the_source(bench):
    script = able(
        lambda p: f"What of Brightwell {part(p) or sentence(p)[:30]}?", lambda p: f"Simply put: {sentence(p)}"
    )
    await bench.run(script, EXAMPLES / "manual.md", identity=ENDPOINT)
    sent = sum(estimate_tokens(turn.content) for request in bench.teacher.asked for turn in request.prompt)
    assert bench.rows and sent <= 15 * estimate_tokens((EXAMPLES / "manual.md").read_text())


def wordings():
    """Each turn has another wording of both facts of a sentence."""

    def question(prompt):
        turn = len(re.findall(r"\?", prompt.partition("other words than")[2].partition("\n")[0]))
        name, ending = re.search(r"Mill \d+", sentence(prompt))[0], ["", " then", " so", " too", " also"][turn % 5]
        return f"{'When was' if '1902' in part(prompt) else 'Who had'} Elm {name} opened{ending}?"

    return able(question)


MILLS = "\n\n".join(f"Nora Quist opened Elm Mill {n} in 1902." for n in range(10))


@pytest.mark.parametrize("asked", [1, 3])
async def test_each_fact_has_its_wordings(bench, asked):
    rows = await bench.run(wordings(), mill(bench, MILLS), questions_per_span=asked)
    assert list(Counter((row["span_id"], row["short_answer"]) for row in rows).values()) == [asked] * 20


@pytest.mark.parametrize("target", [7, 20, 33, 70])
async def test_a_target_gets_every_fact_once_before_any_twice(bench, target):
    rows = await bench.run(wordings(), mill(bench, MILLS), rows=target)
    assert len(rows) == target and len({(row["span_id"], row["short_answer"]) for row in rows}) == min(target, 20)


async def test_a_split_by_question_holds_out_only_wordings_of_taught_facts(bench):
    await bench.run(wordings(), mill(bench, MILLS), questions_per_span=4)
    bench.collect(test_size=0.25, split_by="question")
    test, train = bench.rows[: bench.summary.rows["test"]], bench.rows[bench.summary.rows["test"] :]
    assert 0.18 < len(test) / len(bench.rows) < 0.32
    assert len({(row["span_id"], row["short_answer"]) for row in train}) == 20


@pytest.mark.parametrize(
    ("identity", "answers", "is_quoted", "said"),
    [
        (SMALL, None, True, ["has under 2.5B parameters, so its answers quote"]),
        ({"parameters": 135_000_000}, None, True, ["is too small"]),
        (SMALL, "generate", False, []),
        (LARGE, "quote", True, []),
        (ENDPOINT, "quote", True, []),
    ],
)
async def test_answers_are_quotes_on_request_or_from_a_small_teacher_which_is_said_once(
    bench, identity, answers, is_quoted, said
):
    rows = await bench.run(on_the_mill(), mill(bench), identity=identity, answers=answers)
    assert [row["answer"] == MILL for row in rows] == [is_quoted] * 3
    assert all(words in warning for words, warning in zip(said, bench.summary.warnings, strict=True))


async def quoted(bench, question, text, title="Elm Mill", about=""):
    """The quotes that answer one question, which is asked of the sentences that have `about`."""
    script = able(lambda prompt: question if about in sentence(prompt) else "No.", lambda p: f"Well: {sentence(p)}")
    return [row["answer"] for row in await bench.run(script, mill(bench, text, title), answers="quote")]


@pytest.mark.parametrize("opening", ["In this case", "In that case", "Otherwise", "If so,"])
async def test_a_quote_keeps_the_condition_that_it_holds_under(bench, opening):
    condition = "The river may freeze in January. For example, ice covered the weir in 1963."
    advice = f"{opening} the Elm Mill runs on a diesel engine."
    text = f"Nora Quist built a stone barn. {condition} {advice}"
    assert await quoted(bench, "What does the Elm Mill run on?", text, about="diesel") == [f"{condition} {advice}"]


@pytest.mark.parametrize("between", ["", " It was charted by sailors long ago."])
async def test_a_quote_has_its_subject_and_not_what_lies_between(bench, between):
    first, last = "The star Mirun lies near the beak of Heron.", "It is a blue giant of magnitude two."
    said = await quoted(bench, "What kind of giant is Mirun?", f"{first}{between} {last}", "Heron", "giant")
    assert said == [f"{first} {last}"]


async def test_a_question_on_a_table_must_name_its_row_and_its_quote_has_the_caption(bench):
    table = "Weights in kg:\n\n| Model | Weight |\n|---|---|\n| Alto | 21 |\n| Basso | 34 |"
    said = await quoted(bench, "What is the weight of the Lumo Alto?", table, "Lumo")
    assert said == ["Weights in kg:\nModel: Alto; Weight: 21."]
    assert {one["reason"] for one in bench.rejections} == {"the question fits other sections too"}


async def test_a_row_may_be_named_by_a_flag_and_its_cell_is_never_cut(bench):
    table = "| Flag | Effect |\n|---|---|\n| -a | shows hidden files; never follows links |\n| -l | shows sizes |"
    said = await quoted(bench, "What does the Lumo flag -a do?", table, "Lumo")
    assert said == ["Flag: -a; Effect: shows hidden files; never follows links."]


@pytest.mark.parametrize("heading", ["`--retries`", "--retries=N", "--retries N", "`--retries <count>`"])
async def test_an_entry_of_a_reference_is_named_in_question_and_quote(bench, heading):
    fact = "Limits the failed uploads to five."
    script = able(lambda p: "What does --retries limit in Tessel?" if "rejected" in p else "What does Tessel limit?")
    rows = await bench.run(script, mill(bench, f"## {heading}\n\n{fact}", "Tessel"), answers="quote")
    assert [(row["question"][:19], row["answer"]) for row in rows] == [("What does --retries", f"`--retries`: {fact}")]


async def test_an_entry_and_a_quotes_own_label_read_as_one(bench):
    fact = "drain: Empties the tank of one pump."
    said = await quoted(bench, "What does tessel pumps drain empty?", f"## `tessel pumps`\n\n{fact}", "Tessel")
    assert said == [f"`tessel pumps` {fact}"]


async def test_an_excluded_span_does_not_come_back_as_anothers_subject(bench):
    first = "Nora Quist earns 900 kronor."
    script = able(lambda p: f"What does Nora Quist {sentence(p).split()[2 - sentence(p).startswith('She')]}?")
    document = mill(bench, f"{first}\n\nShe manages the north office.\n\nNora Quist paints old boats.")
    rows = await bench.run(script, document, answers="quote")
    assert [first in row["answer"] for row in rows] == [True, True, False]
    [left] = bench.collect(exclude=bench.write("ids.txt", rows[0]["span_id"]))
    assert left["id"] == rows[2]["id"] and first not in left["context"]


@pytest.mark.parametrize("identity", [LARGE, ENDPOINT])
async def test_right_answers_of_several_sentences_in_free_words_pass_at_the_first_try(bench, identity):
    known = load_yaml(Path(__file__).with_name("free_answers.yaml"))

    def own(prompt):
        return next(pair for pair in known if sentence(prompt) in pair["source"])

    text = "\n\n".join(f"## Part {chr(65 + n // 9)}{chr(97 + n % 9)}\n\n{one['source']}" for n, one in enumerate(known))
    script = able(lambda p: "No." if "was rejected" in p else own(p)["question"], lambda p: own(p)["answer"])
    rows = await bench.run(script, mill(bench, text, "Lumo"), identity=identity)
    passed = [any(row["answer"].startswith(pair["answer"].strip()) for row in rows) for pair in known]
    assert len(passed) >= 40 and sum(passed) >= 0.95 * len(passed)
