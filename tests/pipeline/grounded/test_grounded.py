"""The built-in pipeline, through a whole run, on scripted teachers."""

import re
from collections import Counter
from itertools import count, pairwise

import pytest

from sdgq.errors import SdgqError
from sdgq.hashing import digest, fraction
from sdgq.teachers.protocol import Reply
from tests.support.teachers import ScriptedTeacher, able, facts, field

SKILL = "task_description: Name opposites.\nseed_examples:\n" + "".join(
    f"  - {{question: 'What is the opposite of {word}?', answer: {other}CONTEXT}}\n"
    for word, other in (("hot", "Cold"), ("up", "Down"), ("wet", "Dry"))
)


def numbered(prompt):
    return re.search(r"(\w+ crate number \d+)", field("Passage", prompt))[1]


def crates(**scripts):
    return able(**{"question": lambda prompt: f"What does {numbered(prompt)} hold?"} | scripts)


async def test_every_span_gives_a_row_with_its_exact_evidence(bench):
    rows = await bench.run(crates(), bench.write("depot.md", facts(7)))
    assert [row["evidence"] for row in rows] == re.findall(r"Depot crate.*", facts(7))
    assert all(row["context"][row["evidence_start"] : row["evidence_end"]] == row["evidence"] for row in rows)
    assert bench.reader.progress().notes == ()


async def test_a_target_is_met_though_the_checks_reject_many(bench):
    picky = crates(judge=lambda prompt: "No" if fraction(field("Source", prompt)) < 0.23 else "Yes")
    rows = await bench.run(picky, bench.write("depot.md", facts(200, per_section=10)), rows=100)
    assert len({row["span_id"] for row in rows}) == len(rows) == 100
    assert sum(rejection["stage"] == "supported" for rejection in bench.rejections) > 20


async def test_a_shortfall_is_stated_with_its_cause(bench):
    assert len(await bench.run(crates(), bench.write("depot.md", facts(4)), rows=50)) == 4
    assert re.search(r"4 of the 50 .*duplicate", " ".join(bench.summary.warnings))


async def test_rows_come_from_each_document_in_proportion_and_from_end_to_end(bench):
    bench.write("docs/small.md", facts(29, "Small", 1))
    rows = await bench.run(crates(), bench.write("docs/large.md", facts(200, "Large", 1)).parent, rows=46)
    assert Counter(row["source"] for row in rows) == {"large.md": 40, "small.md": 6}
    places = [0, *(int(row["question"].split()[-2]) for row in rows if row["source"] == "large.md"), 200]
    assert max(b - a for a, b in pairwise(places)) <= 10


async def test_questions_per_span_are_different_and_all_kept(bench):
    def question(prompt):
        earlier = len(re.findall(r"^- .*\?$", prompt, re.MULTILINE))
        return ["What does {} hold?", "What is in {}?", "Which bolts does {} hold?"][earlier].format(numbered(prompt))

    rows = await bench.run(crates(question=question), bench.write("depot.md", facts(2)), questions_per_span=3)
    assert list(Counter(row["span_id"] for row in rows).values()) == [3, 3]


async def test_a_model_that_repeats_one_pair_gives_one_row(bench):
    text = "# Depot\n\n" + "\n\n".join(f"The Depot roof is {how} made of copper." for how in ("still", "now", "mostly"))
    rows = await bench.run(
        able(lambda _: "What is the Depot roof made of?", lambda _: "Copper."), bench.write("a.md", text)
    )
    assert len(rows) == 1 and len(bench.rejections) == 2


async def test_a_model_that_ignores_the_format_stops_the_run_early(bench):
    with pytest.raises(SdgqError, match=r"(?s)question.*not in the format.*I love crates"):
        await bench.run(able(lambda _: "I love crates."), bench.write("depot.md", facts(300)))
    assert bench.reader.progress().cancelled > 70


async def test_one_bad_document_of_ten_is_named_and_the_rest_are_kept(bench):
    for name in ["Alpha", "Bravo", "Cedar", "Delta", "Eagle", "Fjord", "Grove", "Haven", "Inlet", "Jetty"]:
        folder = bench.write(f"docs/{name}.md", facts(45 if name == "Alpha" else 1, name, 45)).parent
    rows = await bench.run(able(lambda p: "No." if "Alpha" in p else f"What does {numbered(p)} hold?"), folder)
    assert len(rows) == 9 and any("Alpha.md" in warning for warning in bench.summary.warnings)


async def test_a_cut_off_or_looping_reply_is_never_a_row(bench):
    def answer(prompt):
        reason = {"0": "length", "1": "loop", "2": "stop"}[numbered(prompt)[-1]]
        return Reply(text=field("Passage", prompt), finish_reason=reason)

    assert len(await bench.run(crates(answer=answer), bench.write("depot.md", facts(3)))) == 1
    assert {r["reason"] for r in bench.rejections} == {"the reply was cut off by its limit", "a repetition loop"}


async def test_thinking_labels_and_dressed_verdicts_are_read_as_meant(bench):
    inner = crates(judge=lambda _: "**YES.**", question=lambda p: f'Question: "What does {numbered(p)} hold?"')
    [row] = await bench.run(
        lambda prompt: f"<think>Why not?</think>\n{inner(prompt)}", bench.write("depot.md", facts(1))
    )
    assert row["question"] == "What does Depot crate number 0 hold?"


