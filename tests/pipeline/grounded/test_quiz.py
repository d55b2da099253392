"""Facts, wordings and answers, with teachers that can judge and teachers that cannot."""

import json
import re
from collections import Counter

import pytest

from sdgq.records import Identity
from tests.support.teachers import ScriptedTeacher, able, passage, quiz

MILL = "Nora Quist opened the Elm Mill in 1902, because a fire had closed the old tannery."
PAIRS = [
    ("Who opened the Elm Mill?", "Nora Quist"),
    ("When did Nora Quist open the Elm Mill?", "in 1902"),
    ("Why did Nora Quist open the Elm Mill?", "a fire had closed the old tannery"),
]


def weak(*pairs):
    """It says Yes to every trial, and finds no other words for a question."""
    return lambda prompt: "Yes" if prompt.startswith("Source") else quiz(*pairs) if passage(prompt) else prompt


def mill(bench, text=MILL, title="Elm Mill"):
    return bench.write("mill.md", f"# {title}\n\n{text}")


async def test_a_teacher_that_cannot_judge_asks_of_every_fact_and_the_sentence_answers(bench):
    rows = await bench.run(weak(*PAIRS), mill(bench))
    assert [(row["question"], row["short_answer"]) for row in rows] == PAIRS
    assert {(row["answer"], row["evidence"]) for row in rows} == {(MILL, MILL)} and not bench.summary.warnings
    counts = json.loads((bench.folder / "out/manifest.json").read_text())["counts"]
    assert (counts["facts_asked"], counts["facts"]) == (3, 3)
    assert "3 of 3 facts" in (bench.folder / "out/report.html").read_text()
    assert sum(request.logprobs is not None for request in bench.teacher.asked) == 4  # The rest of the trial is spared.


async def test_a_local_model_is_held_to_each_part_then_to_a_count_then_to_another_opening(bench):
    await bench.run(weak(*PAIRS), mill(bench))
    by_part, whole, *paraphrases = (re.compile(r.constraint.source) for r in bench.teacher.asked if not r.logprobs)
    parts = ["Nora Quist opened the Elm Mill", "in 1902", "because a fire had closed the old tannery"]
    reply = "\n".join(f"Part: {part}\n{quiz(pair)}" for part, pair in zip(parts, PAIRS, strict=True))
    assert by_part.fullmatch(reply) and not by_part.fullmatch(reply.rpartition("\nPart")[0])
    assert whole.fullmatch(quiz(*PAIRS)) and not whole.fullmatch(quiz(*PAIRS[:2]))
    assert paraphrases[0].fullmatch("Which person opened the Elm Mill?") and not paraphrases[0].fullmatch(PAIRS[0][0])


@pytest.mark.parametrize("opening", ["In this case", "In that case", "Otherwise", "If so,"])
async def test_a_quote_keeps_the_condition_that_it_holds_under(bench, opening):
    condition = "The river may freeze in January. For example, ice covered the weir in 1963."
    advice = f"{opening} the Elm Mill runs on a diesel engine."
    script = weak(("What does the Elm Mill run on?", "a diesel engine"))
    rows = await bench.run(script, mill(bench, f"Nora Quist built a stone barn. {condition} {advice}"))
    assert [row["answer"] for row in rows] == [f"{condition} {advice}"]


async def test_a_retry_is_told_what_was_wrong(bench):
    def script(prompt):
        mended = '"in 1902", and avoid this fault: the question needs the source' in prompt
        return weak(PAIRS[1] if mended else ("When did she open it?", "in 1902"))(prompt)

    assert [row["question"] for row in await bench.run(script, mill(bench))] == [PAIRS[1][0]]


async def test_only_the_facts_without_a_question_get_another_try(bench):
    rows = await bench.run(lambda p: weak(*(PAIRS[2:] if "Ask about" in p else PAIRS[:2]))(p), mill(bench))
    assert [row["question"] for row in rows] == [question for question, _ in PAIRS]
    [retry] = [request for request in bench.teacher.asked if "Ask about" in request.prompt[-1].content]
    assert re.fullmatch(retry.constraint.source, f"Part: because a fire had closed the old tannery\n{quiz(PAIRS[2])}")


