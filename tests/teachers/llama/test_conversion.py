"""Tiny random models, as transformers saves them, give the same tokens and logits in llama.cpp."""

import json
from contextlib import closing

import gguf
import numpy as np
import pytest

from benchmarks.conversion import TEXT, converted, reference
from sdgq.errors import InputError
from sdgq.teachers.llama.convert import convert
from sdgq.teachers.llama.model import Model
from tests.support.students import SHAPE, write_student, write_tokenizer

SHORT_TEXT = TEXT[:160]  # These vocabularies need a token a byte.
LLAMA3_ROPE = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "original_max_position_embeddings": 64}
LLAMA3_ROPE |= {"low_freq_factor": 1.0, "high_freq_factor": 4.0}
ROPE = {"rope_parameters": {"rope_type": "default", "rope_theta": 300.0}}


def save_random(folder, family, splitter, dtype, settings):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    no_tokens = dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"))
    config = transformers.AutoConfig.for_model(family, **SHAPE | ROPE | no_tokens | settings)
    model = transformers.AutoModelForCausalLM.from_config(config)
    # As they start, biases are 0, norms are 1 and attention is flat, and a mistake in any would not show.
    for name, weight in model.named_parameters():
        torch.nn.init.normal_(weight, mean=1.0 if "norm" in name else 0.0, std=0.3 if weight.ndim == 1 else 0.12)
    model.to(getattr(torch, dtype)).save_pretrained(folder, max_shard_size="300KB")
    write_tokenizer(folder, splitter)
    transformers.AutoTokenizer.from_pretrained(folder).save_pretrained(folder)


@pytest.mark.parametrize(
    ("family", "splitter", "dtype", "settings"),
    [
        ("llama", "smollm", "bfloat16", {"tie_word_embeddings": True}),
        ("llama", "llama", "float32", {"rope_parameters": LLAMA3_ROPE, "head_dim": 32}),
        ("llama", "llama", "float32", {"attention_bias": True, "mlp_bias": True}),
        ("smollm3", "llama", "bfloat16", {"tie_word_embeddings": True}),
        ("smollm3", "llama", "float32", {"tie_word_embeddings": False}),
        ("qwen2", "qwen", "bfloat16", {"tie_word_embeddings": True}),
        ("qwen2", "qwen", "float32", {"tie_word_embeddings": False}),
        ("qwen3", "qwen", "bfloat16", {"tie_word_embeddings": True, "head_dim": 32}),
        ("qwen3", "qwen", "float32", {"tie_word_embeddings": False, "head_dim": 16}),
    ],
)
def test_the_logits_are_those_of_transformers(tmp_path, family, splitter, dtype, settings):
    save_random(tmp_path, family, splitter, dtype, settings)
    tokens, expected = reference(tmp_path, SHORT_TEXT)
    for quant, tolerance in (("F16", 0.005), ("Q8_0", 0.08)):
        convert(tmp_path, tmp_path / "model.gguf", quant)
        own, logits = converted(str(tmp_path / "model.gguf"), SHORT_TEXT)
        assert own == tokens
        assert np.linalg.norm(logits - expected) < tolerance * np.linalg.norm(expected)


@pytest.mark.parametrize("splitter", ["smollm", "llama", "qwen"])
def test_text_is_split_as_the_tokenizer_splits_it(tmp_path, splitter):
    tokenizers = pytest.importorskip("tokenizers")
    write_tokenizer(write_student(tmp_path), splitter)
    convert(tmp_path, tmp_path / "model.gguf", "F16")
    text = f"{TEXT} DON'T pump 1234.\n<|over|>"
    expected = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode(text).ids
    with closing(Model(tmp_path / "model.gguf", weights=False)) as model:
        assert model.vocabulary.tokenize(text) == expected


@pytest.mark.parametrize(
    ("family", "settings", "why"),
    [
        ("Qwen2", {"use_sliding_window": True}, "sliding window"),
        ("Qwen3", {"layer_types": ["sliding_attention"]}, "sliding window"),
        ("Qwen2", {"rope_scaling": {"type": "yarn", "factor": 4.0}}, "by yarn"),
        ("Llama", {"rope_parameters": {"rope_type": "linear", "factor": 2.0}}, "by linear"),
        ("Qwen3", {"rope_parameters": LLAMA3_ROPE}, "by llama3"),
        ("Qwen3", {"attention_bias": True}, "biases"),
        ("Qwen2", {"head_dim": 32}, "heads"),
        ("Llama", {"hidden_act": "gelu"}, "activation"),
        ("Llama", {"quantization_config": {"bits": 4}}, "quantized"),
        ("Llama", {"vocab_size": 100}, "more tokens than its weights"),
        ("Qwen2Moe", {}, "Qwen2MoeForCausalLM"),
    ],
)
def test_what_llama_cpp_would_run_wrongly_is_refused(tmp_path, family, settings, why):
    write_student(tmp_path, architectures=[f"{family}ForCausalLM"], **settings)
    with pytest.raises(InputError, match=f"{why}.*convert_hf_to_gguf"):
        convert(tmp_path, tmp_path / "model.gguf", "F16")


def test_an_embedding_model_is_not_taken_for_the_chat_model_that_it_came_from(tmp_path):
    write_student(tmp_path, architectures=["Qwen3ForCausalLM"])
    (tmp_path / "modules.json").write_text(json.dumps([{"type": "sentence_transformers.models.Pooling"}]))
    with pytest.raises(InputError, match="embedding model"):
        convert(tmp_path, tmp_path / "model.gguf", "F16")


@pytest.mark.parametrize(("family", "key", "context"), [("Mistral", "llama", 128), ("Qwen2", "qwen2", 1024)])
def test_only_a_window_that_is_used_shortens_the_context(tmp_path, family, key, context):
    write_student(tmp_path, architectures=[f"{family}ForCausalLM"], sliding_window=128)
    convert(tmp_path, tmp_path / "model.gguf", "F16")
    assert gguf.GGUFReader(tmp_path / "model.gguf").fields[f"{key}.context_length"].contents() == context
