"""A whole taxonomy through the queue and the collector, mixed with an outside dataset."""

import json
from collections import Counter
from itertools import count

import pyarrow.parquet

from tests.support.processes import data_files
from tests.support.teachers import ScriptedTeacher, able, facts, sentence

WEIGHTS = {"knowledge/north": 3, "knowledge/south": 1, "compositional_skills/free": 2, "compositional_skills/text": 2}


def script(calls):
    def reply(prompt):
        asks_for_text = prompt.startswith("Write a") or prompt.endswith("request.")
        is_skill = not sentence(prompt) and not prompt.endswith("?")
        return f"{'Make' if asks_for_text else 'Made'} {next(calls)}." if is_skill else able()(prompt)

    return reply


async def test_the_mix_has_its_proportions_no_leak_and_the_same_bytes_twice(bench):
    seeds = "seed_examples: [{question: Why., answer: So.%s}]\n"
    for name in ("north", "south"):
        bench.write(f"tree/knowledge/{name}/facts.md", facts(60, name.title()))
        bench.write(f"tree/knowledge/{name}/qna.yaml", "document: {patterns: [facts.md]}\n" + seeds % "")
    bench.write("tree/compositional_skills/free/qna.yaml", seeds % "")
    bench.write("tree/compositional_skills/text/qna.yaml", seeds % ", context: Text.")
    outside = bench.dataset([{"question": f"Outside {n}?", "answer": "Yes."} for n in range(40)])
    parts = [{"leaf": leaf, "weight": weight} for leaf, weight in WEIGHTS.items()] + [{"path": outside, "weight": 2}]
    recipe = bench.write("recipe.yaml", json.dumps({"version": 1, "rows": 70, "datasets": parts}))
    bench.submit(bench.folder / "tree")
    await bench.worker(ScriptedTeacher(script(count()))).run()

    bench.collect(recipe=recipe, test_size=0.2)
    first = data_files(bench.folder / "out")
    test, train = (pyarrow.parquet.read_table(bench.folder / "out/data" / name).to_pylist() for name in sorted(first))
    assert Counter(row["leaf"] for row in train) == {leaf: 7 * w for leaf, w in (WEIGHTS | {"rows.jsonl": 2}).items()}
    held_out = {row["context"] for row in test if row["context"]}
    assert held_out and not held_out & {row["context"] for row in train}
    bench.collect(recipe=recipe, test_size=0.2)
    assert data_files(bench.folder / "out") == first
