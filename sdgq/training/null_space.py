"""Steps keep out of the directions that a layer's input takes on general prompts, as in Adam-NSCL (Wang et al., 2021).

Replay holds a student to its base on the replayed prompts alone. This holds for all prompts that are like them.
"""

from collections.abc import Iterable
from typing import Any

import torch
from transformers import TrainerCallback

from sdgq.training.batches import Example, batches, packed

_RANK, _BATCH_TOKENS, _MOST_EXAMPLES = 192, 256, 512


class Projector:
    """Multiplies by (I + C)⁻¹, where C is the input's second moment over its mean eigenvalue.

    C is as large as the layer's width squared, so only a Nyström sketch of it is ever held.
    """

    def __init__(self, layer: torch.nn.Linear) -> None:
        width, random = layer.in_features, torch.Generator().manual_seed(0)
        self._probes = torch.randn(width, min(_RANK, width), generator=random).to(layer.weight.device)
        self._sketch, self._trace = torch.zeros_like(self._probes), 0.0

    def observe(self, layer: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2).float()
        with torch.autocast(rows.device.type, enabled=False):
            self._sketch += rows.T @ (rows @ self._probes)
        self._trace += rows.square().sum().item()

    def settle(self) -> None:
        """By Woodbury's identity, in an orthonormal basis, which survives bfloat16."""
        probes, sketch = self._probes.cpu().double(), self._sketch.cpu().double() * len(self._probes) / self._trace
        basis, factor = torch.linalg.qr(sketch)
        shares = factor @ torch.linalg.pinv(probes.T @ sketch + sketch.T @ sketch) @ factor.T
        self._basis, self._removed = (one.to(self._probes) for one in (basis, shares @ basis.T))

    def __call__(self, matrix: torch.Tensor) -> torch.Tensor:
        return matrix - matrix @ self._basis @ self._removed


def projectors(model: Any, layers: Iterable[Any], general: list[Example]) -> dict[Any, Projector]:
    found = {layer: Projector(layer) for layer in layers}
    hooks = [layer.register_forward_pre_hook(projector.observe) for layer, projector in found.items()]
    for batch in map(packed, batches(general[:: 1 + len(general) // _MOST_EXAMPLES], _BATCH_TOKENS)):
        inputs = {name: batch[name].to(model.device) for name in ("input_ids", "position_ids", "attention_mask")}
        with torch.no_grad():
            model.base_model(**inputs, use_cache=False)
    for hook, projector in zip(hooks, found.values(), strict=True):
        hook.remove()
        projector.settle()
    return found


class Projection(TrainerCallback):  # type: ignore[misc]
    """Of the gradient, and again of the step, since Adam's scaling turns a step back towards those directions."""

    def __init__(self, weights: dict[torch.Tensor, tuple[Projector, float]]) -> None:
        """Each weight has a factor on its steps too."""
        self._weights = weights

    @torch.no_grad()
    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        self._before = [weight.clone() for weight in self._weights]
        with torch.autocast(args.device.type, torch.bfloat16, args.bf16):
            for weight, (project, _) in self._weights.items():
                weight.grad = project(weight.grad)

    @torch.no_grad()
    def on_optimizer_step(self, args: Any, state: Any, control: Any, **others: Any) -> None:
        with torch.autocast(args.device.type, torch.bfloat16, args.bf16):
            for (weight, (project, rate)), before in zip(self._weights.items(), self._before, strict=True):
                torch.add(before, project(weight - before), alpha=rate, out=weight)
