"""What a teacher makes of some documents, through the whole product: python -m benchmarks.quality --help"""

import asyncio
import json
import random
import re
import time
from collections import Counter
from pathlib import Path

import click

from benchmarks.engine import against_a_bare_loop
from sdgq.api.plan import make_plan
from sdgq.api.session import session
from sdgq.api.submit import submit
from sdgq.broker.connection import RetryingRedis
from sdgq.broker.reading import Reader
from sdgq.collector.collect import collect
from sdgq.config.options import DatasetOptions, PlanOptions
from sdgq.text.words import words
from sdgq.worker.daemon import Worker
from sdgq.worker.settings import Settings, open_teacher
from tests.support.processes import TEST_MODEL, own_home, rejections_of, rows_of

SAMPLE = 60


def record(teacher, calls):
    """Note each request as `engine.py` can replay it: the prompt's text, the reply's length and the temperature."""
    complete, vocabulary = teacher.complete, teacher.context.model.vocabulary

    async def recording(request, on_text=None):
        reply = await complete(request, on_text)
        pieces = (vocabulary.piece(token) or vocabulary.name(token).encode() for token in teacher.tokenize(request))
        prompt = b"".join(pieces).decode(errors="replace")  # A control token has no piece, and goes by its name.
        tokens, temperature = max(1, reply.usage.generated), request.sampling.temperature
        calls.append({"prompt": prompt, "tokens": tokens, "temperature": temperature})
        return reply

    teacher.complete = recording


async def work(redis, settings, calls):
    """Returns the seconds that the worker was busy, and the share of them inside `llama_decode`."""
    teacher = await open_teacher(settings)
    if calls is not None:
        record(teacher, calls)
    started = time.perf_counter()
    await Worker(RetryingRedis(redis), teacher, settings).run()
    seconds = time.perf_counter() - started
    share = None if settings.endpoint_url else teacher.context.decode_seconds / seconds
    await teacher.close()
    return seconds, share


def figures(stored, folder, seconds):
    rows, rejections = rows_of(folder), rejections_of(folder)
    chunks = {outcome.unit.text for outcome in stored.outcomes()}
    pairs = [pair for row in rows for pair in zip(words(row["question"]), words(row["question"])[1:], strict=False)]
    counts = json.loads((folder / "manifest.json").read_text())["counts"]
    reasons = Counter(f"{each['stage']}: {each['reason']}" for each in rejections)

    def numbers(text):
        return set(re.findall(r"\d+(?:[.,]\d+)*", text or ""))

    return {
        "rows": len(rows),
        "seconds": round(seconds),
        "rows a minute": round(60 * len(rows) / seconds, 1),
        "tokens evaluated for each row": round(stored.progress.usage.evaluated / len(rows)),
        "tokens evaluated for each word": round(stored.progress.usage.evaluated / len(" ".join(chunks).split()), 1),
        "facts asked": f"{counts['facts_asked']} of {counts['facts']}",
        "chunks with a row": f"{len({row['context'] for row in rows} & chunks)} of {len(chunks)}",
        "spans with a row": f"{len({row['span_id'] for row in rows})} of {sum(s.spans for s in stored.spec.sources)}",
        "answers with a number not in the context": sum(
            bool(numbers(r["answer"]) - numbers(r["context"])) for r in rows
        ),
        "duplicates dropped": reasons["collect: duplicate"],
        "distinct word pairs in questions": round(len(set(pairs)) / max(1, len(pairs)), 2),
        "question words": Counter(words(row["question"])[0] for row in rows).most_common(6),
        "rejections": dict(reasons.most_common()),
    }


def write_sample(folder, seed):
    """For a blind reading: no score, and nothing of what was rejected."""
    rows = rows_of(folder)
    chosen = random.Random(seed).sample(rows, min(SAMPLE, len(rows)))
    lines = [json.dumps({name: row[name] for name in ("id", "question", "answer", "evidence")}) for row in chosen]
    folder.with_suffix(".sample.jsonl").write_text("\n".join(lines) + "\n")


@click.command()
@click.argument("inputs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", default=TEST_MODEL)
@click.option("--endpoint-url")
@click.option("--threads", type=int)
@click.option("--pipeline", default="grounded")
@click.option("--documents")
@click.option("--rows", type=int)
@click.option("--seed", default=0)
@click.option("--trace", type=click.Path(path_type=Path), help="Write the requests here, for engine.py.")
@click.option("-o", "output", default="benchmarks/output", type=click.Path(path_type=Path))
def main(inputs, model, endpoint_url, threads, trace, output, **order):
    """Run each of INPUTS with an empty reply cache, and write its dataset and a random sample of its rows."""
    settings, calls = Settings(model=model, endpoint_url=endpoint_url, threads=threads, burst=True), []
    for path in inputs:
        with own_home(), session(temporary=True) as opened:
            reader = Reader(opened.redis, submit(make_plan(PlanOptions([path], **order)), opened))
            seconds, share = asyncio.run(work(opened.redis, settings, calls if trace else None))
            folder = output / (path.parent.name if path.stem == "qna" else path.stem)
            collect([reader.stored()], DatasetOptions(output=folder), None)
            found = figures(reader.stored(), folder, seconds) | {"inside llama_decode": share and round(share, 3)}
            if not (endpoint_url or threads):
                found["a bare loop"] = against_a_bare_loop(model, reader.progress().usage, seconds)
        write_sample(folder, order["seed"])
        click.echo(f"{path.name}\n" + "".join(f"  {name}: {value}\n" for name, value in found.items()))
    if trace:
        trace.write_text("".join(json.dumps(call) + "\n" for call in calls))


if __name__ == "__main__":
    main()
