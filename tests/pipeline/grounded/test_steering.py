"""A brief, on every pipeline that reads documents, and the checks in a pipeline of the user's own."""

import contextlib
import re
from collections import Counter

import pytest

from sdgq.errors import InputError, SdgqError
from tests.support.teachers import SMALL, able, facts, field, sentence

MANUAL = "# Lumo\n\n" + "\n\n".join(
    [
        *(f"The Lumo shelf {n} weighs {n + 40} grams." for n in range(4)),
        *(f"Press key {n} to open the Lumo drawer {n + 10}." for n in range(4)),
        *(f"The Lumo lamp {n} stays dim because bright light fades ink." for n in range(2)),
    ]
)
OWN = """version: "2.0"
blocks:
  - name: mine
    type: LLMBlock
    config:
      prompt: {generation: "Pairs on {{ document }}"}
      output_cols: [question, response]
      parser_kwargs: {parser_name: custom, parsing_pattern: "Q: (.*?) A: ([^\\\\n]*)"}
  - {name: check, type: CheckBlock}
"""


def brief(bench, text):
    return str(bench.write("brief.md", text))


@pytest.mark.parametrize("pipeline", ["grounded", "assistant", "preference", "retrieval", "simple", "full"])
async def test_every_pipeline_that_reads_documents_tells_its_teacher(bench, pipeline):
    given = brief(bench, "Storemen ask.\nlength: long\nlanguage: French\nrefusals: 0%")
    with contextlib.suppress(SdgqError):  # The replies are not the point, and give no rows.
        await bench.run(str, bench.write("depot.md", facts(1)), pipeline=pipeline, brief=given)
    told = ["".join(turn.content for turn in request.prompt) for request in bench.teacher.asked]
    assert any("Storemen ask." in one and "a full paragraph" in one and "in French" in one for one in told)


async def test_types_of_question_follow_the_mix_where_the_text_can_answer_them(bench):
    given = brief(bench, "questions: fact 30%, how-to 30%, why 20%, troubleshooting 20%")
    await bench.run(able(), bench.write("lumo.md", MANUAL), brief=given)
    prompts = [one.prompt[-1].content for one in bench.teacher.asked if "Type of" in one.prompt[-1].content]
    asked = {sentence(prompt): field("Type of question", prompt).split(",")[0] for prompt in prompts}
    assert Counter(asked.values()) == {"what": 4, "how do I": 4, "why": 2}
    assert all(("because" in text) == (kind == "why") for text, kind in asked.items())


async def test_german_rows_come_from_english_pages_and_keep_their_evidence(bench):
    def question(prompt):
        number = re.search(r"\d+", sentence(prompt))[0]
        return "What is in the crate that is on the top?" if number == "2" else f"Was liegt in der Kiste {number}?"

    def answer(prompt):
        number, count = re.findall(r"\d+", sentence(prompt))
        return f"In der Kiste liegen {'999' if number == '1' else count} Bolzen aus Kupfer."

    options = {"brief": brief(bench, "language: German"), "identity": SMALL}
    [row] = await bench.run(able(question, answer), bench.write("depot.md", facts(3)), **options)
    assert (row["answer"][:23], row["evidence"][:20]) == ("In der Kiste liegen 500", "Depot crate number 0")
    assert {one["reason"] for one in bench.rejections} == {
        "a number that the source lacks",
        "not in the brief's language",
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"answers": "quote", "brief": "language: German"}, "is in English, so its quotes cannot be German"),
        ({"answers": "quote", "pipeline": "simple"}, "--answers needs documents and a pipeline with a QABlock"),
        ({"brief": "Be kind.", "pipeline": OWN}, r"Put \{\{ brief \}\} in one"),
    ],
)
def test_steering_that_nothing_would_heed_is_refused(bench, options, message):
    files = {name: str(bench.write(name, options[name])) for name in options if " " in options[name]}
    with pytest.raises(InputError, match=message):
        bench.submit(bench.write("depot.md", facts(2)), **options | files)


async def test_one_block_gives_a_users_pipeline_the_evidence_the_rules_and_the_judge(bench):
    written = (
        "Q: What is in Depot crate 1? A: It contains 501 bolts of copper.\n"
        "Q: What is in Depot crate 2? A: It contains 520 copper bolts.\n"
        "Q: What is in Depot crate 0? A: It contains 500 rusty copper bolts."
    )
    judge = able(judge=lambda prompt: "No" if "rusty" in prompt else "Yes")
    own, document = str(bench.write("own.yaml", OWN)), bench.write("depot.md", facts(3))
    [row] = await bench.run(lambda p: written if p.startswith("Pairs") else judge(p), document, pipeline=own)
    assert (row["evidence"], row["scores"]) == ("Depot crate number 1 holds 501 copper bolts.", {"supported": 1.0})
    assert sorted(one["reason"][:9] for one in bench.rejections) == ["a number ", "the judge"]
