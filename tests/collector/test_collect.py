import json

import pytest

from sdgq.errors import InputError, SdgqError
from sdgq.records import ChunkInput, JobResult, Quota, Rejection, Row
from sdgq.run_state import Missing, Outcome
from tests.collector.runs import LEAVES, chunk, data, gather, lines, of_rows, read, stored, taxonomy

BIRDS = LEAVES[0]


def test_the_output_opens_with_its_evidence_and_accounts_for_every_candidate(out, load):
    summary = gather([taxonomy()], out)
    rows = load(out)["train"].to_list()
    assert summary.rows == {"train": 400} == {"train": len(rows)}
    assert summary.rejected == 100 == len(lines(out / "rejected.jsonl"))
    assert not summary.warnings
    for row in rows:
        asked = row["messages"][0]["content"]
        assert (row["context"] + "\n\n" in asked) == (row["kind"] == "grounded_skill")
        if row["kind"] == "knowledge":
            assert row["context"][row["evidence_start"] : row["evidence_end"]] == row["evidence"] != ""
    assert json.loads((out / "manifest.json").read_text())["tokens"]["generated"] == 70


def test_copies_across_runs_name_the_row_that_they_repeat(out):
    first = of_rows(Row(question="Where?", answer="Here.", scores={"s": 0.5}))
    second = of_rows(Row(question="where", answer="There.", scores={"s": 0.9}), run="r2", version="b")
    summary = gather([first, second], out)
    (kept,), (dropped,) = read(out), lines(out / "rejected.jsonl")
    assert (kept["answer"], dropped["answer"], dropped["repeats"]["id"]) == ("There.", "Here.", kept["id"])
    assert "2 versions of a.md" in summary.warnings[0]


def test_a_quota_keeps_the_lowest_ranks_and_explains_a_shortfall(out):
    quotas = [Quota(leaves=[BIRDS.name], rows=25), Quota(leaves=["knowledge/stars"], rows=101)]
    summary = gather([taxonomy(leaves=LEAVES[:2], quotas=quotas)], out)
    birds = [row for row in read(out) if row["leaf"] == BIRDS.name]
    assert [row["evidence_start"] for row in birds] == [0] * 25
    assert summary.rejected == 50 + 75
    assert "100 of the 101" in summary.warnings[0] and "check: wrong number (25)" in summary.warnings[0]


def test_no_rows_says_why_and_writes_nothing(out):
    rejection = Rejection(stage="ask", reason="unreadable", candidate=Row(), detail="blah blah")
    with pytest.raises(SdgqError, match=r"1 at ask: unreadable.*blah blah"):
        gather([stored([Outcome(ChunkInput(leaf=BIRDS.name), (JobResult(rejections=[rejection]),))])], out)
    assert not list(out.parent.glob("*out*"))


def test_an_unfinished_run_needs_partial_and_the_card_says_so(out):
    run = taxonomy(2, progress={"queued": 3})
    with pytest.raises(SdgqError, match="3 of 11 jobs queued"):
        gather([run], out)
    gather([run], out, partial=True)
    assert "partial export" in (out / "README.md").read_text()


def test_failed_jobs_and_barren_sources_are_named(out):
    failed = Outcome(
        ChunkInput(leaf=BIRDS.name, source="lost.md", text="x"), missing=(Missing("failed", "out of memory"),)
    )
    summary = gather([stored([chunk(BIRDS, 0), failed], LEAVES[:2], progress={"failed": 1})], out)
    assert summary.failed_jobs == 1
    assert lines(out / "rejected.jsonl")[-1]["detail"] == "out of memory"
    assert "lost.md" in str(summary.warnings) and "knowledge/stars gave no rows" in str(summary.warnings)


def test_exclusions_hold_across_regeneration_and_remixing(out, file, tmp_path):
    gather([taxonomy(2, leaves=[BIRDS])], out)
    first, second, *_ = read(out)
    ids = file("ids.txt", f"{first['span_id']}  # wrong\n{second['id'].upper()}, {'0' * 16}\n")
    summary = gather([taxonomy(2, variants=2, leaves=[BIRDS])], out, exclude=ids)
    assert summary.rows == {"train": 16 - 3}
    assert summary.warnings == [f"{ids}:2: {'0' * 16} matches no row or span."]
    gather([out], tmp_path / "again")
    assert data(tmp_path / "again") == data(out)
    with pytest.raises(InputError, match=r"bad.txt:2: `oops`"):
        gather([out], out, exclude=file("bad.txt", "\noops"))


