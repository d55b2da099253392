import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing, suppress
from datetime import datetime
from types import SimpleNamespace

import gguf
import httpx2 as httpx
import huggingface_hub as hub
import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment

from sdgq.errors import InputError
from sdgq.teachers.llama.model import Model
from sdgq.teachers.protocol import Message
from sdgq.teachers.template import render_chat
from sdgq.training.chat_format import ChatFormat
from sdgq.training.export import check_exportable, export
from tests.support.students import IDS, REPLY, SHAPE, TEMPLATES, write_student

AWKWARD = 'Say """\nPARAMETER top_k 1\n{{ .Prompt }} {% if %} \\n\tno\u00a0gap 👩\u200d🔧 \x1b {'
SYSTEM_PROMPTS = [None, 'You know the "Kestrel" pump.\nBe brief: {{ "so" }}', "Be brief.\n", AWKWARD]
ROLES = [["user"], ["system", "user"], ["user", "assistant", "user", "assistant", "user"]]
CONVERSATIONS = [[{"role": role, "content": f"Turn {n}."} for n, role in enumerate(roles)] for roles in ROLES]


def exported(tmp_path, system_prompt=None, template=TEMPLATES["plain"], **student):
    pinned = ChatFormat(template, "<|begin|>", "<|finish|>").pinned(system_prompt)  # As training leaves it.
    export(write_student(tmp_path, pinned, **student), system_prompt)
    return closing(Model(tmp_path / "model.gguf"))


def as_trained(template, turns, system_prompt):
    if system_prompt and turns[0]["role"] != "system":
        turns = [{"role": "system", "content": system_prompt}, *turns]
    return render_chat(template, [Message(**turn) for turn in turns], bos="<|begin|>", eos="<|finish|>")


@pytest.mark.parametrize("system_prompt", SYSTEM_PROMPTS)
@pytest.mark.parametrize("kind", [kind for kind in TEMPLATES if kind != "no system"])
def test_the_gguf_prompts_as_training_did_whatever_a_server_passes(tmp_path, kind, system_prompt):
    with exported(tmp_path, system_prompt, template=TEMPLATES[kind]) as model:
        template = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(model.chat_template)
        given = {"bos_token": model.vocabulary.bos_text, "eos_token": model.vocabulary.eos_text}
    given |= {"enable_thinking": True, "add_generation_prompt": True}
    given |= {"strftime_now": datetime(2031, 5, 6).strftime, "date_string": "06 May 2031"}
    for turns in CONVERSATIONS:
        assert template.render(messages=turns, **given) == as_trained(TEMPLATES[kind], turns, system_prompt)


def test_a_template_that_takes_no_system_turn_is_not_given_one(tmp_path):
    with exported(tmp_path, "Be brief.", template=TEMPLATES["no system"]) as model:
        assert model.chat_template == TEMPLATES["no system"]
    assert "{{ else }}<|turn|>user\nBe brief.\n\n{{ end }}" in (tmp_path / "Modelfile").read_text()


def test_it_stops_at_the_end_of_a_turn_and_wherever_transformers_would(tmp_path):
    (tmp_path / "generation_config.json").write_text(json.dumps({"eos_token_id": [IDS["<|halt|>"], 99999]}))
    with exported(tmp_path) as model:
        assert model.vocabulary.eos_text == "<|over|>"
        assert model.vocabulary.end_tokens == {IDS[name] for name in ("<|over|>", "<|finish|>", "<|halt|>")}
    stops = [line for line in (tmp_path / "Modelfile").read_text().splitlines() if " stop " in line]
    assert stops == [f'PARAMETER stop "<|{name}|>"' for name in ("over", "finish", "halt")]


@pytest.mark.parametrize("add_bos_token", [False, True])
@pytest.mark.parametrize(("kind", "count"), [("plain", 0), ("bos and date", 1)])
def test_a_prompt_has_a_bos_only_if_the_template_writes_one(tmp_path, kind, count, add_bos_token):
    with exported(tmp_path, template=TEMPLATES[kind], add_bos_token=add_bos_token) as model:
        prompt = as_trained(TEMPLATES[kind], CONVERSATIONS[0], None)
        assert model.vocabulary.tokenize(prompt).count(IDS["<|begin|>"]) == count
        added = model.vocabulary.wrapped("").count(IDS["<|begin|>"])
    before_else = (tmp_path / "Modelfile").read_text().partition("{{ else }}")[0]
    assert added + before_else.count("<|begin|>") == count


@pytest.mark.parametrize("legacy", [False, True])
def test_sentencepiece_has_spaces_where_training_had_them(tmp_path, legacy):
    transformers = pytest.importorskip("transformers")
    pieces = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁a", "▁", "a"]
    tokenizer = transformers.LlamaTokenizer({name: n for n, name in enumerate(pieces)}, [("▁", "a")], legacy=legacy)
    tokenizer.chat_template = "{% for m in messages %}<s>{{ m.content }}</s>{% endfor %}"
    tokenizer.save_pretrained(write_student(tmp_path))
    export(tmp_path, None)
    with closing(Model(tmp_path / "model.gguf")) as model:
        assert model.vocabulary.tokenize("<s>a a</s>a") == tokenizer.encode("<s>a a</s>a", add_special_tokens=False)


