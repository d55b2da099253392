"""Several examples as one sequence, in which the tokens that they begin with, such as the system prompt, stand once.

The loss is that of a padded batch. With short rows it takes a third fewer tokens.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import torch
from trl.data_utils import common_prefix_length

TOP_TOKENS = 64


class Example(NamedTuple):
    prompt: list[int]
    reply: list[int]
    """Only these count towards the loss."""
    likeliest: tuple[torch.Tensor, torch.Tensor] | None = None
    """For each place in the reply, some tokens and their chances: a target to match in the place of the one token."""

    @property
    def size(self) -> int:
        return len(self.prompt) + len(self.reply)


def batches(examples: Iterable[Example], tokens: int) -> Iterator[list[Example]]:
    """Each has the examples that first reach so many tokens."""
    batch, size = list[Example](), 0
    for example in examples:
        size += example.size - _shared(batch, example)[1]
        batch.append(example)
        if size >= tokens:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def packed(batch: list[Example]) -> dict[str, torch.Tensor]:
    tokens, scored, positions, paths = list[int](), list[int](), list[int](), list[list[int]]()
    for number, example in enumerate(batch):
        other, shared = _shared(batch[:number], example)
        own = range(len(tokens), len(tokens) + example.size - shared)
        paths.append([*(paths[other][:shared] if shared else ()), *own])
        tokens += example.prompt[shared:] + example.reply
        scored += own[-len(example.reply) - 1 : -1]
        positions += range(shared, example.size)
    sees = torch.zeros(len(tokens), len(tokens), dtype=torch.bool)
    for path in map(torch.tensor, paths):
        sees[path[:, None], path] = True
    targets, chances = map(torch.cat, zip(*map(_target, batch), strict=True))
    return {
        "input_ids": torch.tensor([tokens]),
        "position_ids": torch.tensor([positions]),
        "attention_mask": sees.tril()[None, None],
        "logits_to_keep": torch.tensor(scored),
        "targets": targets,
        "chances": chances,
        "is_replay": torch.tensor([one.likeliest is not None for one in batch for _ in one.reply]),
    }


def loss(model: Any, batch: dict[str, torch.Tensor], replay_weight: float) -> torch.Tensor:
    """Cross-entropy. The output layer is a large part of the work, so it runs only where a reply's token follows."""
    targets, chances, is_replay = (batch.pop(name) for name in ("targets", "chances", "is_replay"))
    said = model(**batch, use_cache=False).logits[0].float().log_softmax(-1).gather(1, targets)
    # All the tokens that a target does not list count as one.
    others = (1 - chances.sum(1)).clamp(min=0) * (1 - said.exp().sum(1)).clamp(min=1e-6).log()
    return -(((chances * said).sum(1) + others) * torch.where(is_replay, replay_weight, 1)).mean()


def _target(example: Example) -> tuple[torch.Tensor, torch.Tensor]:
    certain = torch.eye(1, TOP_TOKENS).expand(len(example.reply), -1)
    return example.likeliest or (torch.tensor(example.reply)[:, None].expand(-1, TOP_TOKENS), certain)


def _shared(earlier: list[Example], example: Example) -> tuple[int, int]:
    """The example that it shares most with, and how much. The last token predicts the reply, and is its own."""
    lengths = [common_prefix_length(one.prompt[:-1], example.prompt[:-1]) for one in earlier]
    return max(enumerate(lengths), key=lambda found: found[1], default=(0, 0))
