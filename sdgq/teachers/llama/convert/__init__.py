"""Safetensors to a quantized GGUF, without torch."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

import gguf
import llama_cpp

from sdgq.errors import InputError, SdgqError
from sdgq.teachers.llama import native
from sdgq.teachers.llama.convert import bert, llama, smolvlm
from sdgq.teachers.llama.convert.folder import Config, Tensors, count_weights, read_json
from sdgq.teachers.llama.convert.tokenizer import add_tokenizer

HOW_TO_GET_A_GGUF = (
    "Give a GGUF instead: look for one on huggingface.co and pass it as org/repo:Q4_K_M, "
    "or make one with llama.cpp's convert_hf_to_gguf.py."
)
QUANTS = ("Q4_0", "Q4_K_S", "Q4_K_M", "Q5_K_S", "Q5_K_M", "Q6_K", "Q8_0", "F16")
PRECISE_QUANT, FAST_QUANT = "Q8_0", "Q4_0"
_FAST_FROM_PARAMETERS = 2.5e9
_ARCHITECTURES = {*llama.ARCHITECTURES, *bert.ARCHITECTURES, *smolvlm.ARCHITECTURES}

Header = dict[str, gguf.GGUFValue]


def usual_quant(parameters: int, precise: bool) -> str:
    """A teacher writes as well at four bits, in half the time. A small model does not."""
    return PRECISE_QUANT if precise or parameters < _FAST_FROM_PARAMETERS else FAST_QUANT


def parameters_in(folder: Path) -> int:
    with _refusing(str(folder), HOW_TO_GET_A_GGUF):
        return count_weights(folder)


def read_config(path: Path, name: str, remedy: str = HOW_TO_GET_A_GGUF) -> Config:
    """The model's `config.json`, if it describes a model that `convert` can handle."""
    config = read_json(path)
    found = ", ".join(config.get("architectures") or ["unknown"])
    config = config | (config.get("text_config") or {}) | {"architectures": [found]}
    if found not in _ARCHITECTURES:
        kinds = "Llama, Mistral, Qwen2, Qwen3, SmolLM3, BERT and SmolVLM"
        raise InputError.at(name, f"sdgq converts only {kinds} models, and this is {found}. {remedy}")
    with _refusing(name, remedy):
        if config.get("quantization_config") or config.get("quantization"):
            raise ValueError("its weights are quantized")
        if found not in bert.ARCHITECTURES:
            llama.check(config)
    return config


def read_header(folder: Path, name: str, remedy: str) -> Header:
    """What `convert` would write before the tensors. It needs no weights, and refuses what `convert` would."""
    config = read_config(folder / "config.json", name, remedy)
    with _refusing(name, remedy):
        return _described(folder, config).kv_data[0]


def convert(folder: Path, target: Path, quant: str, overrides: Header | None = None) -> None:
    """A vision model's projector goes beside `target`, which is written last."""
    config, unquantized = read_config(folder / "config.json", str(folder)), target.with_suffix(".f16")
    try:
        with _refusing(str(folder), HOW_TO_GET_A_GGUF):
            if config["architectures"][0] in smolvlm.ARCHITECTURES:
                projector = gguf.GGUFWriter(None, "clip", use_temp_file=True)
                smolvlm.add_shape(projector, folder, config)
                _save(projector, smolvlm.tensors(folder, config), target.with_name(f"mmproj-{target.name}"))
            writer = _described(folder, config)
            writer.kv_data[0].update(overrides or {})
            _save(writer, _kind(config).tensors(folder, config), unquantized)
        quantize(unquantized, target, quant)
    finally:
        unquantized.unlink(missing_ok=True)


@contextmanager
def _refusing(name: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError) as error:
        why = f"its config has no {error}" if isinstance(error, KeyError) else error
        raise InputError.at(name, f"sdgq cannot convert this model: {why}. {remedy}") from error


def _kind(config: Config) -> ModuleType:
    return bert if config["architectures"][0] in bert.ARCHITECTURES else llama


def _described(folder: Path, config: Config) -> gguf.GGUFWriter:
    kind = _kind(config)
    writer = gguf.GGUFWriter(None, "bert" if kind is bert else llama.architecture(config), use_temp_file=True)
    kind.add_shape(writer, folder, config)
    add_tokenizer(writer, folder, config)
    return writer


def _save(writer: gguf.GGUFWriter, tensors: Tensors, path: Path) -> None:
    for name, tensor in tensors:
        writer.add_tensor(name, tensor)
    writer.path = path
    write(writer)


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
