"""Tells from its content what kind of input a file is."""

import re
from pathlib import Path
from typing import Literal

from sdgq.errors import InputError
from sdgq.files.text import MB, decode, read_start
from sdgq.files.yaml import load_yaml
from sdgq.producer.documents.formats import has_document_suffix

FileKind = Literal["taxonomy", "pipeline", "dataset", "document"]

_YAML_SUFFIXES = (".yaml", ".yml")
_DATASET_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".arrow")
_SEEDS_KEY = re.compile(r"^[ {]*\"?seed[_ -]examples\"? *:|\"seed_examples\" *:", re.MULTILINE | re.IGNORECASE)
_BLOCKS_KEY = re.compile(r"^[ {]*\"?blocks\"? *:|\"blocks\" *:", re.MULTILINE)


def is_pipeline_file(path: Path) -> bool:
    try:
        return kind_of(path) == "pipeline"
    except InputError:
        return False


def kind_of(path: Path) -> FileKind:
    """The suffix decides only where the content does not, so that a broken file gets the right error."""
    start = _start(path)
    if _SEEDS_KEY.search(start) and (not has_document_suffix(path) or _has_key(path, "seed_examples")):
        return "taxonomy"
    if _BLOCKS_KEY.search(start) and _has_key(path, "blocks", if_broken=is_yaml(path)):
        return "pipeline"
    if is_yaml(path):
        return "taxonomy"
    return "dataset" if path.suffix.lower() in _DATASET_SUFFIXES else "document"


def is_taxonomy_leaf(path: Path) -> bool:
    """For a file found in a folder, where most YAML is configuration and no concern of ours."""
    if not (is_yaml(path) and path.is_file()):
        return False
    try:
        return path.stem.lower() == "qna" or bool(_SEEDS_KEY.search(_start(path)))
    except InputError:
        return False


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in _YAML_SUFFIXES


def _start(path: Path) -> str:
    data = read_start(path, MB)
    try:
        return decode(data, path)
    except InputError:
        return ""


def _has_key(path: Path, key: str, if_broken: bool = False) -> bool:
    try:
        content = load_yaml(path)
    except InputError:
        return if_broken
    return isinstance(content, dict) and key in content
