"""Scripted teachers, and a whole run on one inside the test's own process."""

import asyncio
import json
import re

import fakeredis

from sdgq.api.plan import make_plan
from sdgq.api.session import Session
from sdgq.api.submit import submit
from sdgq.broker.connection import RetryingRedis
from sdgq.broker.reading import Reader
from sdgq.collector.collect import collect
from sdgq.config.options import DatasetOptions, PlanOptions
from sdgq.hashing import endpoint_fingerprint
from sdgq.records import Identity, Usage
from sdgq.teachers.endpoint.address import Endpoint
from sdgq.teachers.endpoint.teacher import EndpointTeacher
from sdgq.teachers.protocol import Meter, Reply
from sdgq.text.facts import find_facts
from sdgq.text.language import detect
from sdgq.worker.daemon import Worker
from sdgq.worker.settings import Settings
from tests.support.processes import rejections_of, rows_of


class ScriptedTeacher:
    """`script` takes the last message's text, and returns a reply or its text."""

    def __init__(self, script, name="scripted", context=None, concurrency=8, **identity):
        self.script, self.concurrency, self.asked, self.meter = script, concurrency, [], Meter()
        self.identity = Identity(**{"name": name, "fingerprint": f"print-of-{name}", "context": context} | identity)

    async def complete(self, request, on_text=None):
        self.asked.append(request)
        await asyncio.sleep(0)
        reply = self.script(request.prompt[-1].content)
        reply = await reply if asyncio.iscoroutine(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(text=reply, usage=Usage(prompt=10, generated=5))

    async def close(self):
        pass


def teacher_at(url, concurrency=4, **options):
    """A teacher on a real endpoint, that hardly waits between its tries."""
    identity = Identity(name="not/a-file", fingerprint=endpoint_fingerprint("not/a-file"))
    return EndpointTeacher(Endpoint(url, **options), identity, concurrency, backoff=0.001)


def field(label, prompt):
    return re.findall(rf"^(?:{label}): (.*)", prompt, re.MULTILINE)[-1]


def sentence(prompt):
    """The last text that a prompt asks for a pair on."""
    return "".join(re.findall(r"^Text: (.*?)(?: \(and its code\))?$", prompt, re.MULTILINE)[-1:])


def part(prompt):
    """The fact of that text, if it has several."""
    return "".join(re.findall(r"^Ask for: (.*)", prompt.rpartition("\nText: ")[2], re.MULTILINE)[-1:])


def _with_parts(text):
    """A good teacher that is asked for several questions on a sentence finds its facts by itself."""
    if "\nAsk for: " in text or not re.search(r"\n\d+ questions", text):
        return text
    first, _, rest = text.partition("\n")
    return first + "".join(f"\nAsk for: {fact.text}\n{rest}" for fact in find_facts(first, "prose", detect(first)))


def pairs(*written):
    return "\n".join(f"Q: {question}\nA: {answer}" for question, answer in written)


def is_for_a_judge(prompt):
    is_on_a_question = re.fullmatch(r"(?s)Topic: .*\nSource: .*\nQuestion: [^\n]*", prompt)
    return prompt.endswith(("Supported?", '"1. Yes".', "complete?", "Yes or No?")) or bool(is_on_a_question)


ENDPOINT = {"fingerprint": endpoint_fingerprint("scripted")}
LARGE, SMALL = {"parameters": 4 * 10**9}, {"parameters": 17 * 10**8}
"""What a scripted teacher may pass for, as `identity`."""


def able(question=None, answer=sentence, judge=lambda prompt: "Yes"):
    """The script of a good teacher. Its parts are given a prompt with one fact, or one pair to judge, at a time.

    By default it asks about a fact's first words, and answers with its sentence.
    """

    def pair(prompt):
        asked = question(prompt) if question else f"What does {' '.join(sentence(prompt).split()[:4])} hold?"
        return pairs((asked, answer(prompt))) if asked.endswith(("?", "？")) else asked

    def script(prompt):
        if prompt.endswith('"1. Yes".'):
            numbered = re.split(r"\n\d+\. (?=Q: |Question: )", prompt)[1:]
            return "\n".join(f"{n}. {judge(one.partition('Source: ')[0])}" for n, one in enumerate(numbered, 1))
        if is_for_a_judge(prompt):
            return judge(prompt)
        head, *texts = map(_with_parts, f"\n{prompt}".split("\nText: "))
        parts = ((first, rest or [""]) for first, *rest in (re.split(r"(?=\nAsk for: )", text) for text in texts))
        return "\n".join(pair(f"{head}\nText: {first}{one}") for first, rest in parts for one in rest) or prompt

    return script


def examiner():
    """The script of a good writer of exams on `facts`."""

    def pair(text):
        title, number, count = re.match(r"(\w+) crate number (\d+) holds (\d+)", text).groups()
        return f"How many bolts would I find inside {title} box {number}?", f"{count}."

    def script(prompt):
        if "\nAsk about: " in prompt:
            return f"Who painted {field('Passage', prompt).partition(' holds')[0]}?"
        if prompt.startswith("Decline: "):
            return "I'm sorry, I do not know who did that."
        if prompt.endswith("answer the message?"):
            return "No"
        texts = re.findall(r"^Text: (\w+ crate .*)", prompt, re.MULTILINE)
        return pairs(*map(pair, texts)) if texts else able()(prompt)

    return script


def facts(count, title="Depot", per_section=3):
    """A document of `count` sentences, each a span with a fact of its own."""
    lines = [f"# {title}"]
    for n in range(count):
        lines += [f"## Part {n}"] * (n % per_section == 0) + [f"{title} crate number {n} holds {n + 500} copper bolts."]
    return "\n\n".join(lines)


class Bench:
    def __init__(self, folder, redis=None):
        self.folder = folder
        self.redis = redis or fakeredis.FakeRedis()
        self.session = Session(self.redis, "redis://fake", None)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def dataset(self, rows):
        return str(self.write("rows.jsonl", "".join(json.dumps(row) + "\n" for row in rows)))

    def submit(self, *inputs, **options):
        self.reader = Reader(self.redis, submit(make_plan(PlanOptions(inputs, **options)), self.session))
        return self.reader

    def numbers(self, count, text="{{ n }}", **options):
        rows = self.dataset([{"n": n} for n in range(count)])
        return self.submit(dataset=rows, prompt=str(self.write("p.txt", text)), **options)

    def worker(self, teacher, burst=True, **options):
        return Worker(RetryingRedis(self.redis), teacher, Settings(model="unused", burst=burst), **options)

    def collect(self, **options):
        self.summary = collect([self.reader.stored()], DatasetOptions(output=self.folder / "out", **options), None)
        self.rejections = rejections_of(self.folder / "out")
        self.rows = rows_of(self.folder / "out") if options.get("file_type", "parquet") == "parquet" else None
        return self.rows

    async def run(self, script, *inputs, identity=None, **options):
        self.teacher = ScriptedTeacher(script, **identity or {})
        self.submit(*inputs, **options)
        await self.worker(self.teacher).run()
        return self.collect()
