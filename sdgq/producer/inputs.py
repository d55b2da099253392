"""Reads whatever was given as INPUT into leaves and the units that jobs work on."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path

from sdgq.errors import InputError, Problem
from sdgq.files.inert import all_inert
from sdgq.files.text import printable
from sdgq.producer import folders
from sdgq.producer.documents.chunks import Chunk
from sdgq.producer.documents.formats import FORMATS
from sdgq.producer.git import changed_files
from sdgq.producer.isolation import PROCESSES
from sdgq.producer.kinds import is_pipeline_file, is_taxonomy_leaf, kind_of
from sdgq.producer.patterns import GlobFilter, all_files, is_inside
from sdgq.producer.reading import ReadSettings
from sdgq.producer.report import Report
from sdgq.producer.repositories import Repositories
from sdgq.producer.sources import find_documents, only_documents, read_source, some_names
from sdgq.producer.taxonomy import DocumentSpec, read_taxonomy_file
from sdgq.producer.vision import Vision
from sdgq.records import (
    JobInput,
    Leaf,
    SeedInput,
    Sensitive,
    Source,
)

__all__ = ["LoadedInputs", "is_pipeline_file", "read_inputs"]

MIN_CHUNK_TOKENS = 16


@dataclass
class LoadedInputs:
    leaves: list[Leaf] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """For each leaf's name, its path as the user gave it."""
    sources: list[Source] = field(default_factory=list)
    units: list[JobInput] = field(default_factory=list)
    """By leaf, document and chunk. A skill has one for each seed."""
    chunks: list[Chunk] = field(default_factory=list)
    """The documents' units again, with what was skipped around them."""
    sensitive: list[Sensitive] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)


def read_inputs(
    paths: Sequence[Path],
    settings: ReadSettings = ReadSettings(),  # noqa: B008 (it is immutable)
    *,
    documents: Path | None = None,
    taxonomy_base: str | None = None,
    with_documents: bool = True,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
    vision: Vision | None = None,
) -> LoadedInputs:
    """Bad input raises nothing: every problem is gathered in the result."""
    if settings.chunk_tokens < MIN_CHUNK_TOKENS:
        return LoadedInputs(errors=[Problem("", None, f"--chunk-tokens must be at least {MIN_CHUNK_TOKENS}.")])
    if documents and not documents.is_dir():
        return LoadedInputs(errors=[Problem(str(documents), None, "is not a folder. --documents needs one.")])
    base = None if taxonomy_base == "empty" else taxonomy_base
    reader = _InputReader(settings, documents, base, with_documents, GlobFilter(only, skip), vision)
    for path in paths:
        with reader.report(path).catching():
            reader.add(path)
    inputs = reader.inputs
    unused = [glob for glob in (*only, *skip) if with_documents and glob not in reader.globs.used]
    inputs.warnings += (Problem("", None, f"`{glob}` matches no file inside the folders given.") for glob in unused)
    if not inputs.leaves and not inputs.errors:
        reader.report(paths[0] if paths else "").error("has no examples. Give a taxonomy file or some documents.")
    return inputs


