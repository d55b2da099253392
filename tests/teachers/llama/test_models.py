import json
from dataclasses import replace
from types import SimpleNamespace

import gguf
import numpy as np
import pytest

from sdgq import waits
from sdgq.api import evaluate
from sdgq.config.options import EvalOptions
from sdgq.errors import InputError, SdgqError
from sdgq.teachers.llama import hardware, native
from sdgq.teachers.llama.convert import write
from sdgq.teachers.llama.huge_pages import large_buffers
from sdgq.teachers.llama.load import plan
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.shape import Shape, read_shape
from sdgq.teachers.llama.sizing import Machine, RequestedLayout, choose_layout, memory_needed
from sdgq.teachers.protocol import Constraint, Request, Sampling
from sdgq.worker.settings import Settings, prepare
from tests.support.processes import until
from tests.support.students import write_student

SEVEN_B = Shape(4_400_000_000, 32, 32, 32768, 131072, 128000, 237568)


async def test_a_split_model_opens_from_any_part(engine, tiny_model, tmp_path):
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
        "huggingface_hub.hf_hub_download", lambda _, name, **__: fetched.append((name, caplog.text)) or tiny_model
    )
    assert locate("org/repo:q4_k_m").parts == locate("org/repo:q4_k_m").parts == (tiny_model,)
    (name, said), (projector, _) = sorted(fetched)
    assert projector == "mmproj-Q4_K_M.gguf"
    assert name == "m-Q4_K_M.gguf" and "5.00 GB" in said
    with pytest.raises(InputError, match=r"has no Q2_K file.*m-Q8_0.gguf"):
        locate("org/repo:Q2_K")


def test_a_download_tells_its_share_over_all_its_files(tiny_model, tmp_path, monkeypatch):
    size, told = tiny_model.stat().st_size, []

    def download(repo, name, tqdm_class):
        arrived, written = tqdm_class(total=size), tqdm_class(total=size)
        arrived.update(size / 2)
        written.update(size / 4)
        share = "75%" if told else "25%"
        told.append(until(lambda: [wait for wait in waits.on_this_machine() if share in wait], 30)[0])
        return tiny_model

    files = [SimpleNamespace(rfilename=name) for name in ("m-Q4_K_M.gguf", "mmproj-F16.gguf")]
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda url: SimpleNamespace(size=size))
    monkeypatch.setattr("huggingface_hub.model_info", lambda *_, **__: SimpleNamespace(siblings=files))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    locate("org/repo")
    assert len(told) == 2 and told[0].startswith("Fetching org/repo")


@pytest.fixture
def convertible(tmp_path, monkeypatch):
    """A folder of safetensors, which is also `org/repo` on the Hub."""
    folder = write_student(tmp_path / "weights")
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("sdgq.teachers.llama.hub.download", lambda *_: folder)
    return folder


def file_type(model, **how):
    fields = gguf.GGUFReader(locate(model, **how).parts[0]).fields
    return gguf.LlamaFileType(fields["general.file_type"].contents()).name


@pytest.mark.parametrize("is_on_hub", [False, True])
@pytest.mark.parametrize(("fast_from", "usual"), [(10_000, "MOSTLY_Q4_0"), (100_000, "MOSTLY_Q8_0")])
def test_only_a_large_model_is_converted_to_four_bits_unasked(convertible, monkeypatch, is_on_hub, fast_from, usual):
    monkeypatch.setattr("sdgq.teachers.llama.convert._FAST_FROM_PARAMETERS", fast_from)
    model = "org/repo" if is_on_hub else str(convertible)
    assert [file_type(model), file_type(model, precise=True), file_type(model)] == [usual, "MOSTLY_Q8_0", usual]
    assert [file_type(f"{model}:f16"), file_type(f"{model}:Q4_0", precise=True)] == ["MOSTLY_F16", "MOSTLY_Q4_0"]
    with pytest.raises(InputError, match="cannot quantize to Q3_K"):
        locate(f"{model}:Q3_K")


