"""The choice of repacking, flash attention and KV type."""

import pytest

from benchmarks.random_model import random_model
from sdgq.errors import InputError
from sdgq.teachers.llama import amx, kernels
from sdgq.teachers.llama.load import backend, plan
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.sizing import RequestedLayout
from sdgq.teachers.protocol import Request, Sampling


async def test_nothing_is_evaluated_before_the_first_request(engine, tiny_model):
    teacher = engine(tiny_model)
    assert backend(teacher.context.layout) == "CPU, repacked weights, flash attention, f16 KV cache"
    assert teacher.context.decode_seconds == 0


async def test_flags_override_the_rule(engine, tiny_model):
    teacher = engine(tiny_model, flash_attention=False, kv_type="bf16", repack=False)
    assert backend(teacher.context.layout) == "CPU, no repacking, no flash attention, bf16 KV cache"
    reply = await teacher.complete(Request(prompt="abc", sampling=Sampling(max_tokens=8, ignore_eos=True)))
    assert reply.usage.generated == 8


@pytest.mark.parametrize(
    ("quant", "build", "repack"),
    [
        ("Q4_K_M", "AVX2 = 1", False),
        ("Q4_K_M", "AVX2 = 1 | AMX_INT8 = 1", True),
        ("Q4_K_M", "NEON = 1", True),
        ("Q4_0", "AVX2 = 1", True),
    ],
)
def test_repacking_follows_the_file_and_the_build(tmp_path, monkeypatch, quant, build, repack):
    monkeypatch.setattr(kernels, "instruction_sets", lambda: build)
    monkeypatch.setattr(amx, "may_repack", lambda file: True)
    file = locate(str(random_model(tmp_path / "model.gguf", quant=quant)))
    assert kernels.with_kernels(file, plan(file, RequestedLayout())).repack is repack


async def test_kernels_that_would_crash_are_not_used(engine, tiny_model, monkeypatch):
    monkeypatch.setattr(amx, "may_repack", lambda file: False)
    assert engine(tiny_model, repack=True).context.layout.repack is False


async def test_a_deterministic_worker_has_kernels_of_its_own(engine, tiny_model):
    assert engine(tiny_model, batch_invariant=True).context.layout.kv_type is None
    with pytest.raises(InputError, match="Leave out --flash-attention"):
        engine(tiny_model, batch_invariant=True, flash_attention=True)
