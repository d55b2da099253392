"""Runs built by hand, and short ways to collect and read them."""

import json

import pyarrow.parquet as pq

from sdgq.collector.collect import collect
from sdgq.config.options import DatasetOptions
from sdgq.hashing import digest
from sdgq.records import (
    ChunkInput,
    Identity,
    JobResult,
    Leaf,
    Pair,
    Rejection,
    Row,
    RunSpec,
    Seed,
    SeedInput,
    Source,
    Usage,
)
from sdgq.run_state import Outcome, Progress, StoredRun

SEEDS = (Seed(pairs=(Pair(question="Why?", answer="Because."),)),)
LEAVES = (
    Leaf(name="knowledge/birds", kind="knowledge", domain="nature", seeds=SEEDS, attribution="By A. Writer ```"),
    Leaf(name="knowledge/stars", kind="knowledge"),
    Leaf(name="skills/rhyme", kind="freeform_skill"),
    Leaf(name="skills/summary", kind="grounded_skill"),
)


def chunk(leaf, number, variants=1):
    """Four facts, each with its rows, and one rejection."""
    facts = [f"Item {number}.{i} of {leaf.name} weighs {number + i} grams." for i in range(4)]
    text = " ".join(facts)
    topic = digest(leaf.name, length=4)
    rows = [
        Row(
            question=f"{['How heavy is', 'Give the mass of'][variant]} item {number}.{i} in set {topic}?",
            answer=f"{number + i} grams",
            span_id=digest(fact),
            evidence=(text.index(fact), text.index(fact) + len(fact)) if leaf.kind == "knowledge" else None,
            context=fact if leaf.kind == "grounded_skill" else None,
            variant=variant,
            rank=i * 1000 + number,
            scores={"supported": 0.9},
            distractors=("a ton", "nothing", "a pound") if leaf.kind == "knowledge" else (),
        )
        for i, fact in enumerate(facts)
        for variant in range(variants)
    ]
    wrong = Rejection(
        stage="check", reason="wrong number", candidate=Row(question="When?", answer="1999"), detail="1999"
    )
    where = {"text": text, "source": f"{topic}-{number // 5}.md"} if leaf.kind == "knowledge" else {"seed": 0}
    return Outcome(
        (ChunkInput if "text" in where else SeedInput)(leaf=leaf.name, **where),
        (JobResult(rows=rows, rejections=(wrong,), model="tiny"),),
    )


def stored(outcomes, leaves=LEAVES[:1], run="r1", progress=None, version="a", **spec):
    documents = dict.fromkeys((one.unit.leaf, one.unit.source) for one in outcomes if one.unit.source)
    sources = [Source(leaf=leaf, path=path, sha256=version * 64, spans=25) for leaf, path in documents]
    spec = {"pipeline": "grounded", "pipelines": {}, "command": ("docs",), "sources": sources} | spec
    state = {
        "finished": len(outcomes),
        "usage": Usage(generated=70),
        "models": [Identity(name="tiny", fingerprint="f")],
    }
    return StoredRun(
        RunSpec(leaves=leaves, **spec), Progress(run=run, **state | (progress or {})), lambda: iter(outcomes)
    )


def taxonomy(chunks=25, variants=1, leaves=LEAVES, **more):
    outcomes = [chunk(leaf, number, variants) for leaf in leaves for number in range(chunks)]
    return stored(outcomes, leaves, questions_per_span=variants, **more)


def of_rows(*rows, text="Some text.", **more):
    return stored([Outcome(ChunkInput(leaf=LEAVES[0].name, source="a.md", text=text), (JobResult(rows=rows),))], **more)


def gather(runs, output, known=(), **options):
    return collect(runs, DatasetOptions(output=output, **options), {run.progress.run: run for run in known}.__getitem__)


def read(output, split="train"):
    (path,) = output.glob(f"data/{split}-*")
    return pq.read_table(path).to_pylist() if path.suffix == ".parquet" else lines(path)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def data(output):
    return {path.name: path.read_bytes() for path in output.glob("data/*")}
