"""Which chunks a retrieval row is given as negatives."""

from itertools import product

import pytest

from sdgq.collector.curate import negatives
from sdgq.hashing import digest
from sdgq.records import ChunkInput, JobResult, Row
from sdgq.run_state import Outcome
from tests.collector.runs import LEAVES, gather, read, stored

NAMES = ["".join(parts) for parts in product(["Al", "Bre", "Cor", "Dun", "Fal"], "vmrtk", ["ek", "ia", "on", "um"])]
STATEMENT = "The {name} pump delivers a steady flow of {number} litres of cold water a minute to the boiler house."
UNNAMED = STATEMENT.replace("{name} ", "")


def section(name, number, statement=STATEMENT):
    text = statement.format(name=name, number=number)
    row = Row(
        type="retrieval",
        question=f"How much water does the {name} pump deliver?",
        answer=text,
        span_id=digest(text),
        evidence=(0, len(text)),
        columns={"short_answer": f"{number} litres"},
    )
    return Outcome(
        ChunkInput(leaf=LEAVES[0].name, source="a.md", headings=["Pumps", name], text=text), (JobResult(rows=[row]),)
    )


def pumps(count, statement=STATEMENT):
    return [section(name, 100 + n, statement) for n, name in enumerate(NAMES[:count])]


def negatives_of(row):
    return {row[f"negative_{n}"] for n in (1, 2, 3)}


@pytest.mark.parametrize("statement", [STATEMENT, UNNAMED])
def test_sections_that_differ_in_a_name_and_a_number_are_each_others_negatives(out, statement):
    gather([stored(pumps(20, statement))], out)
    assert [len(negatives_of(row) - {row["passage"]}) for row in read(out)] == [3] * 20


def test_so_are_those_that_share_their_number(out):
    assert gather([stored([section(name, 100) for name in NAMES[:20]])], out).rows == {"train": 20}


@pytest.mark.parametrize("text", [f"In short. {STATEMENT}", "{name}: {number} litres a minute, as pumps go."])
def test_a_chunk_that_says_the_same_of_the_same_pump_is_none(out, text):
    again = text.format(name=NAMES[0], number=100)
    gather([stored([*pumps(6), Outcome(ChunkInput(leaf=LEAVES[0].name, source="a.md", text=again))])], out)
    assert again not in negatives_of(read(out)[0])


def test_the_text_that_is_read_for_a_query_does_not_grow_with_the_corpus(tmp_path, monkeypatch):
    stemmed, content = [], negatives.content
    monkeypatch.setattr(negatives, "content", lambda text, language: stemmed.append(text) or content(text, language))
    counts = []
    for size in (25, 100):
        stemmed.clear()
        gather([stored(pumps(size))], tmp_path / str(size))
        counts.append(len(stemmed) / size)
    assert counts[1] < 1.2 * counts[0]
