"""Several examples as one sequence, in which the tokens that they begin with, such as the system prompt, stand once.

The loss is that of a padded batch. With short rows it takes a third fewer tokens.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import torch
from trl.data_utils import common_prefix_length

IGNORED = -100


class Example(NamedTuple):
    prompt: list[int]
    reply: list[int]
    """Only these count towards the loss."""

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
    tokens, labels, positions, paths = list[int](), list[int](), list[int](), list[list[int]]()
    for number, example in enumerate(batch):
        other, shared = _shared(batch[:number], example)
        own = range(len(tokens), len(tokens) + example.size - shared)
        paths.append([*(paths[other][:shared] if shared else ()), *own])
        tokens += example.prompt[shared:] + example.reply
        labels += [IGNORED] * (len(example.prompt) - shared) + example.reply
        positions += range(shared, example.size)
    sees = torch.zeros(len(tokens), len(tokens), dtype=torch.bool)
    for path in map(torch.tensor, paths):
        sees[path[:, None], path] = True
    columns = {"input_ids": tokens, "labels": labels, "position_ids": positions}
    return {name: torch.tensor([one]) for name, one in columns.items()} | {"attention_mask": sees.tril()[None, None]}


def _shared(earlier: list[Example], example: Example) -> tuple[int, int]:
    """The example that it shares most with, and how much. The last token predicts the reply, and is its own."""
    lengths = [common_prefix_length(one.prompt[:-1], example.prompt[:-1]) for one in earlier]
    return max(enumerate(lengths), key=lambda found: found[1], default=(0, 0))
