"""Where a student is trained and in what precision, and whether it fits."""

from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModelForCausalLM

from sdgq.errors import InputError
from sdgq.teachers.llama.hardware import free_memory

_FULL_TUNING_UP_TO = 500e6
"""In parameters. A larger student learns as much with LoRA, in a fraction of the memory."""
_WORKSPACE = 0.5e9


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
        how, precision = "LoRA" if self.is_lora else "all layers", "bfloat16" if self.device.has_bf16 else "float32"
        return f"{how}, in {precision} on {self.device.name}"


def best_device() -> Device:
    if torch.cuda.is_available():
        return Device("cuda", torch.cuda.is_bf16_supported(including_emulation=False), torch.cuda.mem_get_info()[0])
    if torch.backends.mps.is_available():
        return Device("mps", False, free_memory())
    # Without instructions for it, bfloat16 is several times slower than float32.
    return Device("cpu", bool(torch.cpu.get_capabilities().get("avx512_bf16")), free_memory())


def choose(name: str, config: Any, tokens: int, rank: int, device: Device) -> Setup:
    """The quickest that fits a batch of so many tokens."""
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config)  # type: ignore[no-untyped-call]
    ways = [False, True] if model.num_parameters() <= _FULL_TUNING_UP_TO else [True]
    setups = [Setup(device, is_lora, recomputes) for is_lora in ways for recomputes in (False, True)]
    needs = {setup: bytes_needed(model, setup, tokens, rank) for setup in setups}
    for setup in (setup for setup in setups if needs[setup] <= device.free_bytes):
        return setup
    sizes = f"{min(needs.values()) / 1e9:.1f} GB to train, and {device.free_bytes / 1e9:.1f} GB are free"
    raise InputError.at(name, f"needs {sizes} on {device.name}. Close other programs, or choose a smaller --base.")


def bytes_needed(model: Any, setup: Setup, tokens: int, rank: int) -> float:
    config, layers = model.config, [one for one in model.base_model.modules() if isinstance(one, torch.nn.Linear)]
    trained = sum(rank * sum(one.weight.shape) if setup.is_lora else one.weight.numel() for one in layers)
    # Each trained weight has a gradient, Adam's two moments, and a copy in the precision of the arithmetic.
    weights = model.num_parameters() * setup.dtype.itemsize + trained * (18 if setup.is_lora else 14)
    a_layer = tokens * (60 * config.hidden_size + 24 * config.intermediate_size + 4 * tokens)
    kept = 4 * tokens * config.hidden_size if setup.recomputes else a_layer
    return float(_WORKSPACE + weights + a_layer + kept * config.num_hidden_layers + 16 * tokens * config.vocab_size)
