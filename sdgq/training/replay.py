"""Replay: the base's own answers to general prompts are trained on too, so that the student keeps giving them."""

import random
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import torch

from sdgq.training.batches import Example
from sdgq.training.examples import Chats

_REPLY_TOKENS, _AT_ONCE = 32, 32


@cache
def prompts() -> list[str]:
    return (files(__package__) / "replay.txt").read_text(encoding="utf-8").splitlines()


def answered(model: Any, chats: Chats, most: int) -> Iterator[Example]:
    """A reply that is cut short has no stop token, and so teaches no early stop."""
    questions = random.Random(0).sample(prompts(), min(most, len(prompts())))
    stop, asked = chats.stop, sorted(map(chats.prompt, questions), key=len)
    for at in range(0, len(asked), _AT_ONCE):
        batch, width = asked[at : at + _AT_ONCE], len(asked[at : at + _AT_ONCE][-1])
        tokens = torch.tensor([[stop] * (width - len(one)) + one for one in batch], device=model.device)
        mask = torch.tensor([[0] * (width - len(one)) + [1] * len(one) for one in batch], device=model.device)
        settings = {"do_sample": False, "repetition_penalty": 1.0, "eos_token_id": stop, "pad_token_id": stop}
        replies = model.generate(tokens, attention_mask=mask, max_new_tokens=_REPLY_TOKENS, **settings)[:, width:]
        for prompt, reply in zip(batch, replies.tolist(), strict=True):
            yield Example(prompt, chats.until_stop(reply))
