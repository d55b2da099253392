import re
from collections import Counter

import pytest

from sdgq.hashing import seed_from
from sdgq.pipeline.tasks.lines import declines
from sdgq.planning.shares import quotas_by_document
from sdgq.records import (
    ChunkInput,
)
from sdgq.teachers.protocol import Reply
from sdgq.text.language import language
from tests.collector.runs import read
from tests.support.teachers import SMALL, ScriptedTeacher, able, facts, field, sentence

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


async def test_a_question_that_its_shape_cut_off_is_rejected(bench):
    rows = await run(bench, teacher(("The rent of a ship varies with its size and " * 5)[:200] + "?"))
    assert {row["case"] for row in rows} == {"answer"}
    assert "cut off at its longest" in {one["reason"] for one in bench.rejections}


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
        is_follow_up = "They ask a short question." in prompt
        return able(lambda _: "How many bolts are in a crate?")(prompt) if is_follow_up else inner(prompt)

    assert {len(row["messages"]) for row in await run(bench, script, rows=24)} == {2}
    assert "the follow-up asks the first question again" in {one["reason"] for one in bench.rejections}


class Sampling(ScriptedTeacher):
    """Like a real one, it writes the same refusal only for the same prompt and seed."""

    async def complete(self, request, on_text=None):
        prompt = request.prompt[-1].content
        if "\nAsk about: " in prompt:
            return Reply(text=f"Could I rent ship {seed_from(prompt, request.sampling.seed)} from you?")
        return await super().complete(request)


async def rows_of_pages(bench, pages, **options):
    for title, text in pages.items():
        folder = bench.write(f"pages/{title}.md", text).parent
    about_its_page = able(lambda prompt: f"How many bolts are in {' '.join(sentence(prompt).split()[:4])}?")
    bench.submit(folder, pipeline="assistant", brief=str(bench.write("brief.md", BRIEF)), **options)
    await bench.worker(Sampling(lambda one: (about_its_page if "Text: " in one else teacher())(one))).run()
    bench.collect(test_size=0.3)
    return [row | {"side": side} for side in ("train", "test") for row in read(bench.folder / "out", side)]


async def test_a_sentence_more_on_one_page_changes_no_row_of_another_and_few_of_its_own(bench):
    pages = {title: facts(18, title) for title in ("Annex", "Barn", "Cellar")}
    before = await rows_of_pages(bench, pages)
    pages["Annex"] = pages["Annex"].replace("## Part 0", "## Part 0\n\nAnnex crate number 90 holds 7 copper bolts.")
    after = await rows_of_pages(bench, pages)
    assert (len(before), len(after)) == (54, 55)
    for source in ("Barn.md", "Cellar.md"):
        old, new = ([row for row in rows if row["source"] == source] for rows in (before, after))
        assert old == new and Counter(row["case"] for row in old)["refusal"] in (4, 5)
    changed = [row for row in before if row not in after and "Part 0" not in row["section"]]
    assert len(changed) <= 2


def test_many_short_pages_have_the_share_of_refusals_between_them():
    units = [ChunkInput(leaf="docs", source=f"{n}.md", parts=3) for n in range(400)]
    counts = Counter()
    for quota in quotas_by_document({"answer": 0.9, "refusal": 0.1}, units, 0):
        counts[quota.case] += quota.rows
    # Each page draws for itself, so the count has a standard deviation of 9.
    assert counts.total() == 1200 and counts["refusal"] == pytest.approx(120, abs=27)
