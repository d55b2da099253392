"""Scripted teachers, and a whole run on one inside the test's own process."""

import asyncio
import json
import re

import fakeredis

from sdgq.api.order import SubmitOptions
from sdgq.api.plan import make_plan
from sdgq.api.session import Session
from sdgq.api.submit import submit
from sdgq.broker.connection import Link
from sdgq.broker.reading import Reader
from sdgq.collector.collect import collect
from sdgq.collector.options import CollectOptions
from sdgq.files.yaml import load_yaml
from sdgq.hashing import endpoint_fingerprint
from sdgq.pipeline.load import BUILT_IN
from sdgq.records import Identity, Usage
from sdgq.teachers.endpoint.address import Endpoint
from sdgq.teachers.endpoint.teacher import EndpointTeacher
from sdgq.teachers.protocol import Meter, Reply
from sdgq.worker.daemon import Worker
from sdgq.worker.settings import Settings
from tests.support.processes import rejections_of, rows_of


class ScriptedTeacher:
    """`script` takes the last message's text, and returns a reply or its text."""

    def __init__(self, script, name="scripted", context=None, concurrency=8):
        self.script, self.concurrency, self.asked, self.meter = script, concurrency, [], Meter()
        self.identity = Identity(name=name, fingerprint=f"print-of-{name}", context=context)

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


_PLANTED = [
    trial for file in BUILT_IN.glob("*/prompts/*.yaml") for trial in load_yaml(file, typed=True).get("trials", ())
]


def field(label, prompt):
    return re.findall(rf"^(?:{label}): (.*)", prompt, re.MULTILINE)[-1]


def planted_verdict(prompt):
    """The right reply, if the prompt is one of the trials."""
    for trial in _PLANTED:
        if f"{trial['question']}\n" + (f"Answer: {trial['response']}\n" if "response" in trial else "Does") in prompt:
            return "Yes" if trial["accept"] else "No"
    return None


def passage(prompt):
    """The span that a prompt is about. A request for a paraphrase has none."""
    return "".join(re.findall(r"^(?:Fact|Passage): (.*)", prompt, re.MULTILINE)[-1:])


def quiz(*pairs):
    return "\n".join(f"Q: {question}\nA: {answer}" for question, answer in pairs)


def able(question=None, answer=None, judge=lambda prompt: "Yes"):
    """The script of a model that passes the trials. By default it asks about a passage's first words and quotes it."""

    def script(prompt):
        if prompt.endswith(("source?", "complete?")):
            return planted_verdict(prompt) or judge(prompt)
        if not (text := passage(prompt)):
            return prompt
        if "\nQuestion: " in prompt:
            return answer(prompt) if answer else text
        asked = question(prompt) if question else f"What does {' '.join(text.split()[:4])} hold?"
        return quiz((asked, " ".join(text.split()[-3:]))) if asked.endswith(("?", "？")) else asked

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
        self.reader = Reader(self.redis, submit(make_plan(SubmitOptions(inputs, **options)), self.session))
        return self.reader

    def numbers(self, count, text="{{ n }}", **options):
        rows = self.dataset([{"n": n} for n in range(count)])
        return self.submit(dataset=rows, prompt=str(self.write("p.txt", text)), **options)

    def worker(self, teacher, burst=True, **options):
        return Worker(Link(self.redis), teacher, Settings(model="unused", burst=burst), **options)

    def collect(self, **options):
        self.summary = collect([self.reader.stored()], self.folder / "out", CollectOptions(**options), None)
        self.rejections = rejections_of(self.folder / "out")
        self.rows = rows_of(self.folder / "out") if options.get("file_type", "parquet") == "parquet" else None
        return self.rows

    async def run(self, script, *inputs, **options):
        self.teacher = ScriptedTeacher(script)
        self.submit(*inputs, **options)
        await self.worker(self.teacher).run()
        return self.collect()
