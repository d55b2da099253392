"""How well, and how fast, `--embedding-model` finds paraphrases: python -m benchmarks.paraphrases --help"""

import time
from collections import Counter
from pathlib import Path

import click
import numpy as np
import yaml

from sdgq.api.auxiliary import AuxiliaryRuns
from sdgq.records import Row
from sdgq.row_types.duplicates import find_repeats
from sdgq.row_types.paraphrases import find_paraphrases
from tests.support.processes import EMBEDDING_MODEL, own_home

WIDTH, TOPIC_ROWS = 384, 100


@click.group()
def main():
    pass


@main.command()
@click.option("--model", default=EMBEDDING_MODEL)
def quality(model):
    """Each of the 100 labelled pairs is searched alone."""
    entries = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())
    pairs = [(one["row"], second, label) for one in entries for label in ("same", "other") for second in one[label]]
    texts = sorted({text for first, second, _ in pairs for text in (*first, *second)})
    with own_home():
        vectors = dict(zip(texts, AuxiliaryRuns().embed(model, texts), strict=True))
    found, by_words = Counter(), Counter()
    for *pair, label in pairs:
        rows = [Row(question=question, answer=answer) for question, answer in pair]
        is_found = bool(find_paraphrases(2, rows.__getitem__, lambda texts: np.stack([vectors[t] for t in texts])))
        found[label] += is_found
        by_words[label] += bool(find_repeats(rows))
        if is_found and label == "other":
            click.echo(f"Taken for one: {pair[0][0]} / {pair[1][0]}", err=True)
    for name, counts in {"embeddings": found, "words alone": by_words}.items():
        click.echo(f"{name}: {counts['same']} of {len(pairs) // 2} paraphrases, and {counts['other']} other pairs")


def made_up(count):
    """Vectors in topics, as a real model's are. Every tenth is a paraphrase of the one before."""
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((count // TOPIC_ROWS, WIDTH), np.float32).repeat(TOPIC_ROWS, axis=0)
    vectors += rng.standard_normal((count, WIDTH), np.float32)
    vectors[9::10] = vectors[8::10] + 0.5 * rng.standard_normal((count // 10, WIDTH), np.float32)
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float16)


def seconds_to_search(count):
    vectors = made_up(count)

    def row_at(position):
        # The spaces tell `embed` which row it is, and are no words.
        text = "which gate" + format(position, "b").replace("0", " ").replace("1", "\t")
        return Row(question=text, answer=text)

    positions = {row_at(position).question: position for position in range(count)}
    started = time.perf_counter()
    found = find_paraphrases(count, row_at, lambda texts: vectors[[positions[text] for text in texts]])
    seconds = time.perf_counter() - started
    click.echo(f"{count:,} rows: {seconds:.1f} s, and {len(found):,} of {count // 10:,} paraphrases")
    return seconds


@main.command()
def scale():
    """The search alone. Making the embeddings takes the same time for each row."""
    small, large = map(seconds_to_search, (10_000, 100_000))
    click.echo(f"Ten times the rows take {large / small:.1f} times as long.")


if __name__ == "__main__":
    main()