def test_a_base_is_scored_as_precisely_as_its_student(convertible, monkeypatch):
    monkeypatch.setattr("sdgq.teachers.llama.convert._FAST_FROM_PARAMETERS", 1)
    [scored] = evaluate._models(EvalOptions("dataset", model=[str(convertible)]))
    exact, base, teacher = (
        prepare(one)[1].fingerprint
        for one in (Settings(model=f"{convertible}:Q8_0"), scored, Settings(model=str(convertible)))
    )
    assert base == exact != teacher


def test_weights_that_are_cut_off_are_named(convertible):
    path = convertible / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-100])
    for model in (str(convertible), f"{convertible}:Q8_0"):
        with pytest.raises(InputError, match=r"model\.safetensors.*Download the model again"):
            locate(model)


def test_what_is_no_model_says_how_to_get_one(tmp_path, tiny_model):
    (tmp_path / "config.json").write_text(json.dumps({"architectures": ["Qwen3MoeForCausalLM"]}))
    with pytest.raises(InputError, match=r"Qwen3MoeForCausalLM.*convert_hf_to_gguf"):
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


def test_a_gpu_that_shares_the_memory_adds_none(tiny_model, monkeypatch):
    large = replace(SEVEN_B, weight_bytes=18_000_000_000)
    assert choose_layout(large, Machine(4, 2e9, 22e9), RequestedLayout()).gpu_layers > 30
    with pytest.raises(InputError, match=r"2\.0 GB is free"):
        choose_layout(large, Machine(4, 2e9, 22e9, shares_memory=True), RequestedLayout())
    monkeypatch.setattr(native, "gpus", lambda: [native.Gpu("Metal", 22 * 10**9, shares_memory=True)])
    monkeypatch.setattr(hardware, "free_memory", lambda: 203e6)
    with pytest.raises(InputError, match="is free"):
        plan(locate(str(tiny_model)), RequestedLayout())


def test_efficiency_cores_get_no_thread(tmp_path, monkeypatch):
    for cpu in range(8):
        (folder := tmp_path / f"cpu{cpu}/topology").mkdir(parents=True)
        (folder / "thread_siblings_list").write_text(str(cpu // 2 if cpu < 4 else cpu))
    (tmp_path / "fast").write_text("0-3\n")
    for name, value in {"CPUS": tmp_path, "PERFORMANCE_CPUS": tmp_path / "fast", "CGROUPS": tmp_path}.items():
        monkeypatch.setattr(hardware, name, value, raising=False)
    for allowed, cores in ((range(8), 2), (range(4, 7), 3)):
        monkeypatch.setattr("os.sched_getaffinity", lambda _, allowed=allowed: set(allowed), raising=False)
        assert hardware.physical_cores() == cores
    monkeypatch.delattr("os.sched_getaffinity")
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("subprocess.run", lambda *_, **__: SimpleNamespace(stdout="6\n"))
    assert hardware.physical_cores() == 6


GEMMA_4 = {
    "block_count": 30,
    "attention.head_count_kv": ([8] * 5 + [2]) * 5,
    "attention.sliding_window_pattern": ([True] * 5 + [False]) * 5,
    **{f"attention.{part}_length{kind}": n for part in ("key", "value") for kind, n in (("", 512), ("_swa", 256))},
}


@pytest.mark.parametrize(
    ("header", "kv_bytes"),
    [
        ({}, 8 * 2 * 128 * 2),
        (GEMMA_4, 225_280),
        (GEMMA_4 | {"attention.shared_kv_layers": 12}, 225_280 * 18 // 30),
        ({"attention.head_count_kv": [0, 2] * 4}, 4 * 2 * 128 * 2),
        ({"full_attention_interval": 4}, 2 * 2 * 128 * 2),
        ({"attention.head_count_kv": 1, "attention.key_length": 576, "attention.key_length_mla": 192}, 8 * 576 * 2),
    ],
)
def test_the_cache_is_summed_over_the_layers_that_keep_one(tiny_model, tmp_path, header, kv_bytes):
    writer = gguf.GGUFWriter(tmp_path / "m.gguf", "llama")
    for field in gguf.GGUFReader(tiny_model).fields.values():
        if field.name.startswith("tokenizer."):
            writer.add_key_value(field.name, field.contents(), *field.types[:2])
    usual = {"block_count": 8, "embedding_length": 256, "attention.head_count": 4, "attention.head_count_kv": 2}
    for key, value in (usual | header).items():
        (writer.add_array if isinstance(value, list) else writer.add_uint32)(f"llama.{key}", value)
    write(writer)
    assert read_shape(locate(str(tmp_path / "m.gguf"))).kv_bytes_per_token == kv_bytes


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "array", "items": {"enum": [1, 2]}, "uniqueItems": True, "maxItems": 2},
        {"enum": [1, 2], "if": {"const": 1}, "then": {"minimum": 1}},
        {"oneOf": [{"enum": [1, 2]}, {"enum": [2, 3]}]},
    ],
)
async def test_a_schema_with_what_cannot_be_enforced_still_constrains(engine, tiny_model, schema):
    request = Request(prompt="abc", constraint=Constraint(kind="json", source=json.dumps(schema)))
    assert isinstance(json.loads((await engine(tiny_model).complete(request)).text), list | int)


