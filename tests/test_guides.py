"""Each guide's commands are run as they stand, and what they make is held against what the guide says."""

import csv
import json
import re
import shlex
from collections import Counter
from urllib.request import urlopen

import jsonschema
import pytest

from tests.support.examples import all_rounder
from tests.support.processes import EXAMPLES, ROOT, rejections_of, rows_of, until

GUIDES = ROOT / "docs/guides"


@pytest.fixture
def follow(sdgq, endpoint, request):
    """Runs the guide that the test is named for, and returns the rows that its first `run` writes."""
    (sdgq.folder / "examples").symlink_to(EXAMPLES)
    endpoint.script = all_rounder
    guide = (GUIDES / f"{request.node.name.removeprefix('test_').replace('_', '-')}.md").read_text()

    def follow():
        commands = re.findall(r"^sdgq (.*)", "".join(re.findall(r"```sh\n(.*?)```", guide, re.DOTALL)), re.MULTILINE)
        for words in (shlex.split(command, comments=True) for command in commands):
            if words[0] == "review":
                follow.said["review"] = review(sdgq, words)
                continue
            done = sdgq(*words, *["--endpoint-url", endpoint.url] * ("--model" in words))
            assert "Warning" not in done.stderr, done.stderr
            if words[0] == "run" and "run" not in follow.said:
                rows = checked_rows(guide, done.stdout, sdgq.folder / words[words.index("-o") + 1])
            follow.said[words[0]] = done.stdout
        return rows

    follow.said = {}
    return follow


def review(sdgq, words):
    server = sdgq.start(*words)
    with urlopen(until(lambda: re.match(r"(http://127.0.0.1:\d+/)\n", server.log.read_text()))[1] + "rows") as page:
        return json.load(page)["rows"]


def checked_rows(guide, printed, output):
    """The guide's line of output and its table of rows are true, but for the counts that depend on the teacher."""
    rows = rows_of(output) if output.is_dir() else lines_of(output)
    counts = [int(count) for count in re.findall(r"(\d+) (?:train|test) row", printed)]
    assert sum(counts) == len(rows) > 0
    assert output.is_file() or f"has {len(rejections_of(output))} rejection" in printed
    for shown in re.findall(r"^Wrote .*", guide, re.MULTILINE):
        assert wording(shown) == wording(printed)
    for header in re.findall(r"^((?:\| `\w+` ){2,}\|)\n\|-", guide, re.MULTILINE):
        assert all(row[column] for row in rows for column in re.findall(r"`(\w+)(?<!_confidence)`", header))
    return rows


def wording(line):
    return re.sub(r"\d+|(?<=row)s|(?<=rejection)s", "", line).strip()


def lines_of(path):
    lines = path.read_text().splitlines()
    return list(csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))


def assert_grounded(rows, document):
    """The scripted teacher answers with the fact's own sentence."""
    text = " ".join((EXAMPLES / document).read_text().split())
    for row in rows:
        assert row["context"][row["evidence_start"] : row["evidence_end"]] == row["evidence"]
        assert row["answer"] in row["context"] and row["evidence"] in text
        assert [turn["content"] for turn in row["messages"]] == [row["question"], row["answer"]]
    assert len({row["question"] for row in rows}) == len(rows)


def test_every_guide_has_its_test():
    assert all(f"test_{page.stem.replace('-', '_')}" in globals() for page in GUIDES.iterdir())


def test_facts(follow, sdgq):
    rows = follow()
    assert len(rows) == 30 and len({row["section"] for row in rows}) == 4
    assert_grounded(rows, "lighthouse.md")
    assert "The Skerrow lens has 24 panels." in follow.said["inspect"]
    assert "What does" in follow.said["preview"]
    train, valid = (lines_of(sdgq.folder / "for-mlx" / name) for name in ("train.jsonl", "valid.jsonl"))
    assert len(valid) == 4 and sorted(map(str, train + valid)) == sorted(str({"messages": r["messages"]}) for r in rows)
    assert [row["id"] for row in lines_of(sdgq.folder / "facts.jsonl")] == [row["id"] for row in rows]


