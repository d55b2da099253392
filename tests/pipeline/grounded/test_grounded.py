"""The built-in pipeline, through a whole run, on scripted teachers."""

import re
from collections import Counter
from itertools import count, pairwise

import pytest

from sdgq.errors import SdgqError
from sdgq.hashing import digest, fraction
from sdgq.teachers.protocol import Reply
from tests.support.teachers import ENDPOINT, ScriptedTeacher, able, facts, sentence

SKILL = "task_description: Name opposites.\nseed_examples:\n" + "".join(
    f"  - {{question: 'What is the opposite of {word}?', answer: {other}CONTEXT}}\n"
    for word, other in (("hot", "Cold"), ("up", "Down"), ("wet", "Dry"))
)


def numbered(prompt):
    return re.search(r"(\w+ crate number \d+)", sentence(prompt))[1]


def crates(**scripts):
    return able(**{"question": lambda prompt: f"What does {numbered(prompt)} hold?"} | scripts)


async def test_every_span_gives_a_row_with_its_exact_evidence(bench):
    rows = await bench.run(crates(), bench.write("depot.md", facts(7)))
    assert [row["evidence"] for row in rows] == re.findall(r"Depot crate.*", facts(7))
    assert all(row["context"][row["evidence_start"] : row["evidence_end"]] == row["evidence"] for row in rows)
    assert bench.reader.progress().notes == ()


async def test_a_target_is_met_though_the_checks_reject_many(bench):
    def question(prompt):
        return "What does it hold?" if fraction(sentence(prompt)) < 0.23 else f"What does {numbered(prompt)} hold?"

    rows = await bench.run(able(question), bench.write("depot.md", facts(200, per_section=10)), rows=100)
    assert len({row["span_id"] for row in rows}) == len(rows) == 100
    assert sum(rejection["stage"] == "write" for rejection in bench.rejections) > 20


async def test_a_shortfall_is_stated_with_its_cause(bench):
    assert len(await bench.run(crates(), bench.write("depot.md", facts(4)), rows=50)) == 4
    assert re.search(r"4 of the 50 .*a repeat of an earlier question", " ".join(bench.summary.warnings))


async def test_rows_come_from_each_document_in_proportion_and_from_end_to_end(bench):
    bench.write("docs/small.md", facts(29, "Small", 1))
    rows = await bench.run(crates(), bench.write("docs/large.md", facts(200, "Large", 1)).parent, rows=46)
    assert Counter(row["source"] for row in rows) == {"large.md": 40, "small.md": 6}
    places = [0, *(int(row["question"].split()[-2]) for row in rows if row["source"] == "large.md"), 200]
    assert max(b - a for a, b in pairwise(places)) <= 10


async def test_a_model_that_repeats_one_pair_gives_one_row(bench):
    text = "# Depot\n\n" + "\n\n".join(f"The Depot roof is {how} made of copper." for how in ("still", "now", "mostly"))
    rows = await bench.run(able(lambda _: "What is the Depot roof made of?"), bench.write("a.md", text))
    assert len(rows) == 1 and {one["reason"] for one in bench.rejections} == {"a repeat of an earlier question"}


async def test_a_model_that_ignores_the_format_stops_the_run_early(bench):
    with pytest.raises(SdgqError, match=r"(?s)write.*not in the format.*I love crates"):
        await bench.run(able(lambda _: "I love crates."), bench.write("depot.md", facts(300)))
    assert bench.reader.progress().cancelled > 70


async def test_one_bad_document_of_ten_is_named_and_the_rest_are_kept(bench):
    for name in ["Alpha", "Bravo", "Cedar", "Delta", "Eagle", "Fjord", "Grove", "Haven", "Inlet", "Jetty"]:
        folder = bench.write(f"docs/{name}.md", facts(45 if name == "Alpha" else 1, name, 45)).parent
    rows = await bench.run(able(lambda p: "No." if "Alpha" in p else f"What does {numbered(p)} hold?"), folder)
    assert len(rows) == 9 and any("Alpha.md" in warning for warning in bench.summary.warnings)


@pytest.mark.parametrize(
    ("reason", "said"), [("length", "the reply was cut off by its limit"), ("loop", "a repetition loop")]
)
async def test_of_a_reply_that_is_cut_off_or_loops_only_the_whole_pairs_count(bench, reason, said):
    def script(prompt):
        return Reply(text=crates()(prompt)[:-9], finish_reason=reason)

    rows = await bench.run(script, bench.write("depot.md", facts(3)), identity=ENDPOINT)
    assert [row["answer"] for row in rows] == re.findall(r"Depot crate.*", facts(2))
    assert [(one["reason"], one["evidence"][:20]) for one in bench.rejections] == [(said, "Depot crate number 2")] * 2


