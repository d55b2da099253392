import asyncio
import contextlib
from itertools import count

import pytest

from sdgq.api import preview, run
from sdgq.broker.reading import Reader
from sdgq.config.options import RunOptions
from sdgq.records import Usage, estimate_tokens
from sdgq.teachers.protocol import Reply
from tests.support.processes import rows_of
from tests.support.teachers import ENDPOINT, Bench, ScriptedTeacher, able


class BillingTeacher(ScriptedTeacher):
    async def complete(self, request, on_text=None):
        text = (await super().complete(request)).text
        self.tokens = getattr(self, "tokens", Usage()) + (
            usage := Usage(prompt=estimate_tokens(request.text), generated=estimate_tokens(text))
        )
        return Reply(text=text, usage=usage)


class Machine:
    """`sdgq run` and `sdgq preview` in this process, with a Redis and a home of their own."""

    def __init__(self, folder, home, monkeypatch, script, identity):
        self.bench, self.home, self.monkeypatch = Bench(folder), home, monkeypatch
        self.script, self.identity = script, identity

    def run(self, *inputs, **options):
        return rows_of(self.write(*inputs, **options).output)

    def write(self, *inputs, **options):
        options = self._options(inputs, options)
        self.monkeypatch.setenv("SDGQ_HOME", str(self.home))
        self.monkeypatch.setattr(run, "session", lambda *_, **__: contextlib.nullcontext(self.bench.session))
        self.monkeypatch.setattr(run, "prepare", lambda settings, *_: (settings, self.teacher.identity))
        self.monkeypatch.setattr(run, "run_until_done", self._work)
        self.summary = run.run(options)
        return self.summary

    def preview(self, *inputs, **options):
        async def open_teacher(settings):
            return self.teacher

        self.monkeypatch.setattr(preview, "open_teacher", open_teacher)
        return preview.preview(self._options(inputs, options))

    @property
    def prompts(self):
        return [request.prompt[-1].content for request in self.teacher.asked]

    @property
    def sent(self):
        return "\n".join(request.text for request in self.teacher.asked)

    def _options(self, inputs, options):
        self.teacher = BillingTeacher(self.script, **self.identity)
        # The address only says that the teacher is remote: nothing connects to it.
        remote = {"endpoint_url": "http://127.0.0.1/v1"} if self.teacher.identity.is_endpoint else {}
        return RunOptions(inputs, **{"model": "scripted", "output": self.bench.folder / "out"} | remote | options)

    def _work(self, opened, id, settings, workers, on_status, add_jobs):
        asyncio.run(self.bench.worker(self.teacher).run())
        while add_jobs():
            asyncio.run(self.bench.worker(self.teacher).run())
        return Reader(opened.redis, id)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Each call gives another machine. They share only the folder of sources and outputs."""
    numbers = count()
    return lambda script=able(), identity=ENDPOINT: Machine(  # noqa: B008
        tmp_path, tmp_path / f"home-{next(numbers)}", monkeypatch, script, identity
    )


@pytest.fixture
def write(tmp_path):
    return Bench(tmp_path).write
