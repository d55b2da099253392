"""From what the user gave as `--model` to a GGUF file on this machine."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from sdgq import paths
from sdgq.errors import InputError
from sdgq.files.text import printable
from sdgq.hashing import digest
from sdgq.teachers.llama import hub
from sdgq.teachers.llama.convert import HOW_TO_GET_A_GGUF, QUANTS, convert, parameters_in, read_config, usual_quant
from sdgq.waits import waiting

_HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/[\w.-]+)(?::(?P<quant>[\w.-]+))?")
_NOT_OF_THE_NAME = re.compile(r"mmproj|model|ggml|gguf|ud|i?q\d\w*|(b?f|fp)(16|32)")


@dataclass(frozen=True)
class ModelFile:
    name: str
    """What rows and runs call the model: the Hub name, or the file's name without its folder."""
    parts: tuple[Path, ...]
    adapter: Path | None = None
    named_projector: Path | None = None

    @property
    def size(self) -> int:
        return sum(part.stat().st_size for part in self.parts)

    def fingerprint(self) -> str:
        """A hash of the whole file, so the same model has the same one under any name on any machine."""
        return digest([_file_hash(part) for part in (*self.parts, self.adapter) if part])

    @cached_property
    def projector(self) -> Path | None:
        """The one beside the model that has its name, or that has no name and no other model to belong to."""
        if self.named_projector:
            return self.named_projector
        folder, family = self.parts[0].parent, _family(self.parts[0].name)
        names = [path.name for path in folder.glob("*")]
        is_alone = {_family(name) for name in names if hub.is_model(name)} == {family}
        fitting = [name for name in names if _family(name) == family or (is_alone and not _family(name))]
        return next((folder / name for name in hub.best_projector(fitting)), None)

    def projector_fingerprint(self) -> str:
        return digest(_file_hash(self.projector)) if self.projector else ""

    def with_projector(self, name: str) -> "ModelFile":
        if not (path := Path(name).expanduser()).is_file():
            raise InputError.at(name, "no such file. --mmproj takes the GGUF file of a vision model's projector.")
        return replace(self, named_projector=_parts(path)[0])

    def with_adapter(self, name: str) -> "ModelFile":
        path = Path(name).expanduser()
        if not path.is_file() or path.suffix.lower() != ".gguf":
            remedy = "Convert a PEFT adapter with llama.cpp's convert_lora_to_gguf.py, or merge it and give --model."
            raise InputError.at(name, f"is no GGUF adapter file. {remedy}")
        return replace(self, name=f"{self.name}+{path.name}", adapter=path)


def locate(model: str, check_size: hub.CheckSize = lambda size: None, precise: bool = False) -> ModelFile:
    """Safetensors with no quantization named get the fast one, unless they are small or `precise` is set."""
    local, quant = paths.split_quant(model)
    path = Path(local).expanduser()
    if path.is_file():
        return ModelFile(printable(path.name), _parts(path))
    if path.is_dir():
        name = printable(path.resolve().name) + (f":{quant}" if quant else "")
        return ModelFile(name, (_converted(path.resolve(), quant, precise),))
    named = _HUB_NAME.fullmatch(model)
    if named is None or model.lower().endswith(".gguf"):
        raise InputError.at(
            model,
            "no such model file. --model takes a GGUF file, a Hugging Face repository as org/repo:quant, "
            "or a folder of safetensors.",
        )
    return ModelFile(model, _from_hub(named["repo"], named["quant"], check_size, precise))


def _family(name: str) -> str:
    """A file's name without its quantization and its role."""
    words = re.split(r"[-.]|(?<=mmproj)_|_(?=mmproj)", hub.PART.sub("", name).lower())
    return "-".join(word for word in words if not _NOT_OF_THE_NAME.fullmatch(word))


def _parts(path: Path) -> tuple[Path, ...]:
    """The file itself or, if it is one part of a split model, all the parts in order."""
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError.at(path, f"this is not a GGUF file. {HOW_TO_GET_A_GGUF}")
    split = hub.PART.search(path.name)
    if split is None:
        return (path,)
    stem, count = path.name[: split.start()], int(split["count"])
    parts = tuple(path.with_name(f"{stem}-{n:05}-of-{count:05}{path.suffix}") for n in range(1, count + 1))
    for part in parts:
        if not part.is_file():
            raise InputError.at(part, f"this part of the model is missing. Put all {count} in one folder.")
    return parts


def _converted(folder: Path, quant: str | None, precise: bool) -> Path:
    if not (folder / "config.json").is_file():
        raise InputError.at(folder, f"this folder has no config.json, so it is no model. {HOW_TO_GET_A_GGUF}")
    read_config(folder / "config.json", str(folder))
    quant = quant or usual_quant(parameters_in(folder), precise)
    if quant.upper() not in QUANTS:
        raise InputError(f"sdgq cannot quantize to {quant}. Choose one of {', '.join(QUANTS)}.")
    sources = [_stamp(path) for path in sorted(folder.iterdir()) if path.is_file()]
    target = paths.cache() / "models" / f"{digest(sources)}-{quant.upper()}.gguf"
    target.parent.mkdir(exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            with waiting(f"Converting the model to GGUF ({quant.upper()}), which is done once"):
                convert(folder, target, quant.upper())
    return target


def _from_hub(repo: str, quant: str | None, check_size: hub.CheckSize, precise: bool) -> tuple[Path, ...]:
    # The Hub is asked only for what is not here yet, so a model that was used once works offline.
    key = digest(repo, "precise", None) if precise and not quant else digest(repo, quant)
    memo = paths.cache() / "models" / f"{key}.path"
    if memo.exists() and Path(memo.read_text()).is_file() and hub.is_model(memo.read_text()):
        return _parts(Path(memo.read_text()))
    path = hub.download(repo, quant, check_size, precise)
    path = path if path.is_file() else _converted(path, quant, precise)
    memo.parent.mkdir(exist_ok=True)
    memo.write_text(str(path))
    return _parts(path)


def _stamp(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns


def _file_hash(path: Path) -> str:
    memo = paths.cache() / "fingerprints" / digest(_stamp(path))
    memo.parent.mkdir(exist_ok=True)
    with FileLock(memo.with_suffix(".lock")):
        if not (memo.exists() and memo.stat().st_size):
            with path.open("rb") as file, waiting("Taking the model's fingerprint, which is done once"):
                memo.write_text(hashlib.file_digest(file, "sha256").hexdigest())
        return memo.read_text()
