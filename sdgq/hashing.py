"""Hashes of content. Ids, seeds and cache keys are stored, so `digest` and what is built on it must never change."""

import hashlib
import json
import re
from collections.abc import Hashable, Sequence

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(*parts: object, length: int = 16) -> str:
    """Hex digits that depend on the JSON form of `parts` and on nothing else."""
    return hashlib.sha256(_encode(parts).encode()).hexdigest()[:length]


def is_digest(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{16}", text))


def fraction(*parts: object) -> float:
    """A number in [0, 1): a seeded coin or sort key that needs no random state."""
    return int(digest(*parts, length=13), 16) / 16**13


def seed_from(*parts: object) -> int:
    """A seed that llama.cpp and every endpoint accept: 31 bits."""
    return int(digest(*parts, length=8), 16) >> 1


def endpoint_fingerprint(model: str) -> str:
    """Servers that give one name are taken to have one model, so that they can share a submitted run."""
    return digest("endpoint", model)


def block_hashes(items: Sequence[Hashable], step: int) -> list[int]:
    """For every `step` items, a hash of all up to there. It is quick, and holds only within this process."""
    hashes, block_hash = [], 0
    for end in range(step, len(items) + 1, step):
        hashes.append(block_hash := hash((block_hash, *items[end - step : end])))
    return hashes
