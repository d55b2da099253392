"""What a folder holds: taxonomy files, documents that belong to none of them, and outputs of sdgq's own."""

import re
from collections.abc import Iterable
from pathlib import Path

from sdgq.files import manifests
from sdgq.producer.documents.formats import has_document_suffix

TOP_FOLDERS = ("knowledge", "compositional_skills", "foundational_skills")
_PAPERS = re.compile(r"(?i)readme|licen[cs]e|notice|contribut\w+|changelog|code.of.conduct|security|attribution")


def written_in(folder: Path) -> set[Path]:
    """The files that sdgq wrote there, if it is an output folder."""
    return {folder / name for name in (manifests.read(folder) or {}).get("files", ())}


def is_output(path: Path) -> bool:
    """A folder that sdgq wrote, or its card or its report. The working folder may hold the input too."""
    return (bool(written_in(path)) and path.resolve() != Path.cwd()) or path in written_in(path.parent)


def without_outputs(files: Iterable[Path], root: Path) -> list[Path]:
    """An output folder inside `root` is left out whole. If `root` is one itself, only sdgq's files are."""
    files = list(files)
    folders = {folder for path in files for folder in path.relative_to(root).parents[:-1]}
    outputs = {folder for folder in folders if written_in(root / folder)}
    written = written_in(root)
    return [path for path in files if path not in written and outputs.isdisjoint(path.relative_to(root).parents)]


def documents_among(files: list[Path]) -> list[Path]:
    """None, if they are only the papers that any repository has."""
    documents = [path for path in files if has_document_suffix(path) and path.name != "attribution.txt"]
    return documents if any(not _PAPERS.fullmatch(path.stem) for path in documents) else []


def is_tree(folder: Path, leaves: list[Path]) -> bool:
    """Laid out as InstructLab's, whose own documents are about the taxonomy and nothing to teach."""
    return any(leaf.relative_to(folder).parts[0] in TOP_FOLDERS for leaf in leaves)


def outside(files: list[Path], folders: Iterable[Path]) -> list[Path]:
    folders = {folder.resolve() for folder in folders}
    return [path for path in files if folders.isdisjoint((path.parent.resolve() / path.name).parents)]
