"""A run's images. Each is stored once, however many of its rows have it, and goes when the run does."""

from sdgq.broker.connection import Client
from sdgq.broker.script import key, pack, unpack_input
from sdgq.files.images import from_base64, to_base64
from sdgq.records import (
    JobInput,
    TableInput,
)


def put_apart(redis: Client, run: str, packed: bytes) -> bytes:
    """Store the unit's images, and return the unit with their ids alone."""
    if not isinstance(unit := unpack_input(packed), TableInput):
        return packed
    for id, encoded in unit.images.items():
        if not redis.hexists(key(run, "images"), id):
            redis.hset(key(run, "images"), id, from_base64(encoded))
    return pack(unit.model_copy(update={"images": dict.fromkeys(unit.images, "")}))


def with_images(redis: Client, run: str, unit: JobInput) -> JobInput:
    if not (isinstance(unit, TableInput) and unit.images):
        return unit
    stored = redis.hmget(key(run, "images"), list(unit.images))
    return unit.model_copy(update={"images": dict(zip(unit.images, map(to_base64, stored), strict=True))})
