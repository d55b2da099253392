"""How much of some articles a student learns: python -m benchmarks.learning --help

It runs `sdgq run`, `sdgq train` and `sdgq eval`, so it needs `pip install '.[train]'`. What is done is not done again.
"""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import click

from sdgq.config.options import DEFAULT_STUDENT
from sdgq.evaluation import table

READING = Path(__file__).parents[2] / "shared/corpus/reading"
TEACHER = "HuggingFaceTB/SmolLM3-3B:Q4_0"
SHUFFLES = 50


def sdgq(*arguments, folder):
    command = [sys.executable, "-m", "sdgq", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def contains(reply, reference):
    """As SQuAD compares answers: without case, punctuation or articles."""
    said, wanted = (" ".join(re.findall(r"\b(?!(?:an?|the)\b)\w+", text.lower())) for text in (reply, reference))
    return f" {wanted} " in f" {said} "


def shuffled_score(articles, questions, replies):
    """What luck gives: each reply against the reference of some question on the same article."""
    rng, hits = random.Random(0), 0
    for text in (path.read_text(encoding="utf-8") for path in sorted(articles.glob("documents/*"))):
        own = [n for n, one in enumerate(questions) if one["context"].strip() in text]
        for _ in range(SHUFFLES):
            others = rng.sample(own, len(own))
            hits += sum(contains(replies[a], questions[b]["answer"]) for a, b in zip(own, others, strict=True))
    return hits / SHUFFLES / len(questions)


def show(title, report):
    click.echo(f"\n{title}: {table.heading(report)}")
    for row in table.rows(report):
        click.echo(" | ".join(row))


def show_checks(articles, report):
    """Figures that need no judge, and show whether long replies earn the score by luck."""
    questions = list(map(json.loads, (articles / "questions.jsonl").read_text(encoding="utf-8").splitlines()))
    click.echo("model | has the reference | shuffled | words in a reply")
    for name, scores in table.named(report):
        replies = scores["replies"]
        has = sum(map(contains, replies, (one["answer"] for one in questions))) / len(questions)
        words = sum(len(reply.split()) for reply in replies) / len(replies)
        click.echo(f"{name} | {has:.0%} | {shuffled_score(articles, questions, replies):.0%} | {words:.0f}")


@click.command(help=__doc__)
@click.option("--articles", default="tune", help="A folder with documents/ and questions.jsonl, or tune, or confirm.")
@click.option("--teacher", default=TEACHER, help="It is the judge too.")
@click.option("--exam", default=50)
@click.option("--seed", "seeds", default=(0, 1), multiple=True, help="Of the student's training.")
@click.option("-o", "output", default="benchmarks/output/learning", type=click.Path(path_type=Path))
def main(articles, teacher, exam, seeds, output):
    articles = (READING / articles if (READING / articles).is_dir() else Path(articles)).resolve()
    output /= articles.name
    output.mkdir(parents=True, exist_ok=True)
    sdgq("run", articles / "documents", "--model", teacher, "--exam", exam, "-o", "dataset", folder=output)
    for seed in seeds:
        sdgq("train", "dataset", "--seed", seed, "-o", f"model-{seed}", folder=output)
        show(f"Seed {seed}", json.loads((output / f"model-{seed}/scores.json").read_bytes()))
        models = ["--model", DEFAULT_STUDENT, "--model", f"model-{seed}/model.gguf"]
        report = json.loads(
            sdgq("eval", articles / "questions.jsonl", *models, "--judge", teacher, "--json", folder=output)
        )
        show(f"Seed {seed}, people's questions", report)
        show_checks(articles, report)


if __name__ == "__main__":
    main()