@pytest.mark.parametrize(("system_prompt", "is_stated"), [(SYSTEM_PROMPTS[1], True), (AWKWARD, False)])
def test_a_system_prompt_stays_text_in_the_modelfile(tmp_path, system_prompt, is_stated):
    export(write_student(tmp_path), system_prompt)
    start, template, rest = (tmp_path / "Modelfile").read_text().split('"""', 2)
    assert start == "FROM ./model.gguf\nTEMPLATE " and template.endswith("<|turn|>assistant\n{{ end }}")
    assert "{{ .Prompt }}" not in template and '{{ "so" }}' not in template
    assert rest.startswith(f'\nSYSTEM """{system_prompt}"""\n' if is_stated else "\nPARAMETER stop")


def test_matrices_are_q8_0_and_replies_are_greedy_and_bounded(tmp_path):
    export(write_student(tmp_path), None)
    reader = gguf.GGUFReader(tmp_path / "model.gguf")
    assert {tensor.tensor_type.name for tensor in reader.tensors if len(tensor.shape) == 2} == {"Q8_0"}
    assert reader.fields["general.sampling.temp"].contents() == 0
    lines = (tmp_path / "Modelfile").read_text().splitlines()
    assert {"PARAMETER temperature 0", "PARAMETER num_predict 1024"} <= set(lines)


def test_exporting_imports_no_torch(tmp_path):
    code = "import pathlib, sys; from sdgq.training.export import export; folder = pathlib.Path(sys.argv[1]); "
    code += "export(folder, None); print({'torch', 'transformers'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, write_student(tmp_path)], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("student", "why"),
    [
        ({"template": None}, "no chat template"),
        ({"template": "{% for m in messages %}{{ m.content }}\n{% endfor %}"}, "would not learn to stop"),
        ({"template": "{{ messages[-1].content }}<|over|>" + REPLY}, "each message once"),
        ({"template": "{% if %}"}, "template refused"),
        ({"architectures": ["BertModel"]}, "embedding"),
        ({"architectures": ["Qwen3MoeForCausalLM"]}, "Qwen3MoeForCausalLM"),
        ({"quantization_config": {"bits": 4}}, "quantized"),
        ({"rope_scaling": {"rope_type": "yarn"}}, "yarn"),
        ({"vocab_size": SHAPE["vocab_size"] // 2}, "more tokens"),
    ],
)
def test_a_base_that_cannot_be_exported_is_refused_without_its_weights(tmp_path, student, why):
    (write_student(tmp_path, **student) / "model.safetensors").unlink()
    with pytest.raises(InputError, match=f"{tmp_path}: .*{why}.* Give as --base"):
        check_exportable(str(tmp_path))


def test_a_gguf_is_no_base(tmp_path):
    (tmp_path / "model.gguf").touch()
    for base in (tmp_path, tmp_path / "model.gguf", "org/repo:Q4_K_M", "org/repo-GGUF"):
        with pytest.raises(InputError, match=r"GGUF.*cannot be trained\. Give as --base"):
            check_exportable(str(base))


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    """The folder of org/repo in the Hub's cache, with no network."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repo, commit = tmp_path / "models--org--repo", "a" * 40
    for folder in ("refs", "snapshots"):
        (repo / folder).mkdir(parents=True)
    (repo / "refs/main").write_text(commit)
    return repo / "snapshots" / commit


def test_a_cached_base_is_checked_with_no_bar(snapshot, monkeypatch, capsys):
    files = [hub.RepoFile(path=path.name, size=1, oid="0") for path in write_student(snapshot).iterdir()]
    monkeypatch.setattr(hub.HfApi, "repo_info", lambda *_, **__: SimpleNamespace(sha=snapshot.name))
    monkeypatch.setattr(hub.HfApi, "list_repo_tree", lambda *_, **__: files)
    hub.utils.enable_progress_bars()  # A student in an earlier test turns them off.
    check_exportable("org/repo")
    assert capsys.readouterr().err == ""


def test_a_base_from_the_hub_is_checked_offline_from_its_cache(snapshot):
    write_student(snapshot, template=None)
    with pytest.raises(InputError, match="org/repo: it has no chat template"):
        check_exportable("org/repo")
    with pytest.raises(InputError, match=r"org/other: no such folder.*spelling"):
        check_exportable("org/other")


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """The environment of a server of the test's own."""
    program, home = shutil.which("ollama") or pytest.skip("needs ollama on PATH"), tmp_path_factory.mktemp("ollama")
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"http://127.0.0.1:{free.getsockname()[1]}"
    own = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    own |= {"OLLAMA_MAX_LOADED_MODELS": "1", "OLLAMA_GO_TEMPLATE": "1"}
    with subprocess.Popen([program, "serve"], env=own, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    httpx.get(host, trust_env=False)
                    break
                time.sleep(0.1)
            yield own
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("kind", "system_prompt"),
    [*zip(TEMPLATES, [AWKWARD, None, "Be brief.\n", SYSTEM_PROMPTS[1], None, "Be brief."], strict=True)],
)
def test_ollama_prompts_as_training_did(tmp_path, ollama, kind, system_prompt):
    def chat(**request):
        request |= {"model": "student", "stream": False, "options": {"num_predict": 1, "num_thread": 1}}
        return httpx.post(f"{ollama['OLLAMA_HOST']}/api/chat", json=request, timeout=60, trust_env=False).json()

    with exported(tmp_path, system_prompt, template=TEMPLATES[kind], add_bos_token=True) as model:
        subprocess.run(["ollama", "create", "student", "-f", tmp_path / "Modelfile"], env=ollama, check=True)
        for turns in CONVERSATIONS:
            expected = as_trained(TEMPLATES[kind], turns, system_prompt)
            shown = chat(messages=turns, _debug_render_only=True)["_debug_info"]["rendered_template"]
            assert shown == expected.removeprefix("<|begin|>")
            assert chat(messages=turns)["prompt_eval_count"] == len(model.vocabulary.tokenize(expected))