@pytest.mark.parametrize(
    ("asked", "kept"),
    [
        ("What had closed the old tannery?", ["Elm Mill: What had closed the old tannery?"]),
        ("What closed the tannery before Nora Quist came?", ["What closed the tannery before Nora Quist came?"]),
        ("What had closed it?", []),
        ("What happened?", []),
    ],
)
async def test_a_question_with_no_subject_gets_the_title_unless_that_leaves_it_vague(bench, asked, kept):
    rows = await bench.run(weak(PAIRS[0], (asked, "a fire")), mill(bench))
    assert [row["question"] for row in rows if row["short_answer"] == "a fire"] == kept


@pytest.mark.parametrize(
    ("worded", "reason"),
    [
        ("In what year did Nora Quist open the Elm Mill?", None),
        ("In what year was the Elm Mill opened?", "the paraphrase asks something else"),
        ("In what year did Nora Quist not open the Elm Mill?", "the paraphrase asks something else"),
        ("In 1902, did Nora Quist open the Elm Mill?", "the answer only repeats the question"),
        (PAIRS[1][0], "a repeat of an earlier question"),
    ],
)
async def test_a_paraphrase_is_a_row_if_it_asks_the_same(bench, worded, reason):
    rows = await bench.run(lambda prompt: worded if prompt == PAIRS[1][0] else weak(PAIRS[1])(prompt), mill(bench))
    assert [(row["question"], row["short_answer"], row["answer"]) for row in rows[1:]] == [
        (worded, "in 1902", MILL)
    ] * (not reason)
    assert not reason or (worded, reason) in {(r["question"], r["reason"]) for r in bench.rejections}


async def test_one_word_of_a_long_sentence_is_too_little_for_a_teacher_that_cannot_judge(bench):
    text = "With a budget of 900 kronor, carpenters repaired the rotten north oak wheel, iron axle, roof and gate."
    pairs = [
        ("What was the budget of the Elm Mill?", "900 kronor"),
        ("Who repaired the Elm Mill's wheel?", "carpenters"),
    ]
    assert [row["question"] for row in await bench.run(weak(*pairs), mill(bench, text))] == [pairs[1][0]]


@pytest.mark.parametrize(
    ("pair", "reason"),
    [
        (("When did the Elm Mill open in 1902?", "in 1902"), "the answer only repeats the question"),
        (("When did the Elm Mill open?", "in 1920"), "a number that the source lacks"),
        (("What closed the Elm Mill?", "heavy debts"), "the evidence does not answer the question"),
        (("What is the name of the tannery near the Elm Mill?", "old"), "the evidence does not answer the question"),
        (("How many fires closed the Elm Mill's tannery?", "old"), "the evidence does not answer the question"),
        (("What colour was the Elm Mill?", "old"), "the question asks what the source does not say"),
    ],
)
async def test_a_question_goes_if_the_teachers_own_answer_shows_that_the_sentence_is_none(bench, pair, reason):
    assert len(await bench.run(weak(PAIRS[0], pair), mill(bench))) == 1
    assert reason in {rejection["reason"] for rejection in bench.rejections}


def wordings():
    """Each turn has another wording of both facts of a sentence, or of each question so far."""
    turns = Counter()

    def script(prompt):
        if prompt.startswith("Source"):
            return "Yes"
        if not passage(prompt):
            return f"Then {prompt.lower()}"
        name, opening = re.search(r"Mill \d+", passage(prompt))[0], ["Who", "By whom", "So who", "And who"]
        turns[name] += 1
        who = opening[(turns[name] - 1) % 4]
        return quiz(
            (f"{who} opened Elm {name}?", "Nora Quist"), (f"{who.replace('ho', 'hen')} opened Elm {name}?", "1902")
        )

    return script


MILLS = "\n\n".join(f"Nora Quist opened Elm Mill {n} in 1902." for n in range(10))


