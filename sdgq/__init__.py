"""A job queue for synthetic training data. These names are the whole public API; docs/python.md describes them."""

from typing import TYPE_CHECKING, Any

from sdgq.errors import InputError, SdgqError

if TYPE_CHECKING:
    from sdgq.api.public import collect, run, submit

__all__ = ["InputError", "SdgqError", "collect", "run", "submit"]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    """Imports late, since `sdgq --help` passes through this module."""
    if name not in __all__:
        raise AttributeError(f"module 'sdgq' has no attribute {name!r}")
    from sdgq.api import public

    return getattr(public, name)
