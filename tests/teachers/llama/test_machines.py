"""Plans for machines that the tests do not run on, from their figures."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from sdgq.errors import InputError
from sdgq.teachers.llama import hardware, native
from sdgq.teachers.llama.locate import locate
from sdgq.teachers.llama.shape import Shape, read_shape
from sdgq.teachers.llama.sizing import Machine, RequestedLayout, choose_layout, memory_needed
from sdgq.worker.settings import Settings, prepare

FOUR_B = Shape(2_500_000_000, 36, 32, 40960, 147456, 607744, 157696)
DEFAULTS = RequestedLayout()
CARD = Machine(8, 32e9, 7.5e9)


@pytest.mark.parametrize("psutil_works", [True, False])
def test_a_mac_of_8_gb_takes_the_default_model(monkeypatch, psutil_works):
    def virtual_memory():
        if not psutil_works:
            raise RuntimeError("host_statistics64(HOST_VM_INFO64) syscall failed")
        return SimpleNamespace(total=8 * 2**30, available=1.9e9)

    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("psutil.virtual_memory", virtual_memory)
    monkeypatch.setattr("os.sysconf", {"SC_PHYS_PAGES": 2**19, "SC_PAGE_SIZE": 2**14}.get)
    layout = choose_layout(FOUR_B, Machine(4, hardware.free_memory(), 5.7e9, shares_memory=True), DEFAULTS)
    assert layout.gpu_layers == 37 and layout.concurrency > 5 and memory_needed(FOUR_B, layout) < 5e9


@pytest.mark.parametrize(
    ("names", "quant", "gpu", "is_fetched"),
    [
        (["m-Q4_K_M.gguf"], "Q4_K_M", None, False),
        (["m-Q4_K_M.gguf"], "Q4_K_M", native.Gpu("Metal", 8 * 10**9, shares_memory=True), False),
        (["m-Q4_K_M.gguf"], "Q4_K_M", native.Gpu("CUDA", 8 * 10**9), True),
        (["config.json", "model.safetensors"], "Q8_0", None, False),
        (["config.json", "model.safetensors"], "Q4_0", None, True),
        (["config.json", "model.safetensors"], None, None, True),
    ],
)
def test_a_model_that_cannot_fit_is_refused_before_its_download(tmp_path, monkeypatch, names, quant, gpu, is_fetched):
    def fetch(repo, name, **_):
        if name != "config.json":
            raise InputError("The download began.")
        (tmp_path / name).write_text('{"architectures": ["LlamaForCausalLM"]}')
        return tmp_path / name

    siblings = [SimpleNamespace(rfilename=name) for name in names]
    info = SimpleNamespace(siblings=siblings, safetensors=SimpleNamespace(total=4.5e9))
    monkeypatch.setenv("SDGQ_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.model_info", lambda repo: info)
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda url: SimpleNamespace(size=9e9))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", fetch)
    monkeypatch.setattr(hardware, "free_memory", lambda: 4e9)
    monkeypatch.setattr(native, "gpus", lambda: [gpu] if gpu else [])
    with pytest.raises(InputError, match="download began" if is_fetched else r"4\.0 GB is free. Use a smaller model"):
        prepare(Settings(model=f"org/repo:{quant}" if quant else "org/repo"))


@pytest.mark.parametrize("free", [3.4e9, 3.8e9, 4.2e9, 4.5e9, 4.52e9])
def test_requests_that_cost_no_more_memory_than_one_are_not_given_up(free):
    assert choose_layout(FOUR_B, Machine(4, free), DEFAULTS).concurrency == 5


def test_where_each_request_costs_a_context_a_tight_machine_runs_one():
    assert choose_layout(FOUR_B, Machine(4, 5.5e9), RequestedLayout(batch_invariant=True)).concurrency == 1


@pytest.mark.parametrize("layers", [-1, 37, 999])
def test_asking_for_all_layers_gives_the_plan_that_fits_the_card(layers):
    layout = choose_layout(FOUR_B, CARD, RequestedLayout(gpu_layers=layers))
    assert layout == choose_layout(FOUR_B, CARD, DEFAULTS) and memory_needed(FOUR_B, layout) < 7.5e9


def test_layers_that_cannot_fit_the_card_are_refused_with_a_number_that_does():
    with pytest.raises(InputError, match=r"9\.9 GB on the GPU, and 7\.5 GB is free. --gpu-layers 24 would fit"):
        choose_layout(FOUR_B, CARD, RequestedLayout(concurrency=64, gpu_layers=99))
    assert choose_layout(FOUR_B, CARD, RequestedLayout(concurrency=64, gpu_layers=24)).gpu_layers == 24


@pytest.mark.parametrize("machine", [CARD, Machine(4, 8e9), Machine(4, 32e9, 2e9)])
def test_a_projector_is_planned_for_and_the_plan_holds_when_a_worker_repeats_it(machine):
    seeing = replace(FOUR_B, projector_bytes=900_000_000)
    plain, layout = (choose_layout(shape, machine, DEFAULTS) for shape in (FOUR_B, seeing))
    assert (layout.gpu_layers, layout.concurrency) < (plain.gpu_layers, plain.concurrency)
    again = RequestedLayout(layout.concurrency, layout.context, gpu_layers=layout.gpu_layers)
    assert choose_layout(seeing, machine, again) == layout


def test_a_projector_beside_the_model_adds_its_size(tiny_model, tmp_path):
    (tmp_path / "m.gguf").symlink_to(tiny_model)
    layout = choose_layout(alone := read_shape(locate(str(tmp_path / "m.gguf"))), CARD, DEFAULTS)
    (tmp_path / "mmproj-m.gguf").write_bytes(bytes(1000))
    assert memory_needed(read_shape(locate(str(tmp_path / "m.gguf"))), layout) == memory_needed(alone, layout) + 1000


@pytest.mark.parametrize(("concurrency", "slots"), [(2, 10), (32, 64), (64, 96), (248, 256)])
def test_spare_slots_grow_with_the_batch_unless_each_has_a_recurrent_state(concurrency, slots):
    machine, wanted = Machine(4, 1e12), RequestedLayout(concurrency)
    assert choose_layout(FOUR_B, machine, wanted).slots == slots
    assert choose_layout(replace(FOUR_B, is_recurrent=True), machine, wanted).slots == concurrency + 8