@pytest.mark.parametrize(("asked", "each"), [(1, 4), (3, 6)])
async def test_each_fact_has_its_wordings(bench, asked, each):
    rows = await bench.run(wordings(), mill(bench, MILLS), questions_per_span=asked)
    assert (
        set(Counter((row["span_id"], row["short_answer"]) for row in rows).values()) == {each}
        and len(rows) == 20 * each
    )


@pytest.mark.parametrize("target", [7, 20, 33])
async def test_a_target_gets_every_fact_once_before_any_twice(bench, target):
    rows = await bench.run(wordings(), mill(bench, MILLS), rows=target)
    assert len(rows) == target and len({(row["span_id"], row["short_answer"]) for row in rows}) == min(target, 20)


async def test_a_split_by_question_holds_out_only_wordings_of_taught_facts(bench):
    await bench.run(wordings(), mill(bench, MILLS))
    bench.collect(test_size=0.25, split_by="question")
    test, train = bench.rows[: bench.summary.rows["test"]], bench.rows[bench.summary.rows["test"] :]
    assert 0.18 < len(test) / len(bench.rows) < 0.32
    assert len({(row["span_id"], row["short_answer"]) for row in train}) == 20


async def test_a_quoted_answer_has_its_subject_made_plain(bench):
    text = "The star Mirun lies near the beak of Heron. It is a blue giant of magnitude two."
    [row] = await bench.run(weak(("What kind of giant is Mirun?", "a blue giant")), mill(bench, text, "Heron"))
    assert row["answer"] == text


async def test_a_quoted_answer_leaves_out_what_lies_between_it_and_its_subject(bench):
    first, last = "The star Mirun lies near the beak of Heron.", "It is a blue giant of magnitude two."
    document = mill(bench, f"{first} It was charted by sailors long ago. {last}", "Heron")
    [row] = await bench.run(weak(("What kind of giant is Mirun?", "a blue giant")), document)
    assert row["answer"] == f"{first} {last}"


async def test_a_weak_teacher_may_not_point_at_what_its_question_does_not_name(bench):
    text = "Herons leave the marsh in this cold weather."
    pairs = [
        ("What do herons leave in this weather?", "the marsh"),
        ("What do herons leave in cold weather?", "the marsh"),
    ]
    [row] = await bench.run(weak(*pairs), mill(bench, text, "Herons"))
    assert row["question"] == pairs[1][0]


async def test_a_question_on_a_table_must_name_its_row(bench):
    table = "Weights in kg:\n\n| Model | Weight | Flow |\n|---|---|---|\n| Alto | 21 | 8 |\n| Basso | 34 | 6 |"
    pairs = [("What is the weight of the Lumo?", "21"), ("What is the weight of the Lumo Alto?", "21")]
    [row] = await bench.run(weak(*pairs), mill(bench, table, "Lumo"))
    assert (row["question"], row["answer"]) == (pairs[1][0], "Weights in kg:\nModel: Alto; Weight: 21; Flow: 8.")


