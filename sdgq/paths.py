"""Where sdgq keeps things on this machine."""

import os
import re
import shutil
import sys
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).parent
# In a wheel the pipelines are inside the package; in a checkout, beside it.
BUILT_IN = next(folder for folder in (_PACKAGE / "pipelines", _PACKAGE.parent / "pipelines") if folder.is_dir())


def home() -> Path:
    """State that cannot be made again: the local Redis's data."""
    return _folder(os.environ.get("SDGQ_HOME") or platformdirs.user_data_dir("sdgq"))


def cache() -> Path:
    """What can be made again: converted models, fingerprints and git clones."""
    return _folder(os.environ.get("SDGQ_CACHE") or platformdirs.user_cache_dir("sdgq"))


def program(name: str) -> str | None:
    """`make` puts programs beside the virtual environment's Python, which need not be on the PATH."""
    return shutil.which(name, path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))


def split_quant(name: str) -> tuple[str, str | None]:
    """A model's folder may have a quantization behind it, as in `folder:Q8_0`."""
    named = re.fullmatch(r"(?i)(.+):(i?q\d\w*|b?f16)", name)
    return (named[1], named[2]) if named and _exists(f"{named[1]}/") else (name, None)


def is_local(name: str) -> bool:
    """Whether it is a path here, and not the name of a model, a pipeline or a dataset."""
    return _exists(split_quant(name)[0])


def _exists(name: str) -> bool:
    """`Path` would raise on a user that it does not know, or on a name that is too long."""
    return os.path.exists(os.path.expanduser(name))  # noqa: PTH110, PTH111


def _folder(name: str) -> Path:
    path = Path(name).expanduser().absolute()
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path