def test_review(follow, sdgq):
    rows = follow()
    assert len(rows) == 10 and rows_of(sdgq.folder / "facts") == rows
    assert {row["id"] for row in follow.said["review"]} == {row["id"] for row in rows}


def test_assistant(follow):
    rows = follow()
    assert Counter(row["case"] for row in rows) == {"answer": 24, "refusal": 6}
    for row in rows:
        assert [turn["content"] for turn in row["messages"][:2]] == [row["question"], row["answer"]]
        assert row["answer"].startswith("Sorry") == (row["case"] == "refusal") == (not row["evidence"])
    assert {len(row["messages"]) for row in rows} == {2, 4}


def test_preference(follow):
    rows = follow()
    assert len(rows) == 30 and {row["source"] for row in rows} == {"lighthouse.md", "manual.md"}
    for row in rows:
        assert [row[name][-1]["role"] for name in ("prompt", "chosen", "rejected")] == ["user", *["assistant"] * 2]
        chosen, rejected = row["chosen"][0]["content"], row["rejected"][0]["content"]
        assert row["right"] in chosen and row["wrong"] in rejected and chosen != rejected
        assert row["fault"] in ("wrong number", "wrong name", "wrong detail")
        assert abs(len(chosen) - len(rejected)) <= max(4, 0.12 * len(chosen))


def test_retrieval(follow, sdgq):
    rows, beir = follow(), sdgq.folder / "search/beir"
    assert len(rows) == 30
    for row in rows:
        assert list(row) == ["query", "passage", "negative_1", "negative_2", "negative_3"]
        assert len(set(row.values())) == 5
    queries, corpus = ({one["_id"]: one for one in lines_of(beir / f"{name}.jsonl")} for name in ("queries", "corpus"))
    _, *pairs = (line.split("\t") for line in (beir / "qrels/test.tsv").read_text().splitlines())
    assert f"{len(pairs)} test row" in follow.said["run"]
    assert all(queries[query]["metadata"]["evidence"] in corpus[passage]["text"] for query, passage, _ in pairs)


def test_reasoning(follow):
    rows = follow()
    right = {row["question"]: row["answer"] for row in lines_of(EXAMPLES / "problems.csv")}
    assert Counter(row["question"] for row in rows) == dict.fromkeys(right, 4)
    assert all(row["answer"].endswith(f"\nAnswer: {right[row['question']]}") for row in rows)
    assert {row["checked_by"] for row in rows} == {"reference"}


def test_tools(follow, sdgq):
    follow()
    sdgq("collect", "calls", "-o", "calls.jsonl")
    called = Counter()
    for row in lines_of(sdgq.folder / "calls.jsonl"):
        request, reply = row["messages"]
        offered = {tool["function"]["name"]: tool["function"]["parameters"] for tool in row["tools"]}
        for call in (one["function"] for one in reply.get("tool_calls") or ()):
            jsonschema.validate(call["arguments"], offered[call["name"]])
            assert all(str(value) in request["content"] for value in call["arguments"].values())
            called[call["name"]] += 1
        called["none"] += not reply.get("tool_calls")
    tools = [tool["name"] for tool in json.loads((EXAMPLES / "tools.json").read_text())]
    assert called == {"none": 6} | dict.fromkeys(tools, 24 / len(tools))


def test_labels(follow):
    rows, table = follow(), lines_of(EXAMPLES / "tickets.csv")
    assert [{name: str(row[name]) for name in table[0]} for row in rows] == table
    assert [(row["topic"], row["urgent"]) for row in rows] == [("billing", True), ("bug", False), ("request", False)]
    assert "topic_confidence" not in rows[0]  # This endpoint gives no log-probabilities.
    assert len(follow.said["review"]) == 3


def test_from_no_source(follow):
    rows = follow()
    assert sorted(Counter(row["topic"] for row in rows).items(), key=lambda item: item[1]) == [
        ("a feature that you would like", 6),
        ("a bug in the app", 9),
        ("a wrong charge", 15),
    ]
    assert Counter(row["mood"] for row in rows) == {"calm": 15, "impatient": 15}
    assert len({row["output"] for row in rows}) == 30 and all(row["topic"] in row["output"] for row in rows)
