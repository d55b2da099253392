"""What a user is told to do works when it is done."""

import re
from itertools import cycle

import pytest

from sdgq.api.run import run
from sdgq.config.options import RunOptions
from sdgq.errors import InputError
from sdgq.records import ChunkInput, JobResult, Quota, Rejection, Row
from sdgq.run_state import Outcome
from tests.collector.runs import LEAVES, gather, of_rows, stored
from tests.support.teachers import able, facts, sentence

LEAF = LEAVES[0].name


def test_a_format_that_preference_rows_cannot_have_is_refused_before_the_run(out, bench):
    document = bench.write("depot.md", facts(3))
    with pytest.raises(InputError, match=r"--format does not apply\. Leave it out\.$"):
        run(RunOptions([document], pipeline="preference", model=str(out / "none.gguf"), output=out, format="sharegpt"))


def test_and_at_collect_with_no_word_of_a_recipe(out):
    row = Row(type="preference", question="Who?", answer="Ida.", columns={"rejected": "Leo."})
    with pytest.raises(InputError, match=r"Leave it out\.$"):
        gather([of_rows(row)], out, format="sharegpt")


def test_a_split_by_question_does_not_ask_for_wordings_that_were_asked_for(out):
    run = of_rows(Row(question="Who?", answer="Ida.", span_id="a", fact=1, evidence=(0, 4)), questions_per_span=2)
    [warning] = gather([run], out, test_size=0.3, split_by="question").warnings
    assert "Use --split-by chunk" in warning and "--questions-per-span" not in warning


def share(case, questions, faults=0):
    rows = [Row(question=question, answer="So.") for question in questions]
    rejections = [Rejection(stage="check", reason="a tool may fit", candidate=Row(question="Eh?"))] * faults
    return Outcome(ChunkInput(leaf=LEAF, case=case), (JobResult(rows=rows, rejections=rejections),))


@pytest.mark.parametrize(
    "outcomes",
    [[share("call", ["Rain?"] * 30), share("none", [], 3)], [share("call", ["Rain?"]), share("none", ["Hi?"] * 6, 4)]],
)
def test_the_model_is_not_blamed_for_what_a_rule_rejected(out, outcomes):
    quotas = [Quota(leaves=(LEAF,), rows=1, case="call"), Quota(leaves=(LEAF,), rows=2, case="none")]
    [warning] = gather([stored(outcomes, quotas=quotas)], out).warnings
    assert "run dry" not in warning and re.search(r"Top rejections: .*a tool may fit", warning)


def test_nor_for_the_rows_that_another_run_has_too(out):
    quotas = [Quota(leaves=(LEAF,), rows=1)]
    [warning] = gather([stored([share("", ["Rain?"])], run=name, quotas=quotas) for name in "ab"], out).warnings
    assert "Only 0 of the 1" in warning and "run dry" not in warning


async def test_an_assistant_with_two_wordings_still_asks_about_every_span_and_can_be_split_by_question(bench):
    marks = cycle(["now", "today", "still", "really", "there"])
    script = able(lambda prompt: f"What does {' '.join(sentence(prompt).split()[:4])} {next(marks)} hold?")
    document, brief = bench.write("depot.md", facts(12)), str(bench.write("brief.md", "Storemen ask.\nrefusals: 0%"))
    await bench.run(script, document, pipeline="assistant", brief=brief, questions_per_span=2)
    rows = bench.collect(test_size=0.3, split_by="question")
    assert len({row["span_id"] for row in rows}) == 12 and bench.summary.rows["test"]
