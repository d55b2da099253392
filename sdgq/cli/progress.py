"""The command line shows progress as Python's functions do."""

from sdgq.api.progress import bar

__all__ = ["bar"]
