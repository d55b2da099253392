"""Starting llama.cpp, and asking it what hardware it sees."""

import ctypes
import functools
import platform
from collections import deque
from dataclasses import dataclass

import llama_cpp

_ERROR_LEVEL = 4
_DISCRETE, _INTEGRATED = 1, 2
_errors: deque[str] = deque(maxlen=3)


@dataclass(frozen=True)
class Gpu:
    backend: str
    free_bytes: int
    shares_memory: bool = False
    """With the CPU."""


@llama_cpp.llama_log_callback  # type: ignore[untyped-decorator]
def keep_errors(level: int, text: bytes, _user_data: ctypes.c_void_p) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text.decode(errors="replace").strip())


@functools.cache
def start() -> None:
    llama_cpp.llama_log_set(keep_errors, ctypes.c_void_p())
    llama_cpp.llama_backend_init()


def last_error() -> str:
    """llama.cpp's own words for the failure that has just happened."""
    text = _errors[0] if _errors else "no reason given"
    _errors.clear()
    return text


def gpus() -> list[Gpu]:
    start()
    count = ggml("ggml_backend_dev_count", ctypes.c_size_t)()
    devices = [ggml("ggml_backend_dev_get", ctypes.c_void_p, ctypes.c_size_t)(i) for i in range(count)]
    kind = ggml("ggml_backend_dev_type", ctypes.c_int, ctypes.c_void_p)
    # llama.cpp uses an integrated GPU only where there is no other.
    discrete, integrated = ([one for one in devices if kind(one) == wanted] for wanted in (_DISCRETE, _INTEGRATED))
    return [_describe(device, is_integrated=not discrete) for device in discrete or integrated]


def _describe(device: int, is_integrated: bool) -> Gpu:
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    pointer = ctypes.c_void_p
    ggml("ggml_backend_dev_memory", None, pointer, pointer, pointer)(device, ctypes.byref(free), ctypes.byref(total))
    registry = ggml("ggml_backend_dev_backend_reg", pointer, pointer)(device)
    name = ggml("ggml_backend_reg_name", ctypes.c_char_p, pointer)(registry).decode()
    is_apple_silicon = name == "MTL" and platform.machine() == "arm64"  # Metal calls itself discrete.
    return Gpu({"MTL": "Metal"}.get(name, name), free.value, is_integrated or is_apple_silicon)


def ggml(name: str, result: type | None, *arguments: type) -> "ctypes._NamedFuncPointer":
    """A ggml function. llama-cpp-python has no binding for these, but its library links to them."""
    function: ctypes._NamedFuncPointer = llama_cpp.llama_cpp._lib[name]
    function.restype, function.argtypes = result, arguments
    return function
