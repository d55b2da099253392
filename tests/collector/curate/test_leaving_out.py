"""What `--exclude` and `--decontaminate` leave out stays out of every file."""

import json

import pytest

from sdgq.config.options import FORMATS
from sdgq.hashing import digest
from sdgq.records import ChunkInput, JobResult, Leaf, Pair, Rejection, Row, Seed, SeedInput, Span
from sdgq.run_state import Outcome
from tests.collector.runs import LEAVES, data, gather, of_rows, read, stored, taxonomy
from tests.collector.texts import files_with

SECRET = "The vault opens with the word marzipan."
SENTENCES = ["The gate is green.", SECRET, "The yard has nine cats."]
OTHERS = [[f"Shed {name} stores {thing}."] for name, thing in zip("ABCD", ("oars", "nets", "tar", "rope"), strict=True)]


def section(sentences, type="chat", rows=(), rejections=()):
    text = " ".join(sentences)
    places = [(text.index(one), text.index(one) + len(one)) for one in sentences]
    spans = [Span(*at, "prose", one, text[: at[0]]) for one, at in zip(sentences, places, strict=True)]
    own = [
        Row(type=type, question=f"What of {' '.join(one.split()[:2])}?", answer=one, span_id=digest(one), evidence=at)
        for one, at in zip(sentences, places, strict=True)
    ]
    unit = ChunkInput(leaf=LEAVES[0].name, source="a.md", text=text, spans=spans, language="English")
    return Outcome(unit, (JobResult(rows=[*own, *rows], rejections=rejections),))


def depot(type="chat", **spec):
    seeds = (Seed(context=SECRET, pairs=(Pair(question="Which word?", answer="That one."),)),)
    outcomes = [section(SENTENCES, type), *(section(one, type) for one in OTHERS)]
    return stored(outcomes, [LEAVES[0].model_copy(update={"seeds": seeds})], **spec)


@pytest.fixture
def ids(file):
    return file("ids.txt", digest(SECRET))


@pytest.mark.parametrize(("type", "format"), [*(("chat", name) for name in FORMATS), ("retrieval", "messages")])
def test_an_excluded_span_is_in_no_file(out, ids, tmp_path, type, format):
    gather([depot(type)], out, format=format)
    assert files_with("marzipan", out)
    summary = gather([out], out, format=format, exclude=ids)
    assert sum(summary.rows.values()) == 6 and not files_with("marzipan", out)
    assert not any("matches no" in warning for warning in summary.warnings)
    gather([out, depot(type, run="r2")], tmp_path / "again")
    assert not files_with("marzipan", tmp_path / "again")


def test_its_neighbours_keep_their_evidence_their_ids_and_their_side(out, ids):
    def rows():
        return [row | {"side": side} for side in ("train", "test") for row in read(out, side)]

    gather([depot()], out, test_size=0.5)
    before = [(row["id"], row["side"], row["evidence"]) for row in rows() if row["answer"] != SECRET]
    gather([depot()], out, test_size=0.5, exclude=ids)
    assert [(row["id"], row["side"], row["evidence"]) for row in rows()] == before
    assert all(row["context"][row["evidence_start"] : row["evidence_end"]] == row["answer"] for row in rows())
    assert "The gate is green. The yard has nine cats." in {row["context"] for row in rows()}


def test_nor_does_it_stay_in_a_follow_up_a_rejection_or_a_copy_elsewhere(out, ids):
    later = Row(question="Hello?", answer="Hi.", follow_ups=[Pair(question="And?", answer=SECRET.upper())])
    unread = Rejection(stage="write", reason="unreadable", candidate=Row(), detail="It opens with marzipan")
    run = stored([section(SENTENCES, rows=[later], rejections=[unread]), section(["Mind the step.", SECRET])])
    assert gather([run], out, exclude=ids).rows == {"train": 3}
    assert not files_with("marzipan", out) + files_with("MARZIPAN", out)


def test_a_longer_number_is_another_text(out, file):
    run = stored([section(["Tar costs 5"]), section(["Rope is cheap.", "Tar costs 50"])])
    gather([run], out, exclude=file("ids.txt", digest("Tar costs 5")))
    assert {row["context"] for row in read(out)} == {"Rope is cheap. Tar costs 50"}


def test_a_skills_excluded_seed_is_in_no_file(out, file):
    seeds = [Seed(pairs=(Pair(question=f"A rhyme on {word}?", answer="None."),)) for word in ("marzipan", "tar")]
    spans = [digest(seed.model_dump_json()) for seed in seeds]
    rows = [Row(question=f"Verse {n}?", answer="La.", span_id=span) for n, span in enumerate(spans)]
    outcomes = [Outcome(SeedInput(leaf="verse", seed=n), (JobResult(rows=[row]),)) for n, row in enumerate(rows)]
    run = stored(outcomes, [Leaf(name="verse", kind="freeform_skill", seeds=seeds)])
    assert gather([run], out, format="instructlab", exclude=file("ids.txt", spans[0])).rows == {"train": 1}
    assert files_with("rhyme on tar", out) and not files_with("marzipan", out)


LONG = "the small bird hides many thousands of seeds each autumn and recalls them all"


@pytest.mark.parametrize(
    ("question", "answer"), [("Who wrote Emma?", "Austen."), (f"Is it so that {LONG}?", "Yes."), ("And then?", LONG)]
)
def test_decontamination_checks_every_turn(out, file, question, answer):
    rows = [
        Row(question="Any novels?", answer="Some.", follow_ups=[Pair(question=question, answer=answer)]),
        Row(question="Any poems?", answer="No.", follow_ups=[Pair(question="Who wrote none?", answer="I.")]),
    ]
    gather([of_rows(*rows)], out, decontaminate=file("exam.txt", f"Who wrote Emma?\n{LONG}"))
    assert [row["question"] for row in read(out)] == ["Any poems?"]


def test_and_every_turn_of_an_outside_conversation(out, file):
    def chat(*texts):
        return {"messages": [{"role": ("user", "assistant")[n % 2], "content": one} for n, one in enumerate(texts)]}

    file("a.jsonl", "\n".join(json.dumps(chat("Hi", "Ho", one, "So.")) for one in ("Who wrote Emma?", "Who did not?")))
    recipe, exam = file("mix.yaml", "datasets: [{path: a.jsonl}]"), file("exam.txt", "Who wrote Emma?")
    assert gather([], out, recipe=recipe, decontaminate=exam).rows == {"train": 1}


@pytest.mark.parametrize(("type", "format"), [("chat", "raft"), ("chat", "instructlab"), ("retrieval", "messages")])
def test_a_student_never_reads_the_evaluation_set_in_a_chunk(out, file, tmp_path, type, format):
    gather([depot(type)], out, decontaminate=file("exam.txt", SECRET))
    gather([out], remix := tmp_path / "remix", format=format)
    read_by_student = [name for name in files_with("marzipan", remix) if name.endswith((".jsonl", ".parquet"))]
    assert set(read_by_student) <= {"rejected.jsonl", "test_sdgq.jsonl"}


def test_a_remix_of_a_folder_with_an_excluded_span_has_the_same_rows(out, ids, tmp_path):
    gather([depot(), taxonomy(2, run="r2")], out, exclude=ids)
    gather([out], tmp_path / "remix")
    assert data(tmp_path / "remix") == data(out)
