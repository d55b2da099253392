"""`--embedding-model`, with the real small one."""

import json
import zlib

from tests.support.endpoint import prompt_of
from tests.support.processes import EMBEDDING_MODEL, rejections_of, rows_of

PAIRS = [
    ("Who lit the first lamp at Skerrow Lighthouse?", "Tomas Reyl lit the first lamp."),
    ("Which keeper was the first to light the lamp of Skerrow Lighthouse?", "The first lamp was lit by Tomas Reyl."),
    ("Who built the north gate of the harbour?", "The masons built the north gate."),
    ("Who built the south gate of the harbour?", "The masons built the south gate."),
    ("How heavy is the BW-10 pump?", "It weighs 2.1 kg."),
    ("How heavy is the BW-20 pump?", "It weighs 2.1 kg."),
    ("How often does the Brightwell controller measure the chlorine level?", "Every 30 seconds."),
]
PIPELINE = {
    "version": "2.0",
    "output": {"type": "chat"},
    "blocks": [
        {"name": "a", "type": "LLMBlock", "config": {"prompt": {"generation": "{{ q }}"}, "output_cols": ["question"]}},
        {"name": "b", "type": "DuplicateColumnsBlock", "config": {"columns_map": {"a": "response"}}},
    ],
}


def arguments(sdgq, endpoint):
    endpoint.script = prompt_of
    table = sdgq.write("a.jsonl", "".join(json.dumps({"q": q, "a": a}) + "\n" for q, a in PAIRS))
    return sdgq.write("p.yaml", json.dumps(PIPELINE)), "--dataset", table, *endpoint.flags


def test_a_paraphrase_goes_and_near_questions_on_other_facts_stay(sdgq, endpoint):
    benchmark = sdgq.write("b.txt", "At what interval is the chlorine level checked by the Brightwell controller?")
    sdgq(
        "run", *arguments(sdgq, endpoint), "--embedding-model", EMBEDDING_MODEL, "--decontaminate", benchmark, "-o", "a"
    )
    reasons = {one["question"]: one["reason"] for one in rejections_of(sdgq.folder / "a")}
    assert reasons == {PAIRS[1][0]: "paraphrase", PAIRS[6][0]: "overlaps the evaluation set"}
    assert len(sdgq.status()["runs"]) == 1
    sdgq("down")
    assert "5 train rows" in sdgq("collect", "a", "-o", "b").stdout
    assert rows_of(sdgq.folder / "b") == rows_of(sdgq.folder / "a")


def test_an_endpoint_makes_the_embeddings(sdgq, endpoint):
    endpoint.embed = lambda text: [
        3.0 * (n == ("lamp" not in text) * (1 + zlib.crc32(text.encode()) % 63)) for n in range(64)
    ]
    assert "6 train rows" in sdgq("run", *arguments(sdgq, endpoint), "--embedding-model", "embedder").stdout


def test_a_model_of_the_wrong_kind_is_refused_before_the_run(sdgq, endpoint, tiny_model):
    said = sdgq("run", *arguments(sdgq, endpoint), "--embedding-model", tiny_model, code=2).stderr
    assert "cannot make embeddings" in said and not endpoint.bodies
