"""Replay: the student is held to what its base would say to general prompts, token by token, and so forgets less."""

import random
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import torch

from sdgq import waits
from sdgq.training.batches import TOP_TOKENS, Example
from sdgq.training.examples import Chats

_REPLY_TOKENS, _AT_ONCE = 24, 64
_SHOWN, _LIST_TOKENS, _NEW_IN_A_LIST, _MOST_LISTS = 4, 56, 3, 640
_ITEM = re.compile(r"(?m)^- (.{12,})\n")


@cache
def prompts() -> list[str]:
    return (files(__package__) / "replay.txt").read_text(encoding="utf-8").splitlines()


def examples(model: Any, chats: Chats, wanted: int) -> Iterator[Example]:
    """About so many. A reply that is cut short has no stop token, and so teaches no early stop."""
    rng = random.Random(0)
    waits.move_on("Writing general questions for the base")
    own = rng.sample(prompts(), min(wanted, len(prompts())))
    more = _more_prompts(model, chats, min((wanted - len(own)) // _NEW_IN_A_LIST, _MOST_LISTS), rng)
    asked = sorted(map(chats.prompt, dict.fromkeys([*own, *more])), key=len)
    done = 0
    waits.move_on("Asking the base general questions, to keep the student from forgetting", lambda: done / len(asked))
    while done < len(asked):
        yield from _answered(model, chats, batch := asked[done : done + _AT_ONCE])
        done += len(batch)


def _more_prompts(model: Any, chats: Chats, lists: int, rng: random.Random) -> Iterator[str]:
    """The base goes on with lists of ours. With ours alone, a student learns to keep those and forgets the rest."""
    begun = ["".join(f"- {one}\n" for one in rng.sample(prompts(), _SHOWN)) + "-" for _ in range(lists)]
    torch.manual_seed(0)
    for at in range(0, lists, _AT_ONCE):
        batch = [chats.tokenizer.encode(one) for one in begun[at : at + _AT_ONCE]]
        sampling = {"do_sample": True, "temperature": 1.0, "top_k": 50, "top_p": 1.0}
        for tokens in _generated(model, batch, chats.stop, max_new_tokens=_LIST_TOKENS, **sampling):
            yield from _ITEM.findall("-" + chats.tokenizer.decode(tokens, skip_special_tokens=True))


def _answered(model: Any, chats: Chats, batch: list[list[int]]) -> Iterator[Example]:
    steps = []

    def keep_likeliest(tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        steps.append(logits.softmax(-1).topk(TOP_TOKENS))
        return logits

    settings = {"max_new_tokens": _REPLY_TOKENS, "do_sample": False, "logits_processor": [keep_likeliest]}
    replies = map(chats.until_stop, _generated(model, batch, chats.stop, **settings))
    chances, tokens = (torch.stack(part, 1).cpu() for part in zip(*steps, strict=True))
    for n, (prompt, reply) in enumerate(zip(batch, replies, strict=True)):
        yield Example(prompt, reply, (tokens[n, : len(reply)], chances[n, : len(reply)]))


def _generated(model: Any, batch: list[list[int]], stop: int, **settings: Any) -> list[list[int]]:
    width = max(map(len, batch))
    tokens = torch.tensor([[stop] * (width - len(one)) + one for one in batch], device=model.device)
    mask = torch.tensor([[0] * (width - len(one)) + [1] * len(one) for one in batch], device=model.device)
    settings |= {"attention_mask": mask, "repetition_penalty": 1.0, "eos_token_id": stop, "pad_token_id": stop}
    return list(model.generate(tokens, **settings)[:, width:].tolist())
