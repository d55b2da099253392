import json
from types import SimpleNamespace

import pytest

from sdgq.errors import InputError
from sdgq.teachers.llama import hardware
from sdgq.teachers.llama.huge_pages import large_buffers
from sdgq.teachers.llama.load import plan
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.sizing import Machine, RequestedLayout, Shape, choose_layout, memory_needed
from sdgq.teachers.protocol import Request, Sampling

SEVEN_B = Shape(4_400_000_000, 32, 32, 32768, 131072, 128000, 237568)


async def test_a_split_model_opens_from_any_part(engine, tiny_model, tmp_path):
    import gguf

    reader = gguf.GGUFReader(tiny_model)
    writer = gguf.GGUFWriter(tmp_path / "m.gguf", "llama", split_max_tensors=12)
    for field in reader.fields.values():
        if not field.name.startswith(("GGUF.", "general.architecture")):
            writer.add_key_value(field.name, field.contents(), *field.types[:2])
    for tensor in reader.tensors:
        writer.add_tensor(tensor.name, tensor.data, raw_dtype=tensor.tensor_type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    request = Request(prompt="abc", sampling=Sampling(max_tokens=8))
    assert await engine(tmp_path / "m-00002-of-00002.gguf").complete(request) == await engine(tiny_model).complete(
        request
    )

    (tmp_path / "m-00002-of-00002.gguf").unlink()
    with pytest.raises(InputError, match=r"00002-of-00002\.gguf: this part of the model is missing"):
        locate(str(tmp_path / "m-00001-of-00002.gguf"))


def test_a_hub_gguf_is_chosen_by_its_quant_and_its_size_is_said_first(tiny_model, tmp_path, monkeypatch, caplog):
    names, fetched = ["m-Q4_K_M.gguf", "m-IQ4_K_M.gguf", "m-Q8_0.gguf", "mmproj-Q4_K_M.gguf"], []
    files = [SimpleNamespace(rfilename=name) for name in names]
    caplog.set_level("INFO", "sdgq")
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda url: SimpleNamespace(size=2_500_000_000))
    monkeypatch.setattr("huggingface_hub.model_info", lambda *_, **__: SimpleNamespace(siblings=files))
    monkeypatch.setattr(
        "huggingface_hub.hf_hub_download", lambda _, name: fetched.append((name, caplog.text)) or tiny_model
    )
    assert locate("org/repo:q4_k_m").parts == locate("org/repo:q4_k_m").parts == (tiny_model,)
    [(name, said)] = fetched
    assert name == "m-Q4_K_M.gguf" and "2.50 GB" in said
    with pytest.raises(InputError, match=r"has no Q2_K file.*m-Q8_0.gguf"):
        locate("org/repo:Q2_K")


def test_what_is_no_model_says_how_to_get_one(tmp_path, tiny_model):
    (tmp_path / "config.json").write_text(json.dumps({"architectures": ["Qwen3ForCausalLM"]}))
    with pytest.raises(InputError, match=r"Qwen3ForCausalLM.*convert_hf_to_gguf"):
        locate(str(tmp_path))
    with pytest.raises(InputError, match="not a GGUF"):
        locate(str(tmp_path / "config.json"))
    (tmp_path / "cut.gguf").write_bytes(tiny_model.read_bytes()[:500])
    with pytest.raises(InputError, match="Download it again"):
        plan(locate(str(tmp_path / "cut.gguf")), RequestedLayout())


def test_a_fingerprint_follows_the_content_not_the_name(tiny_model, tmp_path):
    (tmp_path / "copy.gguf").write_bytes(tiny_model.read_bytes())
    (tmp_path / "tiny.gguf").write_bytes(tiny_model.read_bytes()[:-1] + b"?")
    original, copy, changed = (
        locate(str(p)).fingerprint() for p in (tiny_model, tmp_path / "copy.gguf", tmp_path / "tiny.gguf")
    )
    assert original == copy != changed


def test_defaults_shrink_to_the_memory_and_a_wish_that_cannot_fit_is_refused():
    large, small = (choose_layout(SEVEN_B, Machine(4, memory), RequestedLayout()) for memory in (32e9, 7.5e9))
    assert small.concurrency < large.concurrency and small.context == large.context
    assert memory_needed(SEVEN_B, small) <= 7.5e9
    with pytest.raises(InputError, match=r"needs 11\.2 GB.*--concurrency 27 would fit"):
        choose_layout(SEVEN_B, Machine(4, 7.5e9), RequestedLayout(concurrency=64))
    with pytest.raises(InputError, match="smaller model"):
        choose_layout(SEVEN_B, Machine(4, 3e9), RequestedLayout())


def test_gpu_layers_follow_the_gpus_memory():
    layers = [choose_layout(SEVEN_B, Machine(4, 32e9, gpu), RequestedLayout()).gpu_layers for gpu in (0, 4e9, 24e9)]
    assert layers[0] == 0 < layers[1] < layers[2] == 33


def test_a_control_groups_limits_are_heeded(tmp_path, monkeypatch):
    group = tmp_path / "pod"
    (group / "box").mkdir(parents=True)
    (tmp_path / "membership").write_text("0::/pod/box\n")
    for name, text in {"cpu.max": "150000 100000", "memory.max": "5000", "memory.stat": "anon 1000\nfile 3000"}.items():
        (group / name).write_text(text)
    monkeypatch.setattr(hardware, "CGROUPS", tmp_path)
    monkeypatch.setattr(hardware, "_MEMBERSHIP", tmp_path / "membership")
    assert (hardware.physical_cores(), hardware.free_memory()) == (1, 4000)


def test_workers_divide_the_cores(tiny_model, monkeypatch):
    monkeypatch.setattr(hardware, "physical_cores", lambda: 8)
    assert [plan(locate(str(tiny_model)), RequestedLayout(), workers).threads for workers in (1, 3, 9)] == [8, 2, 1]


def test_only_large_private_buffers_are_offered_huge_pages():
    maps = (
        "10000000-20000000 rw-p 00000000 00:00 0\n"
        "20000000-20001000 rw-p 00000000 00:00 0\n"
        "30000000-40000000 ---p 00000000 00:00 0\n"
        "40000000-50000000 rw-p 00000000 fe:00 7 /models/a b.gguf\n"
    )
    assert large_buffers(maps) == [(0x10000000, 0x10000000)]
