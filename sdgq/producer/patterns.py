"""Finds files by glob pattern, in any letter case, and never outside the folder that is searched."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

from sdgq.errors import InputError

_NEVER_SEARCHED = ("node_modules", "__pycache__", "__MACOSX")

Listing = Callable[[Path], Iterable[Path]]
"""Gives what is in a folder."""


@dataclass
class GlobFilter:
    """`--only` and `--skip`. A glob with no folder in it matches at any depth."""

    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    used: set[str] = field(default_factory=set)

    def select(self, root: Path, files: Iterable[Path]) -> list[Path]:
        files = list(files)
        wanted, unwanted = self.matches(root, self.only, files), self.matches(root, self.skip, files)
        return [path for path in files if (path in wanted or not self.only) and path not in unwanted]

    def matches(self, root: Path, patterns: Sequence[str], files: Sequence[Path]) -> set[Path]:
        """Only the folders that lead to `files` are looked in, since a lone file's `root` may be a home folder."""
        found: set[Path] = set()
        tree = defaultdict[Path, set[Path]](set)
        for child, parent in (pair for file in files for pair in pairwise([file, *file.parents])):
            tree[parent].add(child)
        for pattern in patterns:
            parts = pattern_parts(pattern)
            # A shell completes a path from where it is, so the glob may begin with the folder's own name.
            own = [str(Path(*parts[len(root.parts) :]))] if parts[: len(root.parts)] == list(root.parts) else []
            ways = [pattern, *own, *([f"**/{pattern}"] if len(parts) == 1 else [])]
            if matched := {path for way in ways for path in matching_files(root, way, tree.__getitem__)}:
                self.used.add(pattern)
                found |= matched
        return found


def pattern_parts(pattern: str) -> list[str]:
    parts = pattern.replace("\\", "/").split("/")
    if ".." in parts or pattern.startswith(("/", "\\", "~")):
        remedy = "Write it relative to that folder, with no `..`, or choose the folder with --documents."
        raise InputError(f"a pattern leads outside the documents' folder. {remedy}")
    return [part for part in parts if part not in ("", ".")]


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        message = f"the folder `{folder.name}` cannot be read: {error.strerror}. Check its permissions."
        raise InputError(message) from error


def all_files(folder: Path, listing: Listing = _entries) -> Iterator[Path]:
    """Every visible file, in order. Links to folders are not followed, since they can loop."""
    for path in listing(folder):
        if _is_hidden(path):
            continue
        if not path.is_dir():
            yield path
        elif not path.is_symlink():
            yield from all_files(path, listing)


def matching_files(root: Path, pattern: str, listing: Listing = _entries) -> list[Path]:
    """`**` matches any number of folders, and a pattern that names a folder matches all that is in it."""
    parts = pattern_parts(pattern)
    found = {root}
    for part in parts:
        found = {path for folder in found if is_inside(folder, root) for path in _step(folder, part, listing)}
    # `docs/*` means the files in docs, not those in its subfolders.
    names_folders = not parts or parts[-1] == "**" or "*" not in parts[-1]
    folders = [path for path in found if names_folders and path.is_dir() and is_inside(path, root)]
    return sorted(
        {path for path in found if not path.is_dir()} | {f for path in folders for f in all_files(path, listing)}
    )


def is_inside(path: Path, root: Path) -> bool:
    try:
        return path.resolve().is_relative_to(root.resolve())
    except (OSError, RuntimeError):
        return False


def _step(folder: Path, part: str, listing: Listing) -> Iterator[Path]:
    if part == "**":
        yield folder
        for path in listing(folder):
            if path.is_dir() and not path.is_symlink() and not _is_hidden(path):
                yield from _step(path, part, listing)
        return
    for path in listing(folder):
        named = path.name == part != ".git"
        if named or (not _is_hidden(path) and fnmatchcase(path.name.casefold(), part.casefold())):
            yield path


def _is_hidden(path: Path) -> bool:
    """Word leaves a `~$` file beside each open document."""
    return path.name.startswith((".", "~$")) or path.name in _NEVER_SEARCHED