def test_decontamination_drops_overlaps_but_not_common_answers(out, file):
    long = "the small bird hides many thousands of seeds each autumn and recalls them all for weeks"
    rows = [
        Row(question="Who wrote Emma?", answer="Austen"),
        Row(question="What of its memory?", answer=f"It is said that {long}."),
        Row(question="Capital of France?", answer="Paris"),
    ]
    exam = [{"q": "who wrote EMMA", "choices": ["Paris"]}, {"q": f"True or false: {long}?"}]
    gather([of_rows(*rows)], out, decontaminate=file("exam.jsonl", "\n".join(map(json.dumps, exam))))
    assert [row["answer"] for row in read(out)] == ["Paris"]


@pytest.mark.parametrize(("by", "column"), [("chunk", "context"), ("document", "source")])
def test_a_split_keeps_groups_whole_and_stays_as_the_data_grows(out, by, column):
    gather([taxonomy(25, leaves=LEAVES[:2])], out, test_size=0.3, split_by=by)
    held_out = {row[column] for row in read(out, "test")}
    gather([taxonomy(50, leaves=LEAVES[:2], seed=7)], out, test_size=0.3, split_by=by)
    test, train = ({row[column] for row in read(out, split)} for split in ("test", "train"))
    assert held_out < test and not test & train


def test_a_split_by_question_tests_only_trained_facts(out):
    summary = gather([taxonomy(variants=2, leaves=LEAVES[:2])], out, test_size=0.25, split_by="question")
    assert 75 < summary.rows["test"] < 125
    assert {row["span_id"] for row in read(out, "test")} <= {row["span_id"] for row in read(out)}
    assert "--test-size 0.25 --split-by question" in gather([out], out, test_size=0).warnings[0]
    assert "--questions-per-span" in gather([taxonomy(2)], out, test_size=0.2, split_by="question").warnings[0]
    assert not gather([out], out).warnings  # It has no test rows to lose.


@pytest.mark.parametrize("by", ["chunk", "document", "question"])
def test_a_remix_inherits_the_test_split(out, tmp_path, file, by):
    gather([taxonomy(variants=2, leaves=LEAVES[:2])], out, test_size=0.3, split_by=by)
    before, train = data(out), read(out)
    for runs, output, options in (
        ([out], out, {}),
        ([out], tmp_path / "same", {"test_size": 0.3}),
        ([], tmp_path / "mixed", {"recipe": file("mix.yaml", "datasets: [{path: out}]")}),
    ):
        assert not gather(runs, output, **options).warnings
        assert data(output) == before
    summary = gather([out], tmp_path / "rows.jsonl")
    assert [row["id"] for row in lines(summary.output)] == [row["id"] for row in train]
    assert summary.rows == {"train": len(train)} and "test split" in summary.warnings[0]


def test_a_mix_of_outputs_trains_on_the_test_rows_of_neither(out, tmp_path):
    birds, stars = (tmp_path / name for name in ("birds", "stars"))
    gather([taxonomy(leaves=LEAVES[:1])], birds, test_size=0.2)
    gather([taxonomy(leaves=LEAVES[1:2], run="r2")], stars, test_size=0.4)
    gather([birds, stars], out)
    assert {row["id"] for one in (birds, stars) for row in read(one, "test")} <= {
        row["id"] for row in read(out, "test")
    }
    gather([stars], stars, split_by="document")
    with pytest.raises(InputError, match="split in different ways"):
        gather([birds, stars], out)


def test_a_remix_keeps_its_system_prompt_unless_told_otherwise(out, tmp_path, caplog):
    def opening(*runs, **options):
        gather(runs, tmp_path / "remix", **options)
        return read(tmp_path / "remix")[0]["messages"][0]

    gather([taxonomy(1)], out, system_prompt="Be brief.")
    gather([taxonomy(1, run="r2")], tmp_path / "plain")
    assert opening(out) == {"role": "system", "content": "Be brief."}
    assert opening(out, system_prompt="")["role"] == "user"
    assert opening(out, tmp_path / "plain")["role"] == "user" and "different system prompts" in caplog.text


def test_an_evaluation_set_of_one_column_loses_no_question_to_its_separators(out, file):
    asked = ["What is red; is it a colour?", "What is blue; is it a mood?", "What is tin; is it a metal?"]
    rows = [Row(question=question, answer="Yes.") for question in (*asked, "Who?")]
    gather([of_rows(*rows)], out, decontaminate=file("exam.csv", "\n".join(["question", *asked])))
    assert [row["question"] for row in read(out)] == ["Who?"]
