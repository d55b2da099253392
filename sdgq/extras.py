"""The packages that only some jobs need, and that `pip install sdgq` therefore leaves out."""

from importlib.util import find_spec

from sdgq.errors import SdgqError

EXTRAS = {
    "reasoning": ("math_verify", "Checking the answers of worked solutions"),
    "embeddings": ("usearch", "--embedding-model"),
    "train": ("trl", "`sdgq train`"),
}
"""For each extra of `pyproject.toml`, a module that it installs, and what needs it."""


def require(extra: str) -> None:
    module, purpose = EXTRAS[extra]
    if not find_spec(module):
        raise SdgqError(f"{purpose} needs the extra `{extra}`. Install it: pip install 'sdgq[{extra}]'")
