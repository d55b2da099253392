"""Embedding and ranking, beside transformers and llama-server: python -m benchmarks.encoders --help"""

import json
import random
import shlex
import statistics
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import click

from benchmarks.systems import serving
from benchmarks.workloads import ROOT, WORDS
from sdgq.teachers.llama import hardware
from sdgq.teachers.llama.locate import locate
from tests.support.processes import EMBEDDING_MODEL, RANKING_MODEL, own_home

TEXTS = ("Who lit the first lamp?", "Das Café in Mühlhafen öffnet um 7:30 Uhr.", "灯台は1878年に建てられた。", "x")
QUERY = "How far can ships see the Skerrow light?"
PASSAGES = (
    "The Skerrow lens has 24 panels.",
    "Ships see the Skerrow light from 22 nautical miles.",
    "The pump must not run dry.",
    "The light flashes every ten seconds, and is seen far out at sea.",
    "Skerrow Lighthouse stands on a reef.",
)


@click.group()
def main():
    pass


@main.command()
def reference():
    """Write what the tests compare with. It needs the extra `learning`."""
    import torch
    from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

    def outputs(name, kind, *texts):
        with torch.no_grad():
            return kind.from_pretrained(name)(**AutoTokenizer.from_pretrained(name)(*texts, return_tensors="pt"))

    def vector(text):
        mean = outputs(EMBEDDING_MODEL, AutoModel, text).last_hidden_state[0].mean(0)
        return [round(value, 4) for value in (mean / mean.norm()).tolist()]

    scores = {
        one: outputs(RANKING_MODEL, AutoModelForSequenceClassification, QUERY, one).logits.item() for one in PASSAGES
    }
    found = {"query": QUERY, "scores": scores, "vectors": {text: vector(text) for text in TEXTS}}
    (ROOT / "tests/gateway/reference.json").write_text(json.dumps(found, ensure_ascii=False) + "\n")


def seconds_to_embed(command, sentences, clients=4, each=100):
    def send(at):
        body = json.dumps({"input": sentences[at : at + each], "encoding_format": "base64"}).encode()
        request = urllib.request.Request(f"{url}/v1/embeddings", body, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request) as response:
            return len(json.load(response)["data"])

    with own_home(), serving(command) as url, ThreadPoolExecutor(clients) as threads:
        send(len(sentences) - 1)
        started = time.perf_counter()
        if sum(threads.map(send, range(0, len(sentences), each))) != len(sentences):
            raise SystemExit(f"This did not embed every sentence: {command}")
        return time.perf_counter() - started


@main.command()
@click.option("--server", "servers", multiple=True, help="A peer's command, such as 'PATH/llama-server -np 16'.")
@click.option("--sentences", "count", default=2000)
@click.option("--rounds", default=3)
def speed(servers, count, rounds):
    """Four clients send a hundred sentences at a time, over HTTP."""
    rng, file = random.Random(0), str(locate(EMBEDDING_MODEL).parts[0])
    sentences = [" ".join(rng.choices(WORDS, k=rng.randint(6, 24))) for _ in range(count)]
    flags = ["--embeddings", "-m", file, "-t", str(hardware.physical_cores())]
    commands = {"sdgq serve": [sys.executable, "-m", "sdgq", "serve", "--model", file]}
    commands |= {server: [*shlex.split(server), *flags] for server in servers}
    times = [{name: seconds_to_embed(command, sentences) for name, command in commands.items()} for _ in range(rounds)]
    middle = {name: statistics.median(each[name] for each in times) for name in commands}
    for name, seconds in middle.items():
        click.echo(f"{name}: {seconds:.1f} s, {seconds / middle['sdgq serve']:.2f} times sdgq's")


if __name__ == "__main__":
    main()
