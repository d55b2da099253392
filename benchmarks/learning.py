"""How much of some articles a student learns from sdgq's rows: python -m benchmarks.learning --help

Training needs `pip install '.[learning]'`. Each stage leaves its result in the output folder, so they can be run apart.
"""

import json
import random
import re
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import click

READING = Path(__file__).parents[2] / "shared/corpus/reading"
TEACHER = "HuggingFaceTB/SmolLM3-3B:Q4_0"
STUDENTS = {"nothing": (), "articles": ("articles",), "chat": ("data",), "chat-and-text": ("data", "text")}
"""What each is trained on: the bare articles, or folders of the dataset."""
SHUFFLES = 50


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def generate(articles, output, teacher, redis_url):
    from tests.support.processes import own_home

    where = ["--redis-url", redis_url] if redis_url else []
    command = ["run", articles / "documents", "--model", teacher, "--file-type", "jsonl", "-o", output / "dataset"]
    with nullcontext() if redis_url else own_home():
        subprocess.run([sys.executable, "-m", "sdgq", *command, *where], check=True)


def training_rows(articles, output, part):
    if part != "articles":
        return lines(next((output / "dataset" / part).glob("train-*")))
    documents = [path.read_text(encoding="utf-8").split("\n\n") for path in sorted(articles.glob("documents/*"))]
    return [{"text": f"{title}\n\n{paragraph.strip()}"} for title, *paragraphs in documents for paragraph in paragraphs]


def train(articles, output, name, seed, bf16):
    from benchmarks.student import Student

    student = Student()
    if rows := [row for part in STUDENTS[name] for row in training_rows(articles, output, part)]:
        student.train(rows, seed, bf16)
        student.save(output / f"student-{name}")
    replies = student.answer([one["question"] for one in lines(articles / "questions.jsonl")])
    (output / f"replies-{name}.json").write_text(json.dumps(replies, indent=1))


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


def report(articles, output):
    questions = lines(articles / "questions.jsonl")
    click.echo(f"{'trained on':14} learned  shuffled  words in a reply   ({len(questions)} questions)")
    for name in (name for name in STUDENTS if (output / f"replies-{name}.json").exists()):
        replies = json.loads((output / f"replies-{name}.json").read_text())
        learned = sum(map(contains, replies, (one["answer"] for one in questions))) / len(questions)
        words = sum(len(reply.split()) for reply in replies) / len(replies)
        click.echo(f"{name:14} {learned:7.0%} {shuffled_score(articles, questions, replies):9.0%} {words:17.0f}")
    rows, manifest = training_rows(articles, output, "data"), json.loads((output / "dataset/manifest.json").read_text())
    tokens, counts = manifest["tokens"], manifest["counts"]
    evaluated = tokens["prompt"] - tokens["prompt_reused"] + tokens["generated"]
    words = sum(len(row["answer"].split()) for row in rows) / len(rows)
    click.echo(
        f"{len(rows)} rows on {counts['facts_asked']} of {counts['facts']} facts, with answers of {words:.0f} words."
    )
    click.echo(
        f"{manifest['models'][0]['name']} evaluated {evaluated} tokens: {evaluated / len(rows):.0f} for each row."
    )
    if tokens["from_cache"]:
        click.echo("Some replies came from the cache, so that is too few.")


@click.command(help=__doc__)
@click.argument("stages", nargs=-1, type=click.Choice(["generate", *STUDENTS, "report"]))
@click.option("--articles", default="tune", help="A folder with documents/ and questions.jsonl, or tune, or confirm.")
@click.option("--teacher", default=TEACHER)
@click.option("--seed", default=0, help="Of the student's training.")
@click.option("--bf16", is_flag=True, help="Train in mixed precision: quicker on a CPU that has bfloat16.")
@click.option("--redis-url", help="Keep the teacher's replies here. By default each run starts with none.")
@click.option("-o", "output", default="benchmarks/output/learning", type=click.Path(path_type=Path))
def main(stages, articles, teacher, seed, bf16, redis_url, output):
    articles = READING / articles if (READING / articles).is_dir() else Path(articles)
    output /= articles.name
    output.mkdir(parents=True, exist_ok=True)
    for stage in stages or ("generate", "nothing", "articles", "chat", "report"):
        if stage == "generate":
            generate(articles, output, teacher, redis_url)
        elif stage == "report":
            report(articles, output)
        else:
            train(articles, output, stage, seed, bf16)


if __name__ == "__main__":
    main()