# The evidence, and a question, a short answer and an answer in other words.
PARAPHRASES = [
    (
        "The Lumo scale switches off after 90 seconds.",
        "How long does the Lumo scale stay on?",
        "90 seconds",
        "It powers down once 90 seconds have passed.",
    ),
    (
        "Lumo batteries must not be heated.",
        "Is it safe to warm Lumo batteries?",
        "must not be heated",
        "No, you should never heat Lumo batteries.",
    ),
    (
        "The Lumo warranty lasts two years.",
        "For how long is a Lumo covered?",
        "two years",
        "Your Lumo is covered for 2 years.",
    ),
    (
        "Ida Holm designed the Lumo in 1987.",
        "Whose design is the Lumo?",
        "Ida Holm",
        "The Lumo is the work of Ida Holm, who created it in 1987.",
    ),
    (
        "The Lumo tray holds 1,500 grams.",
        "What load can the Lumo tray take?",
        "1,500 grams",
        "The tray can take up to 1500 g.",
    ),
    (
        "A red dot on the Lumo display means a weak battery.",
        "What does a red dot on a Lumo tell you?",
        "a weak battery",
        "It tells you that the battery is running low.",
    ),
    (
        "Lumo plans to release a steel model.",
        "Which new model is Lumo working on?",
        "a steel model",
        "Lumo intends to bring out one made of steel.",
    ),
    (
        "Run `lumo tare` to zero the Lumo tray.",
        "Which command resets the Lumo tray?",
        "`lumo tare`",
        "Use `lumo tare`, which sets the tray back to zero.",
    ),
    (
        "The Lumo factory stands in Velden.",
        "Where are Lumo scales built?",
        "Velden",
        "They are manufactured at a plant in Velden.",
    ),
    (
        "Damp air corrodes the Lumo sensor.",
        "What harms the sensor of a Lumo?",
        "Damp air",
        "Moisture in the air makes the sensor corrode.",
    ),
    (
        "The small Lumo costs 20 euros and the large Lumo costs 35 euros.",
        "What is the price of the large Lumo?",
        "35 euros",
        "The large one sells for 35 euros.",
    ),
    (
        "Owners clean the Lumo tray with a dry cloth.",
        "How should I look after the Lumo tray?",
        "with a dry cloth",
        "Wipe it with a cloth that is dry.",
    ),
    (
        "The Lumo app stores readings for 30 days.",
        "How far back does the Lumo app's history go?",
        "30 days",
        "The app keeps your readings for 30 days.",
    ),
    (
        "Kast Group bought Lumo for 4 million euros.",
        "Who acquired Lumo?",
        "Kast Group",
        "Lumo was acquired by Kast Group, for €4,000,000.",
    ),
    (
        "The Lumo lid is made of tempered glass.",
        "What material is the Lumo lid?",
        "tempered glass",
        "The lid consists of glass that has been tempered.",
    ),
    (
        "The Lumo beeps when the load exceeds its limit.",
        "When does a Lumo make a sound?",
        "when the load exceeds its limit",
        "You hear a beep whenever the load is over the limit.",
    ),
    (
        "Bakers prefer the Lumo because it reacts quickly.",
        "Why is the Lumo popular in bakeries?",
        "it reacts quickly",
        "Bakers like how quickly it responds.",
    ),
    (
        "Die Lumo wiegt selbst nur 300 Gramm und passt in jede Schublade.",
        "Wie schwer ist die Lumo?",
        "300 Gramm",
        "Ihr Eigengewicht beträgt 300 Gramm.",
    ),
    (
        "La báscula Lumo funciona con dos pilas pequeñas de litio.",
        "¿Qué alimenta la báscula Lumo?",
        "dos pilas",
        "La báscula se alimenta de 2 pilas de litio.",
    ),
    (
        "La balance Lumo est vendue avec un câble de recharge.",
        "Quel accessoire accompagne la Lumo ?",
        "un câble de recharge",
        "Un câble pour la recharger est fourni.",
    ),
]


async def test_an_able_teacher_is_not_held_to_the_sources_words(bench):
    known = {evidence: rest for evidence, *rest in PARAPHRASES}
    script = able(lambda p: quiz(known[passage(p)][:2]), lambda p: known[passage(p)][2])
    text = "\n\n".join(f"## Part {n}\n\n{evidence}" for n, evidence in enumerate(known))
    rows = await bench.run(script, mill(bench, text, "Lumo"))
    assert sum(row["answer"] == known[row["evidence"]][2] for row in rows) >= 0.95 * len(known)


@pytest.mark.parametrize(
    ("worded", "verdict"), [("Nora Quist opened it in 1920.", "Yes"), ("The tannery opened the Elm Mill.", "No")]
)
async def test_a_wording_that_fails_a_rule_or_the_judge_gives_way_to_the_evidence(bench, worded, verdict):
    [row] = await bench.run(able(lambda _: quiz(PAIRS[0]), lambda _: worded, lambda _: verdict), mill(bench))
    assert row["answer"] == MILL


async def test_a_model_that_is_too_small_gets_one_warning(bench):
    teacher = ScriptedTeacher(weak(*PAIRS))
    teacher.identity = Identity(name="tiny", fingerprint="f", parameters=135_000_000)
    bench.submit(mill(bench))
    await bench.worker(teacher).run()
    assert len(bench.collect()) == 3 and ["tiny is too small" in one for one in bench.summary.warnings] == [True]


