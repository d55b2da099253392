"""The Llama architecture, which Mistral, Qwen, SmolLM3 and SmolVLM's language model have too, or nearly."""

import math
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from sdgq.teachers.llama.convert.folder import Config, Tensors, gguf_name, weights

ARCHITECTURES = {
    "LlamaForCausalLM": "llama",
    "MistralForCausalLM": "llama",
    "Qwen2ForCausalLM": "qwen2",
    "Qwen3ForCausalLM": "qwen3",
    "SmolLM3ForCausalLM": "smollm3",
}
"""With llama.cpp's name for each."""
_NO_ROPE_EVERY = 4
_OWN_TENSORS = ("lm_head.", "model.text_model.")
"""Of a model that also has eyes."""


def architecture(config: Config) -> str:
    return ARCHITECTURES.get(config["architectures"][0], "llama")


def check(config: Config) -> None:
    """Refuse what llama.cpp would not load, or would run wrongly without a word."""
    name, rope = architecture(config), _rope(config)
    scaling, layers = rope.get("rope_type", "default"), config.get("layer_types")
    # llama.cpp leaves the rotation out of every fourth layer of a SmolLM3, whatever its file says.
    rotated = enumerate(config.get("no_rope_layers") or (), 1)
    is_usual = all(bool(has_rope) == bool(layer % _NO_ROPE_EVERY) for layer, has_rope in rotated)
    faults = {
        "it has a sliding window": "sliding_attention" in layers if layers else config.get("use_sliding_window"),
        f"it scales its positions by {scaling}": scaling != "default" and (name, scaling) != ("llama", "llama3"),
        "it rotates other layers than llama.cpp would": not is_usual,
        "its activation is not SiLU": config.get("hidden_act", "silu") not in ("silu", "swish"),
        f"it has biases that llama.cpp's {name} lacks": name in ("qwen3", "smollm3")
        and (config.get("attention_bias") or config.get("mlp_bias")),
        "its heads do not add up to its width": name == "qwen2"
        and _head_size(config) * config["num_attention_heads"] != config["hidden_size"],
    }
    if found := [fault for fault, is_so in faults.items() if is_so]:
        raise ValueError(", and ".join(found))


def _rope(config: Config) -> Config:
    rope = {"rope_theta": config.get("rope_theta", 10000.0)}
    rope |= config.get("rope_scaling") or config.get("rope_parameters") or {}
    return rope | ({"rope_type": rope["type"]} if "type" in rope else {})


def _head_size(config: Config) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def add_shape(writer: gguf.GGUFWriter, folder: Path, config: Config) -> None:
    if (modules := folder / "modules.json").exists() and "Pooling" in modules.read_text():
        raise ValueError("it is an embedding model")
    # llama.cpp gives a Mistral no sliding window, which makes no difference until the window is full.
    window = config.get("sliding_window") if config["architectures"] == ["MistralForCausalLM"] else None
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(int(min(config["max_position_embeddings"], window or math.inf)))
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads") or config["num_attention_heads"])
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(_rope(config)["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def tensors(folder: Path, config: Config) -> Tensors:
    is_qwen = architecture(config).startswith("qwen")
    family = gguf.MODEL_ARCH.QWEN3 if is_qwen else gguf.MODEL_ARCH.LLAMA
    names = gguf.get_tensor_name_map(family, config["num_hidden_layers"])
    if _rope(config).get("rope_type") == "llama3":
        yield "rope_freqs.weight", _llama3_rope_factors(_rope(config), _head_size(config)).astype(np.float32)
    for key, tensor in weights(folder, _OWN_TENSORS if "vision_config" in config else ("",)):
        if not key.endswith("inv_freq"):
            is_rotary = ".q_proj." in key or ".k_proj." in key
            arranged = _interleave_halves(tensor, _head_size(config)) if is_rotary and not is_qwen else tensor
            name = gguf_name(names, key.replace("text_model.", ""))
            yield name, arranged.astype(np.float32 if tensor.ndim == 1 else np.float16)


def _interleave_halves(tensor: NDArray[Any], head_size: int) -> NDArray[Any]:
    """Transformers rotates a head's two halves against each other; llama.cpp rotates neighbours, but for Qwen."""
    return tensor.reshape(-1, 2, head_size // 2, *tensor.shape[1:]).swapaxes(1, 2).reshape(tensor.shape)


def _llama3_rope_factors(rope: Config, head_size: int) -> NDArray[Any]:
    """Llama 3 slows its long wavelengths by `factor`, keeps the short ones, and blends those between."""
    wavelengths = 2 * math.pi * rope["rope_theta"] ** (np.arange(0, head_size, 2) / head_size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = np.clip((turns - low) / (high - low), 0, 1)
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]))
