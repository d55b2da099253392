import asyncio
import random
import threading

import numpy as np
import pytest

from benchmarks.random_model import random_model
from sdgq.teachers.llama.invariance import is_batch_invariant
from sdgq.teachers.llama.sampler import Sampler
from sdgq.teachers.protocol import Request, Sampling


@pytest.fixture
def logits(monkeypatch):
    """Every row of logits that a request is sampled from, by the request's seed."""
    seen, sample = {}, Sampler.sample

    def record(self, context, row):
        seen.setdefault(self._request.sampling.seed, []).append(context.logits(row).copy())
        return sample(self, context, row)

    monkeypatch.setattr(Sampler, "sample", record)
    return seen


@pytest.mark.parametrize("quant", ["Q8_0", "Q4_K_M", "F16"])
async def test_logits_are_the_same_bits_in_any_batching(engine, tmp_path, logits, quant):
    model, rng = random_model(tmp_path / "model.gguf", quant=quant), random.Random(0)
    head = "".join(rng.choices("abcdefgh", k=700))
    # 511 letters make 513 tokens, which would leave a piece of one.
    prompts = [head[:511], head[:512], head, head[:3], ""] + [
        head[: rng.randrange(700)] + "xyz"[: n % 4] for n in range(9)
    ]
    requests = [
        Request(
            prompt=prompt, sampling=Sampling(max_tokens=rng.randrange(2, 9), temperature=1, seed=n, ignore_eos=True)
        )
        for n, prompt in enumerate(prompts)
    ]
    for request in requests:
        await engine(model, batch_invariant=True, concurrency=1).complete(request)
    alone = dict(logits)
    for concurrency, threads in ((2, 1), (5, 2), (16, 2)):
        logits.clear()
        teacher = engine(model, batch_invariant=True, concurrency=concurrency, threads=threads)

        async def later(request, teacher=teacher):
            await asyncio.sleep(rng.random() / 50)
            await teacher.complete(request)

        await asyncio.gather(*map(later, rng.sample(requests, len(requests))))
        assert all(np.array_equal(alone[seed], logits[seed]) for seed in range(len(requests)))


async def test_the_start_up_test_notices_inexact_batching(engine, test_model):
    assert not is_batch_invariant(engine(test_model).context)


async def test_the_start_up_test_runs_once_and_leaves_no_thread(engine, tiny_model, monkeypatch, tmp_path):
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path))
    used = []
    monkeypatch.setattr(
        "sdgq.teachers.llama.load.is_batch_invariant", lambda _: used.append(threading.current_thread())
    )
    for _ in range(2):
        engine(tiny_model, batch_invariant=True)
    assert [thread.is_alive() for thread in used] == [False]


async def test_where_batching_is_inexact_requests_run_singly(engine, tiny_model, monkeypatch, caplog, tmp_path):
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path))
    monkeypatch.setattr("sdgq.teachers.llama.load.is_batch_invariant", lambda context: False)
    teacher = engine(tiny_model, batch_invariant=True)
    replies = await asyncio.gather(
        *(teacher.complete(Request(prompt="a" * 90, sampling=Sampling(max_tokens=3))) for _ in range(3))
    )
    assert "runs requests singly" in caplog.text
    assert max(map(len, teacher.batches)) == 1
    assert not any(reply.usage.prompt_reused for reply in replies)


async def test_two_threads_can_spell_tokens_at_once(engine, tiny_model):
    """The event loop spells a reply's forced opening while the engine's thread spells other replies."""
    vocabulary = engine(tiny_model).context.model.vocabulary
    tokens = [vocabulary.tokenize(letter)[-1] for letter in "ab"]

    def spellings(token):
        return {vocabulary.piece(token) for _ in range(50_000)}

    assert await asyncio.gather(*(asyncio.to_thread(spellings, token) for token in tokens)) == [{b"a"}, {b"b"}]
