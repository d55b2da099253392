"""Finding a model's files in a Hugging Face repository, or in what this machine has of one."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sdgq.errors import InputError, SdgqError
from sdgq.teachers.llama.convert import HOW_TO_GET_A_GGUF, read_config, usual_quant
from sdgq.waits import waiting

PART = re.compile(r"-\d{5}-of-(?P<count>\d{5})\.gguf$", re.IGNORECASE)
_DEFAULT_QUANT = "Q4_K_M"
# A projector, a draft model or an importance matrix. With `-MTP-` further on in its name, it is a whole model.
_COMPANION = re.compile(
    r"mmproj|^(mtp|eagle3?|dflash|dspark|draft|imatrix)[-_.]|[-_.](draft|eagle3)[-_.]|\.imatrix\.", re.I
)
_FOR_CONVERSION = re.compile(
    r"model[\w-]*\.safetensors(\.index\.json)?|\w*(config|tokenizer|_map|modules|template)\.json|\w+\.jinja"
    r"|1_Pooling/config\.json"
)
_ENDINGS = r"(-\d{5}-of-\d{5})?\.gguf$", r"([-./]|_[a-z]{4})"

CheckSize = Callable[[float], None]
"""Is told the bytes that a model's weights will take at least, before they are fetched, and may raise."""


def is_model(name: str) -> bool:
    return name.lower().endswith(".gguf") and not _COMPANION.search(Path(name).name)


def best_projector(names: list[str]) -> list[str]:
    """None or one. Of several precisions, F16 loses nothing and every CPU is quick with it."""
    projectors = [name for name in names if "mmproj" in Path(name).name.lower() and name.lower().endswith(".gguf")]
    return sorted(projectors, key=lambda name: (not re.search(r"(?i)[-_.]f(p)?16", name), name))[:1]


def download(repo: str, quant: str | None, check_size: CheckSize, precise: bool) -> Path:
    """The first part of a GGUF model, or the folder of a model to convert."""
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError

    try:
        info = hub.model_info(repo)
        names = _choose(repo, [file.rfilename for file in info.siblings or []], quant, _Fetcher(repo).fetch)
        size = sum(hub.get_hf_file_metadata(hub.hf_hub_url(repo, name)).size or 0 for name in names)
        if is_model(names[0]):
            check_size(size)
        elif info.safetensors and (bits := re.search(r"\d+", quant or usual_quant(info.safetensors.total, precise))):
            check_size(info.safetensors.total * int(bits[0]) / 8)
        fetcher = _Fetcher(repo)
        with waiting(f"Fetching {repo} ({size / 1e9:.2f} GB)", lambda: min(1, fetcher.bytes / max(1, size))):
            return _start(list(map(fetcher.fetch, names)))
    except SdgqError:
        raise
    except Exception as error:  # The client's network errors have no common base.
        if cached := _cached(repo, quant):
            return cached
        if isinstance(error, HfHubHTTPError):
            raise InputError.at(
                repo,
                f"no such file here, and Hugging Face answered {error.response.status_code} for this name. "
                "Check its spelling; for a private or gated model, run `hf auth login`.",
            ) from error
        raise SdgqError(f"Cannot download {repo} ({error}). Check the network, or give a GGUF file.") from error


class _Fetcher:
    """Counts the bytes of all its files, in place of the Hub's bar for each, which a log does not get."""

    def __init__(self, repo: str) -> None:
        self.bytes = 0.0
        self._repo = repo

    def fetch(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import tqdm

        fetcher, before = self, self.bytes

        class Counter(tqdm):
            def __init__(self, **settings: Any) -> None:
                super().__init__(**settings | {"disable": True})  # type: ignore[no-untyped-call]

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                # A file may have two bars: one for what has arrived, and one for what is written.
                fetcher.bytes = max(fetcher.bytes, before + self.n)

        path = Path(hf_hub_download(self._repo, name, tqdm_class=Counter))
        self.bytes = before + path.stat().st_size
        return path


def _cached(repo: str, quant: str | None) -> Path | None:
    """What any program has put in the Hub's cache, the newest first."""
    from huggingface_hub import constants

    snapshots = Path(constants.HF_HUB_CACHE, f"models--{repo.replace('/', '--')}", "snapshots").glob("*")
    for snapshot in sorted(snapshots, key=lambda folder: -folder.stat().st_mtime):
        files = [str(path.relative_to(snapshot)) for path in snapshot.rglob("*") if path.is_file()]
        with suppress(InputError):
            return _start([snapshot / name for name in _choose(repo, files, quant, snapshot.joinpath)])
    return None


def _start(paths: list[Path]) -> Path:
    return paths[0] if is_model(paths[0].name) else min(paths, key=lambda path: len(path.parts)).parent


def _choose(repo: str, files: list[str], quant: str | None, fetch: Callable[[str], Path]) -> list[str]:
    if models := sorted(filter(is_model, files)):
        return _of_quant(repo, models, quant) + best_projector(files)
    if "config.json" in files:
        read_config(fetch("config.json"), repo)
    if "config.json" not in files or not any(name.endswith(".safetensors") for name in files):
        raise InputError.at(repo, f"this repository has no model that sdgq can read. {HOW_TO_GET_A_GGUF}")
    return sorted(filter(_FOR_CONVERSION.fullmatch, files))


def _of_quant(repo: str, models: list[str], quant: str | None) -> list[str]:
    """A name that ends in the quantization wins over one with more behind it, as in `m-q4_k_m-imat.gguf`."""
    start = rf"(?i)(^|[-_./]){re.escape(quant or _DEFAULT_QUANT)}"
    exact, loose = ([name for name in models if re.search(start + end, name)] for end in _ENDINGS)
    is_only_one = quant is None and len({PART.sub("", name) for name in models}) == 1
    if not (found := exact or loose or models * is_only_one):
        raise InputError.at(
            repo, f"has no {quant or _DEFAULT_QUANT} file. Add `:quant` for one of: {', '.join(models)}."
        )
    shortest = min((PART.sub("", name) for name in found), key=len)
    return [name for name in found if PART.sub("", name) == shortest]