async def test_thinking_labels_and_dressed_verdicts_are_read_as_meant(bench):
    dressed = (
        'Here you are.\n\n1. **Question:** "What does {} hold?"\n   **Answer:** It has 500 copper bolts in it.\n\n---'
    )
    inner = able(lambda p: dressed.format(numbered(p)), judge=lambda _: "**YES.**")
    [row] = await bench.run(lambda p: f"<think>Why not?</think>\n{inner(p)}", bench.write("depot.md", facts(1)))
    assert (row["question"], row["short_answer"]) == ("What does Depot crate number 0 hold?", "500 copper bolts")
    assert row["answer"] == "It has 500 copper bolts in it."


async def test_an_endpoint_that_skips_a_fact_is_asked_for_that_one_again(bench):
    def script(prompt):
        return crates()(prompt if "rejected" in prompt else re.sub(r"Text: .*number 1 .*\n", "", prompt))

    rows = await bench.run(script, bench.write("depot.md", facts(3)), identity=ENDPOINT)
    assert [row["answer"] for row in rows] == [row["evidence"] for row in rows] and len(rows) == 3
    assert [request.prompt[-1].content.count("Text: ") for request in bench.teacher.asked] == [3, 1]


async def test_a_question_under_a_recurring_heading_must_name_its_agency(bench):
    agencies = ("Roads", "Parks", "Water", "Police")
    text = "# Budget\n\n" + "".join(
        f"## Office of {a}\n\n## Staff\n\nThe Budget funds {n + 5} posts.\n\n" for n, a in enumerate(agencies)
    )

    def question(prompt):
        return "How many posts does the Budget fund" + (" for Parks?" if "6 posts" in prompt else "?")

    [row] = await bench.run(able(question), bench.write("budget.md", text))
    assert row["answer"] == "The Budget funds 6 posts."


async def test_steps_in_directive_blocks_make_one_answer(bench):
    steps = "".join(f":::{{step}}\n{n}. Turn valve {n}.\n\n   ```\n   turn {n}\n   ```\n:::\n\n" for n in range(1, 8))
    told = "\n".join(f"{n}. Run `turn {n}`." for n in range(1, 8))
    document = bench.write("pump.md", f"# Lumo\n\nTo drain the Lumo:\n\n{steps}")
    [row] = await bench.run(able(lambda _: "How do you drain the Lumo?", lambda _: told), document)
    assert re.findall(r"turn (\d)", row["answer"]) == list("1234567")


@pytest.mark.parametrize(
    ("language", "text", "question"),
    [
        ("German", "Der Ofen Orsa fasst 80 Ziegel in der Stunde.", "Wie viele Ziegel fasst der Ofen Orsa?"),
        ("Italian", "Il forno Orsa contiene 80 mattoni di argilla.", "Quanti mattoni contiene il forno Orsa?"),
        ("Japanese", "オルサ窯は80枚の瓦を焼く。", "オルサ窯は何枚の瓦を焼きますか？"),
        ("Russian", "Печь Орса вмещает 80 кирпичей из красной глины.", "Сколько кирпичей вмещает печь Орса?"),
    ],
)
async def test_rows_are_asked_for_in_the_sources_language(bench, language, text, question):
    script = able(lambda prompt: question if f"line in {language}." in prompt else "What?")
    assert [row["question"] for row in await bench.run(script, bench.write("a.md", f"# Orsa\n\n{text}"))] == [question]


async def test_an_edit_pays_only_for_what_changed(bench):
    await bench.run(crates(), bench.write("depot.md", facts(300)))
    first = bench.reader.run
    rows = await bench.run(crates(), bench.write("depot.md", facts(300).replace("holds 650 copper", "holds 650 iron")))
    assert bench.reader.run != first and len(rows) == 300
    assert bench.teacher.asked and all("650 iron" in request.prompt[-3].content for request in bench.teacher.asked)


async def test_edited_seeds_are_not_answered_from_the_cache(bench):
    bench.write("depot.md", facts(1))
    for seed in ("Who owns the yard?", "Where is the gate?"):
        file = f"document: {{patterns: [depot.md]}}\nseed_examples:\n  - {{question: '{seed}', answer: Here.}}\n"
        await bench.run(crates(), bench.write("qna.yaml", file))
        assert any(seed in request.prompt[0].content for request in bench.teacher.asked)


async def test_about_names_the_subject_in_place_of_the_title(bench):
    document = bench.write("a.md", facts(1))
    for about, subject in (("", "Depot"), ("the Velden yard", "the Velden yard > Depot")):
        await bench.run(crates(), document, about=about)
        assert any(f"# {subject} > " in request.prompt[-3].content for request in bench.teacher.asked)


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
