"""A build whose AMX kernels crash."""

import signal

import pytest

from sdgq.teachers.llama import amx
from sdgq.teachers.llama.locate import locate


@pytest.fixture(autouse=True)
def built_for_amx(monkeypatch, tmp_path):
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path))
    monkeypatch.setattr(amx, "instruction_sets", lambda: "CPU : AVX512 = 1 | AMX_INT8 = 1")


def test_a_sound_build_runs_its_batch_and_repacks(tiny_model):
    file = locate(str(tiny_model))
    assert amx._exit_code_of_a_batch(file) == 0 and amx.may_repack(file)


def test_a_build_that_crashes_is_tried_once_and_the_remedy_is_given_each_time(tiny_model, monkeypatch, caplog):
    codes = [-signal.SIGILL]
    monkeypatch.setattr(amx, "_exit_code_of_a_batch", lambda file: codes.pop())
    assert [amx.may_repack(locate(str(tiny_model))) for _ in range(2)] == [False, False]
    assert caplog.text.count("CXXFLAGS=-fno-dse pip install") == 2
