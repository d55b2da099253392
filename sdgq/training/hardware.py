"""Where a student is trained and in what precision, and whether it fits."""

from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModelForCausalLM

from sdgq.errors import InputError
from sdgq.teachers.llama.hardware import free_memory
from sdgq.training.null_space import BLOCK, first_reader
from sdgq.training.recipe import Recipe

_WORKSPACE = 1e9


@dataclass(frozen=True)
class Device:
    name: str
    has_bf16: bool
    free_bytes: int


@dataclass(frozen=True)
class Setup:
    device: Device
    is_lora: bool
    recomputes: bool
    """Gradient checkpointing: a third more time, for far less memory."""

    @property
    def dtype(self) -> torch.dtype:
        """Of the stored weights. Those that are trained need float32, or small steps are rounded away."""
        return torch.bfloat16 if self.is_lora and self.device.has_bf16 else torch.float32

    def __str__(self) -> str:
        how, precision = "LoRA" if self.is_lora else "no adapter", "bfloat16" if self.device.has_bf16 else "float32"
        return f"{how}, in {precision} on {self.device.name}"


def best_device() -> Device:
    if torch.cuda.is_available():
        return Device("cuda", torch.cuda.is_bf16_supported(including_emulation=False), torch.cuda.mem_get_info()[0])
    if torch.backends.mps.is_available():
        return Device("mps", False, free_memory())
    # Without instructions for it, bfloat16 is several times slower than float32.
    return Device("cpu", bool(torch.cpu.get_capabilities().get("avx512_bf16")), free_memory())


def choose(name: str, config: Any, tokens: int, recipe: Recipe, device: Device) -> Setup:
    """The best that fits a batch of so many tokens. LoRA learns more slowly, in far less memory."""
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config)
    setups = [Setup(device, is_lora, recomputes) for is_lora in (False, True) for recomputes in (False, True)]
    needs = {setup: bytes_needed(model, setup, tokens, recipe) for setup in setups}
    for setup in (setup for setup in setups if needs[setup] <= device.free_bytes):
        return setup
    sizes = f"{min(needs.values()) / 1e9:.1f} GB to train, and {device.free_bytes / 1e9:.1f} GB are free"
    raise InputError.at(name, f"needs {sizes} on {device.name}. Close other programs, or choose a smaller --base.")


def bytes_needed(model: Any, setup: Setup, tokens: int, recipe: Recipe) -> float:
    config, linear = model.config, trained_layers(model, recipe)
    matrices = [layer.weight for layer in linear.values()]
    trained = sum(recipe.lora_rank * sum(one.shape) if setup.is_lora else one.numel() for one in matrices)
    # Mixed precision keeps a copy of each weight. A trained one has a gradient too, Adam's moments and its last value.
    stored = 6 if setup.device.has_bf16 and not setup.is_lora else setup.dtype.itemsize
    weights = model.num_parameters() * stored + trained * (22 if setup.is_lora else 16)
    projected = [linear[name].in_features for name in set(map(first_reader, linear))]
    weights += sum(4 * width * min(width, BLOCK) for width in projected)
    a_layer = tokens * (60 * config.hidden_size + 24 * config.intermediate_size + 4 * tokens)
    layers = 2 if setup.recomputes else len(recipe.top_layers(config.num_hidden_layers))
    return float(_WORKSPACE + weights + layers * a_layer + 16 * tokens * config.vocab_size)


def trained_layers(model: Any, recipe: Recipe) -> dict[str, Any]:
    """The linear ones, by their names."""
    top = tuple(f"{number}." for number in recipe.top_layers(model.config.num_hidden_layers))
    named = model.base_model.layers.named_modules()
    return {name: layer for name, layer in named if name.startswith(top) and isinstance(layer, torch.nn.Linear)}
