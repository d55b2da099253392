"""Which inputs an output was made from. It is replaced unasked only by one that is made from them again."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from sdgq.collector.export.folder import HIDDEN, read_manifest
from sdgq.errors import InputError
from sdgq.files.text import printable
from sdgq.records import Record, RunSpec

FILE = f"{HIDDEN}/origin.json"


class Origin(Record):
    """Names outlive an edit and a move of the project. Paths and columns tell apart two inputs of one name."""

    names: frozenset[tuple[str, str]] = frozenset()
    """A leaf, and one of its documents if it has any."""
    columns: frozenset[str] = frozenset()
    paths: frozenset[Path] = frozenset()

    def __or__(self, other: "Origin") -> "Origin":
        return Origin(**{name: values | getattr(other, name) for name, values in self})

    def is_continued_by(self, new: "Origin") -> bool:
        if self.paths and self.paths == new.paths:
            return True
        other_table = self.columns and new.columns and self.columns.isdisjoint(new.columns)
        # The paths of a run that was submitted from elsewhere lead nowhere, and say nothing.
        left_out = any(map(os.path.exists, new.paths)) and any(map(os.path.exists, self.paths - new.paths))
        return not (self.names.isdisjoint(new.names) or other_table or left_out)

    def save(self, file: Path, output: Path) -> None:
        """Paths start at the output, so that they hold in a copy of the project."""
        paths = sorted(printable(os.path.relpath(path, output)) for path in self.paths)
        fields = {"names": sorted(self.names), "columns": sorted(self.columns), "paths": paths}
        file.write_text(json.dumps(fields), encoding="utf-8")


def load(file: Path, output: Path) -> Origin | None:
    try:
        stored = Origin.model_validate_json(file.read_bytes())
    except (OSError, ValueError):
        return None
    return stored.model_copy(update={"paths": _resolved(output, stored.paths)})


def of_run(spec: RunSpec) -> Origin:
    names = _names([(source.leaf, source.path) for source in spec.sources], (leaf.name for leaf in spec.leaves))
    return Origin(names=names, columns=frozenset(spec.columns), paths=_resolved(Path(), spec.paths))


def of_recipe(path: Path | None) -> Origin:
    return Origin(names=frozenset([(printable(path.name), "")] if path else ()))


def of_folder(folder: Path) -> Origin | None:
    """None unless sdgq wrote it. Before format 3, a folder has only its manifest to go by."""
    if (manifest := read_manifest(folder)) is None:
        return None
    documents = [(source["leaf"], source["path"]) for source in manifest["inputs"]]
    return load(folder / FILE, folder.resolve()) or Origin(names=_names(documents, manifest["counts"]["leaves"]))


def check(output: Path, earlier: Origin | None, new: Origin) -> None:
    if earlier and not earlier.is_continued_by(new):
        known = [os.path.relpath(path) for path in earlier.paths if os.path.exists(path)]  # noqa: PTH110
        inputs = sorted(known or {leaf for leaf, _ in earlier.names})
        shown = ", ".join(inputs[:3]) + " and others" * (len(inputs) > 3)
        remedy = "Give -o another name, or add --overwrite to replace it."
        raise InputError.at(output, f"was made from other inputs: {shown}. {remedy}")


def _names(documents: list[tuple[str, str]], leaves: Iterable[str]) -> frozenset[tuple[str, str]]:
    with_documents = {leaf for leaf, _ in documents}
    return frozenset([*documents, *((leaf, "") for leaf in leaves if leaf not in with_documents)])


def _resolved(start: Path, stored: Iterable[str | Path]) -> frozenset[Path]:
    """Paths are stored as UTF-8, whatever the locale is."""
    return frozenset(Path(os.path.realpath(start / os.fsdecode(str(path).encode()))) for path in stored)
