"""Safetensors of the Llama architecture to a quantized GGUF, without torch."""

import ctypes
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import llama_cpp
import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from sdgq.errors import InputError, SdgqError
from sdgq.teachers.llama import native
from sdgq.teachers.llama.convert_tokenizer import add_tokenizer, read_json

HOW_TO_GET_A_GGUF = (
    "Give a GGUF instead: look for one on huggingface.co and pass it as org/repo:Q4_K_M, "
    "or make one with llama.cpp's convert_hf_to_gguf.py."
)
QUANTS = ("Q4_0", "Q4_K_S", "Q4_K_M", "Q5_K_S", "Q5_K_M", "Q6_K", "Q8_0", "F16")
_ARCHITECTURES = {"LlamaForCausalLM", "MistralForCausalLM"}


def read_config(path: Path, name: str) -> dict[str, Any]:
    """The model's `config.json`, if it describes a model that `convert` can handle."""
    config = read_json(path)
    found = ", ".join(config.get("architectures") or ["unknown"])
    rope = _rope(config).get("rope_type", "default")
    if found not in _ARCHITECTURES or "quantization_config" in config or rope not in ("default", "llama3"):
        raise InputError.at(
            name, f"sdgq converts only plain Llama-architecture models, and this is {found}. {HOW_TO_GET_A_GGUF}"
        )
    return config


def convert(folder: Path, target: Path, quant: str) -> None:
    config = read_config(folder / "config.json", str(folder))
    unquantized = target.with_suffix(".f16")
    writer = gguf.GGUFWriter(unquantized, "llama", use_temp_file=True)
    try:
        _add_shape(writer, config)
        add_tokenizer(writer, folder, config)
        for name, tensor in _tensors(folder, config):
            writer.add_tensor(name, tensor.astype(np.float32 if tensor.ndim == 1 else np.float16))
        write(writer)
        quantize(unquantized, target, quant)
    except ValueError as error:
        raise InputError.at(folder, f"sdgq cannot convert this model: {error}. {HOW_TO_GET_A_GGUF}") from error
    finally:
        unquantized.unlink(missing_ok=True)


def write(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def quantize(source: Path, target: Path, quant: str) -> None:
    native.start()
    params = llama_cpp.llama_model_quantize_default_params()
    params.ftype = gguf.LlamaFileType[f"MOSTLY_{quant}"]
    partial = target.with_suffix(".partial")
    if llama_cpp.llama_model_quantize(bytes(source), bytes(partial), ctypes.byref(params)):
        partial.unlink(missing_ok=True)
        raise SdgqError(f"Quantizing failed ({native.last_error()}). Check the free space in {target.parent}.")
    partial.replace(target)


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    rope = {"rope_theta": config.get("rope_theta", 10000.0)}
    rope |= config.get("rope_scaling") or config.get("rope_parameters") or {}
    return rope | ({"rope_type": rope["type"]} if "type" in rope else {})


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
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


def _tensors(folder: Path, config: dict[str, Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    if _rope(config).get("rope_type") == "llama3":
        yield "rope_freqs.weight", _llama3_rope_factors(_rope(config), _head_size(config))
    for path in _weight_files(folder):
        with safe_open(path, framework="numpy") as weights:
            for key in sorted(weights.keys()):
                if key.endswith("inv_freq"):
                    continue
                name = names.get_name(key, try_suffixes=(".weight", ".bias"))
                if name is None:
                    raise ValueError(f"its tensor {key} is unknown")
                tensor = weights.get_tensor(key)
                rotary = ".q_proj." in key or ".k_proj." in key
                yield name, _interleave_halves(tensor, _head_size(config)) if rotary else tensor


def _weight_files(folder: Path) -> list[Path]:
    index = folder / "model.safetensors.index.json"
    names = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else ["model.safetensors"]
    paths = sorted({folder / name for name in names})
    if missing := [path.name for path in paths if not path.is_file()]:
        raise ValueError(f"it has no {missing[0]}")
    return paths


def _interleave_halves(tensor: NDArray[Any], head_size: int) -> NDArray[Any]:
    """Transformers rotates a head's two halves against each other; llama.cpp rotates neighbours."""
    return tensor.reshape(-1, 2, head_size // 2, *tensor.shape[1:]).swapaxes(1, 2).reshape(tensor.shape)


def _llama3_rope_factors(rope: dict[str, Any], head_size: int) -> NDArray[Any]:
    """Llama 3 slows its long wavelengths by `factor`, keeps the short ones, and blends those between."""
    wavelengths = 2 * math.pi * rope["rope_theta"] ** (np.arange(0, head_size, 2) / head_size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = np.clip((turns - low) / (high - low), 0, 1)
    return np.asarray(1 / (kept + (1 - kept) / rope["factor"]))