async def test_a_model_that_fails_its_trial_is_reported_and_only_quotes(bench):
    def weak(prompt):
        return (
            "Yes"
            if prompt.endswith("?")
            else "Who opened the Elm Mill?"
            if "opened" in prompt
            else "Who sold the Elm Mill?"
        )

    text = "# Elm Mill\n\nNora Quist opened the Elm Mill in 1902. Ivar Holm painted the Elm Mill red."
    [row] = await bench.run(weak, bench.write("mill.md", text))
    assert row["answer"] == "Nora Quist opened the Elm Mill in 1902."
    assert "cannot tell right from wrong" in (bench.folder / "out/manifest.json").read_text()


@pytest.mark.parametrize("other", ["Who opened the Elm Mill?", "Who sold the Elm Mill?"])
async def test_a_weak_model_gets_late_tries_only_for_a_chunk_with_no_row(bench, other):
    tries = []

    def weak(prompt):
        if "painted" in prompt:
            tries.append(prompt)
            return "Who painted the Elm Mill red?" if len(tries) == 4 else "Who sold the Elm Mill?"
        return "Yes" if prompt.endswith("?") else other

    text = "# Elm Mill\n\nNora Quist opened the Elm Mill in 1902. Ivar Holm painted the Elm Mill red."
    [row] = await bench.run(weak, bench.write("mill.md", text))
    assert row["question"] == (other if "opened" in other else "Who painted the Elm Mill red?")


async def test_a_question_under_a_recurring_heading_must_name_its_agency(bench):
    agencies = ("Roads", "Parks", "Water", "Police")
    text = "# Budget\n\n" + "".join(
        f"## Office of {a}\n\n## Staff\n\nThe Budget funds {n + 5} posts.\n\n" for n, a in enumerate(agencies)
    )

    def question(prompt):
        return "How many posts does the Budget fund" + (" for Parks?" if "Parks" in prompt else "?")

    [row] = await bench.run(able(question), bench.write("budget.md", text))
    assert row["answer"] == "The Budget funds 6 posts."


async def test_steps_in_directive_blocks_make_one_answer(bench):
    steps = "".join(f":::{{step}}\n{n}. Turn valve {n}.\n\n   ```\n   turn {n}\n   ```\n:::\n\n" for n in range(1, 8))
    document = bench.write("pump.md", f"# Lumo\n\nTo drain the Lumo:\n\n{steps}")
    [row] = await bench.run(able(lambda _: "How do you drain the Lumo?"), document)
    assert re.findall(r"turn (\d)", row["answer"]) == list("1234567")


@pytest.mark.parametrize(
    ("language", "text", "question"),
    [
        ("German", "Der Ofen Orsa fasst 80 Ziegel in der Stunde.", "Wie viele Ziegel fasst der Ofen Orsa?"),
        ("Italian", "Il forno Orsa contiene 80 mattoni di argilla.", "Quanti mattoni contiene il forno Orsa?"),
        ("Japanese", "オルサ窯は80枚の瓦を焼く。", "オルサ窯は何枚の瓦を焼きますか？"),
    ],
)
async def test_rows_are_asked_for_in_the_sources_language(bench, language, text, question):
    script = able(lambda prompt: question if f"Write in {language}." in prompt else "What?")
    assert [row["question"] for row in await bench.run(script, bench.write("a.md", f"# Orsa\n\n{text}"))] == [question]


async def test_an_edit_pays_only_for_what_changed(bench):
    await bench.run(crates(), bench.write("depot.md", facts(300)))
    first = bench.reader.run
    rows = await bench.run(crates(), bench.write("depot.md", facts(300).replace("holds 650 copper", "holds 650 iron")))
    assert bench.reader.run != first and len(rows) == 300
    assert bench.teacher.asked and all("650 iron" in request.prompt[-1].content for request in bench.teacher.asked)


async def test_edited_seeds_are_not_answered_from_the_cache(bench):
    bench.write("depot.md", facts(1))
    for seed in ("Who owns the yard?", "Where is the gate?"):
        file = f"document: {{patterns: [depot.md]}}\nseed_examples:\n  - {{question: '{seed}', answer: Here.}}\n"
        await bench.run(crates(), bench.write("qna.yaml", file))
        assert any(seed in request.prompt[-1].content for request in bench.teacher.asked)


async def test_a_documents_braces_stay_text(bench):
    [row] = await bench.run(crates(), bench.write("a.md", facts(1).replace("copper", "{{ 7*7 }} brass")))
    assert "{{ 7*7 }}" in row["answer"]


@pytest.mark.parametrize("grounded", [False, True])
async def test_a_skill_gives_the_number_asked_for_and_no_seed(bench, grounded):
    calls = count()

    def script(prompt):
        seed = next(calls)
        if prompt.endswith("complete?"):
            return able()(prompt)
        if prompt.startswith("Write a"):
            return (
                ("Some words" if grounded else "What is the opposite of hot?")
                if seed % 3 == 0
                else f"Turn {seed} round."
            )
        return "Give the opposite." if prompt.endswith("request.") else f"Not {digest(prompt)}."

    bench.submit(
        bench.write("qna.yaml", SKILL.replace("CONTEXT", ", context: Some words" if grounded else "")), rows=40
    )
    await bench.worker(ScriptedTeacher(script)).run()
    rows = bench.collect()
    assert len(rows) == 40 and all("Turn" in row["messages"][0]["content"] for row in rows)
    assert "a copy of a seed" in {rejection["reason"] for rejection in bench.rejections}


async def test_mcq_adds_three_wrong_answers(bench):
    inner = crates()
    await bench.run(
        lambda p: '["Nails", "Rope", "Tar"]' if "Right answer" in p else inner(p),
        bench.write("a.md", facts(1)),
        mcq=True,
    )
    [outcome] = bench.reader.outcomes()
    assert outcome.results[0].rows[0].distractors == ("Nails", "Rope", "Tar")