async def test_a_high_target_ends_in_a_question_that_joins_two_spans_and_goes_with_either(bench):
    first, second = "The Elm Mill grinds dark rye.", "The Elm Mill sells coarse flour."
    inner = able(lambda p: f"What {'grind' if 'rye' in p else 'sell'}s at the Elm Mill?")
    both = "What does the Elm Mill grind, and what does it sell?"
    rows = await bench.run(lambda p: both if "Second: " in p else inner(p), mill(bench, f"{first} {second}"), rows=3)
    assert [(row["question"], row["answer"], row["evidence"]) for row in rows][2:] == [
        (both, *[f"{first} {second}"] * 2)
    ]
    excluded = bench.write("ids.txt", next(row["span_id"] for row in rows if row["evidence"] == second))
    assert [row["evidence"] for row in bench.collect(exclude=excluded)] == [first]


async def test_a_row_may_be_named_by_a_flag_and_its_cell_is_never_cut(bench):
    table = "| Flag | Effect |\n|---|---|\n| -a | shows hidden files; never follows links |\n| -l | shows sizes |"
    [row] = await bench.run(weak(("What does the Lumo flag -a do?", "shows hidden files")), mill(bench, table, "Lumo"))
    assert row["answer"] == "Flag: -a; Effect: shows hidden files; never follows links."


async def test_an_excluded_span_does_not_come_back_as_anothers_subject(bench):
    first, pairs = (
        "Nora Quist earns 900 kronor.",
        [("What does Nora Quist earn?", "900 kronor"), ("What does Nora Quist manage?", "the north office")],
    )
    rows = await bench.run(weak(*pairs, PAIRS[1]), mill(bench, f"{first}\n\nShe manages the north office.\n\n{MILL}"))
    assert [first in row["answer"] for row in rows] == [True, True, False]
    assert [row["answer"] for row in bench.collect(exclude=bench.write("ids.txt", rows[0]["span_id"]))] == [MILL]


@pytest.mark.parametrize("heading", ["`--retries`", "--retries=N", "--retries N", "`--retries <count>`"])
async def test_an_entry_of_a_reference_is_named_in_question_and_answer(bench, heading):
    fact = "Limits the failed uploads to five."
    pairs = [("What does Tessel limit to five?", "failed uploads"), ("What does --retries limit in Tessel?", "uploads")]
    rows = await bench.run(weak(*pairs), mill(bench, f"## {heading}\n\n{fact}", "Tessel"))
    assert [(row["question"], row["answer"]) for row in rows] == [(pairs[1][0], f"`--retries`: {fact}")]


async def test_an_entry_and_a_quotes_own_label_read_as_one(bench):
    fact = "drain: Empties the tank of one pump."
    pair = ("What does tessel pumps drain empty?", "the tank of one pump")
    rows = await bench.run(weak(pair), mill(bench, f"## `tessel pumps`\n\n{fact}", "Tessel"))
    assert [row["answer"] for row in rows] == [f"`tessel pumps` {fact}"]


@pytest.mark.parametrize(("name", "subject"), [("mill.md", "mill: "), ("notes.md", "")])
async def test_a_file_name_is_a_subject_only_if_the_text_uses_it(bench, name, subject):
    asked = "What had closed the old tannery before Quist?"
    rows = await bench.run(weak((asked, "a fire")), bench.write(name, MILL))
    assert [row["question"] for row in rows] == [subject + asked]


@pytest.mark.parametrize(("opening", "is_kept"), [("In the game", False), ("In the Elm Mill", True)])
async def test_a_paraphrase_may_not_make_up_a_setting(bench, opening, is_kept):
    asked = "Why did Nora Quist open the Elm Mill in 1902?"
    worded = f"{opening}, why did Nora Quist open the Elm Mill in 1902?"
    rows = await bench.run(lambda p: worded if p == asked else weak((asked, "a fire"))(p), mill(bench))
    assert [row["question"] for row in rows] == [asked, worded][: 1 + is_kept]
