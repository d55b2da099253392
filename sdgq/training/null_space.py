"""Steps keep out of the directions that a layer's input takes on general prompts, as in Adam-NSCL (Wang et al., 2021).

Replay holds a student to its base on the replayed prompts alone. This holds for all prompts that are like them.
"""

import random
from typing import Any

import torch
from transformers import TrainerCallback

from sdgq import waits
from sdgq.training.batches import Example, batches, packed

BLOCK = 2048
_BATCH_TOKENS, _MOST_EXAMPLES = 256, 480
_READS_AFTER = {"k_proj": "q_proj", "v_proj": "q_proj", "up_proj": "gate_proj"}


class Projector:
    """Multiplies by (I + C)⁻¹, where C is the input's second moment over its mean eigenvalue.

    C is as large as the layer's width squared, so of a wide one only the blocks on its diagonal are kept.
    """

    def __init__(self, layer: torch.nn.Linear) -> None:
        sizes = map(len, torch.empty(layer.in_features).split(BLOCK))
        self._blocks = [torch.zeros(size, size, device=layer.weight.device) for size in sizes]

    def observe(self, layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        rows = inputs[0][0, 1:].float()  # A first token's values can be a thousand times the others'.
        with torch.autocast(rows.device.type, enabled=False):  # Rounding would drown the small directions.
            for moment, part in zip(self._blocks, rows.split(BLOCK, 1), strict=True):
                moment.addmm_(part.T, part)

    def settle(self, dtype: torch.dtype) -> None:
        mean = torch.cat([moment.diag() for moment in self._blocks]).mean()
        damped = (torch.eye(len(moment)) + (moment / mean).cpu().double() for moment in self._blocks)
        self._blocks = [torch.linalg.inv(one).to(mean.device, dtype) for one in damped]

    def __call__(self, matrix: torch.Tensor) -> torch.Tensor:
        parts = zip(matrix.split(BLOCK, 1), self._blocks, strict=True)
        return torch.cat([part.to(block.dtype) @ block for part, block in parts], 1).to(matrix.dtype)


def first_reader(name: str) -> str:
    """Of the input that this linear layer reads. Layers with the same input have one projector."""
    block, _, own = name.rpartition(".")
    return f"{block}.{_READS_AFTER.get(own, own)}"


def projectors(model: Any, layers: dict[str, Any], general: list[Example], dtype: torch.dtype) -> dict[str, Projector]:
    found = {name: Projector(layers[name]) for name in set(map(first_reader, layers))}
    hooks = [layers[name].register_forward_pre_hook(projector.observe) for name, projector in found.items()]
    drawn = list(batches(random.Random(0).sample(general, min(len(general), _MOST_EXAMPLES)), _BATCH_TOKENS))
    done = 0
    waits.move_on("Finding the directions that general questions take in the base", lambda: done / len(drawn))
    for batch in map(packed, drawn):
        inputs = {name: batch[name].to(model.device) for name in ("input_ids", "position_ids", "attention_mask")}
        with torch.no_grad():
            model.base_model(**inputs, use_cache=False)
        done += 1
    for hook, projector in zip(hooks, found.values(), strict=True):
        hook.remove()
        projector.settle(dtype)
    return {name: found[first_reader(name)] for name in layers}


class Projection(TrainerCallback):  # type: ignore[misc]
    """Of the gradient, and again of the step, since Adam's scaling turns a step back towards those directions."""

    def __init__(self, weights: dict[torch.Tensor, tuple[Projector, float]]) -> None:
        """Each weight has a factor on its steps too."""
        self._weights = weights

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._before = [weight.data.clone() for weight in self._weights]
        for weight, (project, _) in self._weights.items():
            weight.grad = project(weight.grad)

    def on_optimizer_step(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        for (weight, (project, rate)), before in zip(self._weights.items(), self._before, strict=True):
            torch.add(before, project(weight.data - before), alpha=rate, out=weight.data)
