"""Where a secret has got to."""

import contextlib
import zlib
from pathlib import Path

import pyarrow.parquet

_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


def leaks(secret, redis, folder):
    """The Redis keys and the files that hold it, compressed or not."""
    places = {key.decode(): _values(redis, key) for key in redis.scan_iter(count=1000)}
    places |= {str(path): [_content(path)] for path in Path(folder).rglob("*") if path.is_file()}
    return [place for place, values in places.items() if any(secret.encode() in _unpacked(one) for one in values)]


def _values(redis, key):
    read = {
        b"string": lambda: [redis.get(key) or b""],
        b"hash": lambda: [part for pair in redis.hgetall(key).items() for part in pair],
        b"list": lambda: redis.lrange(key, 0, -1),
        b"set": lambda: redis.smembers(key),
        b"zset": lambda: redis.zrange(key, 0, -1),
        b"stream": lambda: [value for _, fields in redis.xrange(key) for value in fields.values()],
        b"none": list,
    }
    return [key, *read[redis.type(key)]()]


def _content(path):
    if path.suffix == ".parquet":
        return str(pyarrow.parquet.read_table(path).to_pylist()).encode()
    return path.read_bytes()


def _unpacked(value):
    with contextlib.suppress(zlib.error):
        return zlib.decompress(value, _ZLIB_OR_GZIP)
    return value
