"""The numbers in a GGUF file's header. llama.cpp's model gives no value that differs by layer."""

import ctypes
from pathlib import Path
from typing import Any

from sdgq.teachers.llama.native import ggml, start

_ARRAY = 9
_INTEGERS: dict[int, Any] = {
    0: ctypes.c_uint8,
    1: ctypes.c_int8,
    2: ctypes.c_uint16,
    3: ctypes.c_int16,
    4: ctypes.c_uint32,
    5: ctypes.c_int32,
    7: ctypes.c_bool,
    10: ctypes.c_uint64,
    11: ctypes.c_int64,
}
"""By GGUF's number for the type."""


class _Options(ctypes.Structure):
    _fields_ = (("no_alloc", ctypes.c_bool), ("tensors", ctypes.c_void_p))


def read_integers(path: Path, prefix: str) -> dict[str, list[int]]:
    """The whole numbers and flags whose keys begin with `prefix`, by the rest of the key. Each is a list."""
    pointer, index = ctypes.c_void_p, ctypes.c_int64
    if not (header := _open(path)):
        return {}

    def ask(name: str, result: type, key: int) -> int:
        return int(ggml(f"gguf_get_{name}", result, pointer, index)(header, key) or 0)

    found = {}
    for key in range(ggml("gguf_get_n_kv", index, pointer)(header)):
        name = ctypes.string_at(ask("key", pointer, key)).decode(errors="replace")
        is_array = ask("kv_type", ctypes.c_int, key) == _ARRAY
        kind = _INTEGERS.get(ask("arr_type" if is_array else "kv_type", ctypes.c_int, key))
        if kind and name.startswith(prefix):
            count = ask("arr_n", ctypes.c_size_t, key) if is_array else 1
            values = (kind * count).from_address(ask("arr_data" if is_array else "val_data", pointer, key))
            found[name.removeprefix(prefix)] = list(map(int, values))
    ggml("gguf_free", None, pointer)(header)
    return found


def has_tensor(path: Path, *names: str) -> bool:
    header, find = _open(path), ggml("gguf_find_tensor", ctypes.c_int64, ctypes.c_void_p, ctypes.c_char_p)
    found = any(find(header, name.encode()) >= 0 for name in names)
    ggml("gguf_free", None, ctypes.c_void_p)(header)
    return found


def _open(path: Path) -> int | None:
    start()
    opened = ggml("gguf_init_from_file", ctypes.c_void_p, ctypes.c_char_p, _Options)(bytes(path), _Options(True, None))
    return int(opened) if opened else None
