"""The choice of repacking, flash attention and KV type."""

import pytest

from benchmarks.random_model import random_model
from sdgq.errors import InputError
from sdgq.teachers.llama import amx, hardware, tuning
from sdgq.teachers.llama.load import backend, plan
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.shape import read_shape
from sdgq.teachers.llama.sizing import RequestedLayout, memory_needed
from sdgq.teachers.protocol import Request, Sampling


@pytest.fixture
def measured(monkeypatch, tmp_path):
    """The ways that were timed. Each really runs, but the times are these."""
    times, ways, measure = {(False, False, "bf16"): 1, (False, True, "f16"): 2}, [], tuning.seconds_a_token

    def seconds_a_token(file, layout):
        assert measure(file, layout) > 0
        ways.append((layout.repack, layout.flash_attention, layout.kv_type))
        return times.get(ways[-1], 3)

    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path))
    monkeypatch.setattr(tuning, "LEAST_BYTES", 0)
    monkeypatch.setattr(tuning, "seconds_a_token", seconds_a_token)
    return ways


async def test_the_fastest_way_is_measured_once_and_used(engine, tiny_model, measured):
    for teacher in (engine(tiny_model), engine(tiny_model)):
        assert backend(teacher.context.layout) == "CPU, no repacking, no flash attention, bf16 KV cache"
        assert teacher.meter.full_batch_seconds == 1
        reply = await teacher.complete(Request(prompt="abc", sampling=Sampling(max_tokens=8, ignore_eos=True)))
        assert reply.usage.generated == 8
    assert len(measured) == len(set(measured)) == 5


async def test_flags_narrow_the_choice(engine, tiny_model, measured):
    fixed = engine(tiny_model, flash_attention=False, kv_type="f16", repack=True)
    assert fixed.context.layout.kv_type == "f16" and not measured
    assert engine(tiny_model, flash_attention=True, repack=False).context.layout.kv_type == "f16"
    assert measured == [(False, True, "f16"), (False, True, "bf16")]


async def test_kernels_that_would_crash_are_never_timed(engine, tiny_model, measured, monkeypatch):
    monkeypatch.setattr(amx, "may_repack", lambda file: False)
    assert engine(tiny_model).context.layout.repack is False
    assert {repack for repack, *_ in measured} == {False}


async def test_a_recurrent_model_keeps_the_defaults(engine, tmp_path, measured):
    random_model(tmp_path / "mamba.gguf", arch="mamba")
    assert backend(engine(tmp_path / "mamba.gguf").context.layout) == "CPU" and not measured


async def test_a_deterministic_worker_never_goes_by_a_measurement(engine, tiny_model, measured):
    assert engine(tiny_model, batch_invariant=True).context.layout.kv_type is None and not measured
    with pytest.raises(InputError, match="Leave out --flash-attention"):
        engine(tiny_model, batch_invariant=True, flash_attention=True)


def test_flash_attention_stays_on_where_the_scores_would_not_fit(tiny_model, monkeypatch):
    file, wanted = locate(str(tiny_model)), RequestedLayout(concurrency=8)
    roomy = plan(file, wanted)
    monkeypatch.setattr(hardware, "free_memory", lambda: memory_needed(read_shape(file), roomy) + 1)
    assert (roomy.flash_attention, plan(file, wanted).flash_attention) == (None, True)
