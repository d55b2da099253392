"""Time and peak memory of collecting made-up runs: `python benchmarks/collect.py 100000 1000000`."""

import argparse
import random
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from sdgq.collector.collect import collect
from sdgq.config.options import DatasetOptions
from sdgq.hashing import digest
from sdgq.records import ChunkInput, JobResult, Leaf, Row, RunSpec, Span
from sdgq.run_state import Outcome, Progress, StoredRun

ROWS_PER_CHUNK = 10


def made_up_run(rows: int) -> StoredRun:
    """Chunks of ten sentences of random words. One row in ten is a near copy of the one before."""

    def outcomes() -> Iterator[Outcome]:
        rng = random.Random(0)
        vocabulary = ["".join(rng.choices("abcdefghijklmnoprstuvw", k=6)) for _ in range(20_000)]
        for number in range(rows // ROWS_PER_CHUNK):
            sentences = [rng.choices(vocabulary, k=18) for _ in range(ROWS_PER_CHUNK - 1)]
            text = " ".join(" ".join(sentence) + "." for sentence in sentences)
            made = [row_from(sentence, text) for sentence in sentences]
            made.append(made[-1].model_copy(update={"question": f"And {made[-1].question}"}))
            spans = [Span(*row.evidence, "prose", text[slice(*row.evidence)]) for row in made[:-1]]
            chunk = ChunkInput(leaf="words", source=f"{number // 100}.md", text=text, spans=spans)
            yield Outcome(chunk, (JobResult(rows=made),))

    spec = RunSpec(pipeline="grounded", pipelines={}, leaves=(Leaf(name="words", kind="knowledge"),))
    return StoredRun(spec, Progress(run="made-up"), outcomes)


def row_from(sentence: list[str], text: str) -> Row:
    span = " ".join(sentence)
    return Row(
        question=f"What is the {' '.join(sentence[:8])}?",
        answer=" ".join(sentence[6:]),
        span_id=digest(span),
        evidence=(text.index(span), text.index(span) + len(span)),
        scores={"supported": 0.9},
        distractors=tuple(sentence[:3]),
    )


def write(rows: int, options: DatasetOptions) -> dict[str, int]:
    return collect([made_up_run(rows)], options, open_run={}.__getitem__).rows


def measure(rows: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        kept = write(rows, DatasetOptions(output=Path(folder, "out"), test_size=0.1))
        seconds = time.process_time() - start
        report = Path(folder, "out/report.html").stat().st_size / 2**20
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return f"{rows:>9,} rows: {seconds:6.1f} s of CPU, {peak:5.0f} MB at most, report {report:.1f} MB, kept {kept}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[100_000, 1_000_000])
    # A fresh process for each size, so that each has its own peak.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        for line in processes.map(measure, parser.parse_args().rows):
            print(line, flush=True)
