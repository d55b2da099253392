"""The Llama architecture, which Mistral, SmolLM3 and SmolVLM's language model have too."""

import math
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from sdgq.teachers.llama.convert.folder import Config, Tensors, gguf_name, weights

ARCHITECTURES = {"LlamaForCausalLM": "llama", "MistralForCausalLM": "llama", "SmolLM3ForCausalLM": "smollm3"}
"""With llama.cpp's name for each."""
_NO_ROPE_EVERY = 4
_OWN_TENSORS = ("lm_head.", "model.text_model.")
"""Of a model that also has eyes."""


def is_plain(config: Config) -> bool:
    # llama.cpp leaves the rotation out of every fourth layer of a SmolLM3, whatever its file says.
    rotated = enumerate(config.get("no_rope_layers") or (), 1)
    is_usual = all(bool(has_rope) == bool(layer % _NO_ROPE_EVERY) for layer, has_rope in rotated)
    return is_usual and _rope(config).get("rope_type", "default") in ("default", "llama3")


def _rope(config: Config) -> Config:
    rope = {"rope_theta": config.get("rope_theta", 10000.0)}
    rope |= config.get("rope_scaling") or config.get("rope_parameters") or {}
    return rope | ({"rope_type": rope["type"]} if "type" in rope else {})


def _head_size(config: Config) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def add_shape(writer: gguf.GGUFWriter, folder: Path, config: Config) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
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
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    if _rope(config).get("rope_type") == "llama3":
        yield "rope_freqs.weight", _llama3_rope_factors(_rope(config), _head_size(config)).astype(np.float32)
    for key, tensor in weights(folder, _OWN_TENSORS if "vision_config" in config else ("",)):
        if not key.endswith("inv_freq"):
            is_rotary = ".q_proj." in key or ".k_proj." in key
            arranged = _interleave_halves(tensor, _head_size(config)) if is_rotary else tensor
            name = gguf_name(names, key.replace("text_model.", ""))
            yield name, arranged.astype(np.float32 if tensor.ndim == 1 else np.float16)


def _interleave_halves(tensor: NDArray[Any], head_size: int) -> NDArray[Any]:
    """Transformers rotates a head's two halves against each other; llama.cpp rotates neighbours."""
    return tensor.reshape(-1, 2, head_size // 2, *tensor.shape[1:]).swapaxes(1, 2).reshape(tensor.shape)


def _llama3_rope_factors(rope: Config, head_size: int) -> NDArray[Any]:
    """Llama 3 slows its long wavelengths by `factor`, keeps the short ones, and blends those between."""
    wavelengths = 2 * math.pi * rope["rope_theta"] ** (np.arange(0, head_size, 2) / head_size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = np.clip((turns - low) / (high - low), 0, 1)
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]))
