"""A real worker and the engine's real scheduler, on a virtual clock, with a model that costs what a 3B does."""

import asyncio
import random
import re
import selectors
import zlib
from itertools import count
from types import SimpleNamespace
from unittest import mock

from sdgq.api.status import status_of
from sdgq.broker.connection import RetryingRedis
from sdgq.hashing import block_hashes, fraction
from sdgq.records import Identity, Usage
from sdgq.teachers.llama.context import Layout
from sdgq.teachers.llama.prefixes import BLOCK_TOKENS
from sdgq.teachers.llama.scheduler import Scheduler
from sdgq.teachers.llama.sizing import spare_slots
from sdgq.teachers.protocol import Meter, Reply
from sdgq.worker.daemon import Worker
from sdgq.worker.settings import Settings
from tests.support.teachers import is_for_a_judge, pairs, sentence

LOOK_EVERY = 10
"""Seconds between two heartbeats, and between two looks at the status."""


GOODS = ("iron", "oak", "flax", "tin", "wool", "salt", "clay", "hemp", "tar", "rye", "wax", "lead", "felt", "coal")


def manual(sections, longest):
    """A sentence has one to three facts."""
    chance, lines, crates = random.Random(sections), ["# Depot"], count(100)

    def clause():
        goods = " ".join(chance.choices(GOODS, k=chance.randint(4, 14)))
        return f"crate {(crate := next(crates))} holds {crate + 5000} bags of {goods}"

    for section in range(sections):
        lines.append(f"## Hall {section}")
        for _ in range(chance.randint(2, longest)):
            lines.append(f"Depot {'; '.join(clause() for _ in range(chance.choice((1, 1, 1, 2, 2, 3))))}.")
    return "\n\n".join(lines)


def teacher(refuses):
    """It states the text and asks about each fact. As a judge, it refuses this share of the pairs."""

    def script(prompt):
        if is_for_a_judge(prompt):
            return "No" if fraction(prompt) < refuses else "Yes"
        found = re.findall(r"crate (\d+) holds (\d+)", "".join(re.findall("Ask for: .*", prompt)) or sentence(prompt))
        again = " in all" * ("rejected" in prompt) + " there" * prompt.count("other words")
        asked = ((f"How many bags does Depot crate {crate} hold{again}?", f"{bags} bags.") for crate, bags in found)
        return f"Statement: {sentence(prompt)}\n{pairs(*asked)}"

    return script


class Clock(selectors.DefaultSelector):
    """A loop that would sleep moves the time on instead."""

    now = 0.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return []


def tokens_of(text):
    return [zlib.crc32(piece.encode()) for piece in re.findall(r"\d{1,3}|\w{1,9}|\S|\n", text)]


class ScriptedSequence:
    """What the scheduler uses of a sequence whose reply is known."""

    images, scores_prompt, reused, passed_over, deferred_at, done = (), False, None, 0, 0, False

    def __init__(self, request, reply):
        self.priority, self.ended = request.priority, asyncio.Event()
        self.prompt = tokens_of("".join(f"<{turn.role}\n{turn.content}>\n" for turn in request.prompt))
        self.tokens, self.hashes = list(self.prompt), block_hashes(self.prompt, BLOCK_TOKENS)
        self._length = len(self.prompt) + len(tokens_of(reply))

    def whole_images(self, length):
        return length

    def text_end(self, start):
        return len(self.tokens)

    def advance(self, context, row):
        self.tokens.append(0)
        self.done = len(self.tokens) >= self._length


class SimulatedTeacher:
    """On one core, SmolLM3-3B evaluates 50 tokens of a prompt a second, and generates 20 in a full batch or 7 alone."""

    def __init__(self, script, clock, concurrency=32):
        self.identity = Identity(name="simulated", fingerprint="print", parameters=3 * 10**9)
        self.concurrency, self.meter = concurrency, Meter(free_room=768 * concurrency)
        self._script, self._clock, self.engine = script, clock, None
        context = SimpleNamespace(
            layout=Layout(concurrency, concurrency + spare_slots(concurrency), 4096, 768 * concurrency, 1),
            model=SimpleNamespace(can_rewind=True),
            decode=self._decode,
            **dict.fromkeys(("fork", "clear", "can_rewind"), lambda *_: True),
        )
        self._scheduler = Scheduler(context, self.meter)

    async def complete(self, request, on_text=None):
        text = self._script(request.prompt[-1].content)
        self._scheduler.waiting.append(sequence := ScriptedSequence(request, text))
        if not self.engine or self.engine.done():
            self.engine = asyncio.create_task(self._serve())
        await sequence.ended.wait()
        generated = len(sequence.tokens) - len(sequence.prompt)
        return Reply(
            text=text, usage=Usage(prompt=len(sequence.prompt), prompt_reused=sequence.reused, generated=generated)
        )

    def _decode(self, chunks):
        """A call reads the weights. A token attends to those before it, faster if many go together."""
        tokens = [chunk.position + n for chunk in chunks for n in range(len(chunk.tokens))]
        self._clock.now += 0.1 + 0.017 * len(tokens) + sum(tokens) * (5e-6 if len(tokens) >= 64 else 27e-6)
        return [0] * len(chunks)

    async def _serve(self):
        while self._scheduler.waiting or self._scheduler.running:
            await asyncio.sleep(0.001)  # Whatever the replies have set off happens first.
            self._scheduler.step()
            for sequence in filter(lambda one: one.done, self._scheduler.running):
                sequence.ended.set()


class _InPlace(RetryingRedis):
    async def call(self, function, *args, **kwargs):
        await asyncio.sleep(0)
        return function(*args, **kwargs)


def simulate(reader, redis, script):
    """The seconds that the run takes, and its status along the way, by time."""
    clock, seen = Clock(), {}

    async def watch():
        teacher, settings = SimulatedTeacher(script, clock), Settings(model="unused", burst=True)
        worker, spec = Worker(_InPlace(redis), teacher, settings, lease=8 * LOOK_EVERY), reader.spec()
        working = asyncio.create_task(worker.run())
        while not (await asyncio.wait([working], timeout=LOOK_EVERY))[0]:
            seen[clock.now] = status_of(reader, [worker.status()], spec)
            if teacher.engine and teacher.engine.done():
                teacher.engine.result()  # If it has failed, the worker would wait for ever.
        working.result()

    with (
        mock.patch.multiple("time", monotonic=lambda: clock.now, perf_counter=lambda: clock.now),
        mock.patch("sdgq.broker.fleet._SHORTEST_PAUSE", LOOK_EVERY),
        mock.patch("sdgq.broker.mail.Mailbox.serve", lambda *_: asyncio.Event().wait()),
        asyncio.Runner(loop_factory=lambda: asyncio.SelectorEventLoop(clock)) as runner,
    ):
        runner.run(watch())
    return clock.now, seen
