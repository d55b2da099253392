"""Stable hashes of content. Ids, seeds and cache keys are stored, so these results must never change."""

import hashlib
import json

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(*parts: object, length: int = 16) -> str:
    """Hex digits that depend on the JSON form of `parts` and on nothing else."""
    return hashlib.sha256(_encode(parts).encode()).hexdigest()[:length]


def fraction(*parts: object) -> float:
    """A number in [0, 1): a seeded coin or sort key that needs no random state."""
    return int(digest(*parts, length=13), 16) / 16**13


def seed_from(*parts: object) -> int:
    """A seed that llama.cpp and every endpoint accept: 31 bits."""
    return int(digest(*parts, length=8), 16) >> 1
