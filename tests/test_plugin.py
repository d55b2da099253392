"""A new type of row and a new block, through public names alone."""

import json
import re

import datasets

from tests.support.processes import ROOT

[PLUGIN], [PIPELINE] = (
    re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/plugins.md").read_text(), re.DOTALL)
    for language in ("python", "yaml")
)


def test_the_docs_plugin_has_its_rows_deduplicated_split_exported_and_reported(sdgq, endpoint):
    assert re.findall(r"from (sdgq\S*)", PLUGIN) == ["sdgq.plugin"]
    sdgq.write("flashcards.py", PLUGIN), sdgq.write("cards.yaml", PIPELINE)
    env = sdgq.install("flashcards", blocks=("DefineBlock", "DefineBlock"), row_types=("flashcard", "Flashcard"))
    sdgq.write("terms.csv", "\n".join(["term", *(f"term {n}" for n in range(20)), "Term 3!", "loop"]))
    endpoint.script = lambda body: "A loop." if "loop" in body["messages"][0]["content"] else "A thing."
    sdgq("run", "cards.yaml", "--dataset", "terms.csv", *endpoint.flags, "--test-size", 0.3, "-o", "out", env=env)

    made = datasets.load_dataset(str(sdgq.folder / "out"), cache_dir=sdgq.folder / "cache")
    rows = [*made["train"], *made["test"]]
    assert sorted(row["front"] for row in rows) == sorted(f"term {n}" for n in range(20)) and len(made["test"]) > 1
    assert {(row["back"], row["words"], row["model"]) for row in rows} == {("A thing.", 2, "scripted")}
    rejected = map(json.loads, (sdgq.folder / "out/rejected.jsonl").read_text().splitlines())
    assert {(one["columns"]["front"], one["reason"]) for one in rejected} == {
        ("Term 3!", "duplicate"),
        ("loop", "the definition has the term in it"),
    }
    report = (sdgq.folder / "out/report.html").read_text()
    assert all(row["id"] in report for row in rows) and "A thing." in report
    (sdgq.folder / "flashcards-1.0.dist-info/entry_points.txt").unlink()
    assert "no row type flashcard" in sdgq("collect", "out", "-o", "again", code=2).stderr
