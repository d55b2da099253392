"""A vector as a reply carries it: little-endian float32 in base64, as in OpenAI's API."""

import base64
import struct
from collections.abc import Sequence


def pack_vector(values: Sequence[float]) -> str:
    return base64.b64encode(struct.pack(f"<{len(values)}f", *map(float, values))).decode()


def unpack_vector(vector: str) -> list[float]:
    data = base64.b64decode(vector)
    return list(struct.unpack(f"<{len(data) // 4}f", data))
