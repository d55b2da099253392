"""A job queue for synthetic training data. These names are the whole public API; docs/python.md describes them."""

# The command passes through this module before it can take over Ctrl-C, so nothing is imported here, not even `typing`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from sdgq.api.public import collect, eval, inspect, preview, run, submit, train
    from sdgq.errors import InputError, SdgqError

__all__ = ["InputError", "SdgqError", "collect", "eval", "inspect", "preview", "run", "submit", "train"]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in __all__:
        raise AttributeError(f"module 'sdgq' has no attribute {name!r}")
    return getattr(import_module("sdgq.errors" if name.endswith("Error") else "sdgq.api.public"), name)