@pytest.fixture
def offline(tiny_model, tmp_path, monkeypatch):
    """Puts files in the Hub's cache as another program would, and cuts the Hub off."""
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path / "own"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)

    def put(*names):
        for name in names:
            (path := tmp_path / "models--org--repo/snapshots/abc" / name).parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(tiny_model)

    return put


@pytest.mark.parametrize(
    ("names", "quant", "chosen"),
    [
        (["m-Q4_K_M.gguf", "m-Q8_0.gguf"], "Q4_K_M", "m-Q4_K_M.gguf"),
        (
            ["mtp-m-Q4_0.gguf", "eagle3-m-Q4_0.gguf", "the-long-name-MTP-Q4_0.gguf"],
            "Q4_0",
            "the-long-name-MTP-Q4_0.gguf",
        ),
        (["m-q4_k_m-imat.gguf", "m-q4_k_s.gguf"], "Q4_K_M", "m-q4_k_m-imat.gguf"),
        (["m-q4_0-i.gguf", "m-Q4_0_4_4.gguf", "the-long-name.Q4_0.gguf"], "Q4_0", "the-long-name.Q4_0.gguf"),
    ],
)
def test_a_model_in_the_hubs_cache_is_found_offline_by_its_quant(offline, names, quant, chosen):
    offline(*names)
    assert locate(f"org/repo:{quant}").parts[0].name == chosen


def test_a_draft_is_never_taken_for_the_model(offline):
    offline("mtp-m-Q4_0.gguf", "m-Q4_K_M.gguf")
    with pytest.raises(SdgqError, match="Cannot download"):
        locate("org/repo:Q4_0")


@pytest.mark.parametrize(("rotated", "is_converted"), [([1, 1, 1, 0], True), ([1, 0, 1, 0], False)])
def test_a_smollm3_converts_with_no_bos_unless_llama_cpp_would_rotate_other_layers(tmp_path, rotated, is_converted):
    from safetensors.numpy import save_file

    config = {"architectures": ["SmolLM3ForCausalLM"], "no_rope_layers": rotated, "num_hidden_layers": 4}
    config |= {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2, "vocab_size": 3}
    config |= {"max_position_embeddings": 64, "rms_norm_eps": 1e-6, "rope_theta": 5e6}
    split = {"type": "Split", "pattern": {"Regex": r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|\s+"}}
    tokenizer = {"model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"]}}
    tokenizer["pre_tokenizer"] = {"pretokenizers": [split, {"type": "ByteLevel"}]}
    for name, content in {"config.json": config, "tokenizer.json": tokenizer}.items():
        (tmp_path / name).write_text(json.dumps(content))
    save_file({"model.embed_tokens.weight": np.ones((3, 32), np.float32)}, tmp_path / "model.safetensors")
    if not is_converted:
        with pytest.raises(InputError, match="convert_hf_to_gguf"):
            locate(str(tmp_path))
        return
    fields = gguf.GGUFReader(locate(str(tmp_path)).parts[0]).fields
    stated = [fields[key].contents() for key in ("general.architecture", "tokenizer.ggml.add_bos_token")]
    assert stated == ["smollm3", False]