@dataclass
class _InputReader:
    settings: ReadSettings
    documents: Path | None
    taxonomy_base: str | None
    with_documents: bool
    globs: GlobFilter
    vision: Vision | None
    inputs: LoadedInputs = field(default_factory=LoadedInputs)
    repositories: Repositories = field(default_factory=Repositories)
    seen: set[str] = field(default_factory=set)
    read: set[Path] = field(default_factory=set)
    local_repositories: set[Path] = field(default_factory=set)

    def report(self, path: Path | str) -> Report:
        return Report(printable(path), self.inputs.warnings, self.inputs.errors)

    def add(self, path: Path) -> None:
        if folders.is_output(path):
            self.report(path).warn("was written by sdgq, so it is not read. Name only your own documents.")
            return
        if os.path.isdir(path):  # noqa: PTH112 - `Path.is_dir` raises on a name that is too long
            self._add_folder(path)
            return
        match kind_of(path):
            case "taxonomy":
                self._add_taxonomy_file(path, path.parent, self.globs)
            case "document" if self.globs.select(path.parent, [path]):
                self._add_bare(path, path.stem, path.parent, [path])
            case "pipeline":
                raise InputError("is a pipeline file. Give its rows with --dataset, or use it as --pipeline.")
            case "dataset":
                raise InputError("looks like a dataset. Give it as --dataset, with --prompt or a pipeline file.")

    def _add_folder(self, folder: Path) -> None:
        files = folders.without_outputs(all_files(folder), folder)
        if leaves := [path for path in files if is_taxonomy_leaf(path)]:
            self._add_leaves_and_documents(folder, leaves, folders.documents_among(files))
            return
        if not (wanted := self.globs.select(folder, files)) and files:
            raise InputError("has no file that --only and --skip leave. Write globs relative to it, in quotes.")
        documents = only_documents(wanted, self.report(folder), bool(self.vision))
        self._add_bare(folder, folder.resolve().name, folder, documents)

    def _add_leaves_and_documents(self, folder: Path, leaves: list[Path], documents: list[Path]) -> None:
        """A taxonomy file chooses among the documents of its own folder. Those elsewhere are a leaf of their own."""
        is_tree = self.documents or self.taxonomy_base or folders.is_tree(folder, leaves)
        loose = [] if is_tree else folders.outside(documents, (leaf.parent for leaf in leaves))
        # The globs of --only choose among these if they match any, and otherwise among the leaves' documents.
        chosen = self.globs.matches(folder, self.globs.only, leaves + loose)
        wanted = set(replace(self.globs, only=()).select(folder, chosen or leaves + loose))
        globs = replace(self.globs, only=()) if chosen else self.globs
        self._add_leaves(folder, [leaf for leaf in leaves if leaf in wanted], globs)
        if own := folders.outside(self.globs.select(folder, loose), self.local_repositories):
            self._add_bare(folder, folder.resolve().name, folder, own)
        unread = [path for path in self.globs.select(folder, documents) if path.resolve() not in self.read]
        unread = folders.documents_among(folders.outside(unread, self.local_repositories))
        if unread and self.with_documents and not self.taxonomy_base:
            cause = f"it holds {printable(leaves[0].relative_to(folder))}, and no taxonomy file's `patterns` name them"
            self.report(folder).warn(f"skipped {some_names(unread)}: {cause}. Give them as an INPUT of their own.")

    def _add_leaves(self, folder: Path, leaves: list[Path], globs: GlobFilter) -> None:
        if self.taxonomy_base:
            changed = changed_files(folder, self.taxonomy_base)
            if not (leaves := [path for path in leaves if path in changed]):
                raise InputError(
                    f"has no qna.yaml that changed since `{self.taxonomy_base}`. Leave out --taxonomy-base."
                )
        for path in leaves:
            if is_inside(path, folder):
                self._add_taxonomy_file(path, folder, globs)
            else:
                self.report(path).warn("links outside the taxonomy, so it is skipped. Give it as an input of its own.")

    def _add_bare(self, path: Path, name: str, root: Path, files: list[Path]) -> None:
        if not files:
            raise InputError(f"has no taxonomy file and no document. Add {FORMATS} files.")
        if self._is_new(path):
            leaf = self._add_leaf(Leaf(name=printable(name), kind="knowledge"), path)
            if self.with_documents:
                self._add_documents(leaf, root, files, shown_root=root)

    def _add_taxonomy_file(self, path: Path, root: Path, globs: GlobFilter) -> None:
        if not self._is_new(path):
            return
        report = self.report(path)
        with report.catching():
            file = read_taxonomy_file(path, _leaf_name(path, root), report)
            if file.document and file.document.remote:
                self.local_repositories.add(Path(file.document.remote.url))
            for leaf in (self._add_leaf(self._cleaned(leaf), path) for leaf in file.leaves):
                if leaf.kind != "knowledge":
                    self.inputs.units += (SeedInput(leaf=leaf.name, seed=index) for index in range(len(leaf.seeds)))
                elif not (file.document or self.documents):
                    report.error("has no `document`. Add one with `patterns`, or give --documents.", 1)
                elif self.with_documents:
                    self._add_knowledge(leaf, file.document or DocumentSpec(("**",), None, 1, 1), path, globs)

    def _add_knowledge(self, leaf: Leaf, spec: DocumentSpec, path: Path, globs: GlobFilter) -> None:
        report = self.report(path)
        root = shown_root = self.documents or path.parent
        with report.catching(spec.repo_line):
            if spec.remote and not self.documents:
                root = self.repositories.checkout(spec.remote, lambda message: report.warn(message, spec.repo_line))
                shown_root = Path(spec.remote.shown.rstrip("/").rpartition("/")[2])
            if files := find_documents(root, spec, globs, report, bool(self.vision)):
                self._add_documents(leaf, root, files, shown_root)
            else:
                where = "in --documents" if self.documents else "in `repo`" if spec.remote else "beside this file"
                report.error(f"`patterns` match no document {where}. Correct them.", spec.patterns_line)

    def _add_documents(self, leaf: Leaf, root: Path, files: list[Path], shown_root: Path) -> None:
        units_before, warnings_before = len(self.inputs.units), len(self.inputs.warnings)
        self.read.update(path.resolve() for path in files)
        read = partial(read_source, root=root, leaf=leaf.name, settings=self.settings)
        with ThreadPoolExecutor(PROCESSES) as threads:
            found = dict(zip(files, threads.map(read, files), strict=True))
        for source, chunks, warnings, sensitive in self.vision.add_to(found, root) if self.vision else found.values():
            self.inputs.sources.append(source)
            self.inputs.sensitive += [Sensitive(path=source.path, **sensitive)] if sensitive else []
            self.inputs.chunks += chunks
            self.inputs.units += (chunk.unit for chunk in chunks if chunk.unit.text)
            for warning in warnings:
                self.report(shown_root / source.path).warn(warning)
        if len(self.inputs.units) == units_before:
            # With nothing left to go on with, the reasons are errors.
            self.inputs.errors += self.inputs.warnings[warnings_before:]
            del self.inputs.warnings[warnings_before:]

    def _cleaned(self, leaf: Leaf) -> Leaf:
        """Its examples go into prompts as documents do. The attribution is a credit, so it stays whole."""
        texts, sensitive = self.settings.masking.apply(
            all_inert(leaf.model_dump(mode="json", include={"description", "seeds"}))
        )
        self.inputs.sensitive += [Sensitive(path=leaf.name, **sensitive)] if sensitive else []
        return Leaf.model_validate(leaf.model_dump() | texts)

    def _add_leaf(self, leaf: Leaf, path: Path) -> Leaf:
        names = (leaf.name if number == 1 else f"{leaf.name}-{number}" for number in count(1))
        leaf = leaf.model_copy(update={"name": next(name for name in names if name not in self.inputs.files)})
        self.inputs.leaves.append(leaf)
        self.inputs.files[leaf.name] = printable(path)
        return leaf

    def _is_new(self, path: Path) -> bool:
        is_new = os.path.realpath(path) not in self.seen
        self.seen.add(os.path.realpath(path))
        return is_new


def _leaf_name(path: Path, root: Path) -> str:
    """From `knowledge/` or a skills folder down, or else from the folder that was given."""
    parents = path.parent.resolve().parts
    own = () if path.stem.lower() == "qna" else (path.stem,)
    tops = [index for index, name in enumerate(parents) if name in folders.TOP_FOLDERS]
    parts = (*(parents[tops[-1] :] if tops else path.parent.relative_to(root).parts), *own)
    return printable("/".join(parts) or parents[-1])
