"""The other files that a document needs. Only those inside the input folder are opened."""

import ast
import hashlib
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from sdgq.errors import InputError
from sdgq.files.inert import without_escapes
from sdgq.files.text import decode, read_bytes
from sdgq.producer.patterns import is_inside

_LATEX_INPUT = re.compile(
    r"\\(?:input|include)\{([^{}]+)\}|\\begin\{(verbatim|lstlisting|minted)\}[\s\S]*?\\end\{\2\}|\\verb(\W).*?\3|\\.|%.*"
)
_REGION = re.compile(r"\b(?:tag|end)::\S+?\[\]|--8<-- \[(?:start|end):")


@dataclass(frozen=True)
class SourceFile:
    name: str = ""
    """Its path from `root`."""
    root: Path | None = None
    opened: dict[str, str] = field(default_factory=dict)
    """Every file that was looked for, with its fingerprint. What was read holds only while these stay the same."""
    includers: tuple[str, ...] = ()

    def include(self, target: str, search: bool = False) -> "tuple[SourceFile, str] | None":
        """A path from the site's top may start at any folder above this file, since the top is not known."""
        folders = list(PurePosixPath(self.name).parents)
        for folder in folders if search or target.startswith("/") else folders[:1]:
            name = posixpath.normpath(folder / target.lstrip("/"))
            if name not in (self.name, *self.includers) and (text := self._text(name)) is not None:
                return replace(self, name=name, includers=(*self.includers, self.name)), text
        return None

    def include_part(
        self, target: str, options: Mapping[str, str], search: bool = False
    ) -> "tuple[SourceFile, str] | None":
        found = self.include(target, search)
        return (found[0], text) if found and (text := excerpt(found[1], options)) else None

    def _text(self, name: str) -> str | None:
        data = _content(self.root, name)
        self.opened[name] = _fingerprint(data)
        with suppress(InputError):
            return None if data is None else without_escapes(decode(data, name))
        return None


def are_unchanged(root: Path | None, opened: Mapping[str, str]) -> bool:
    return all(_fingerprint(_content(root, name)) == was for name, was in opened.items())


def _content(root: Path | None, name: str) -> bytes | None:
    """Hidden files are never read, as in a folder: a page must not pull in .git or .ssh."""
    with suppress(InputError, ValueError):
        if root and is_inside(path := root / name, root):
            parts = path.resolve().relative_to(root.resolve()).parts
            return None if any(part.startswith(".") for part in parts) else read_bytes(path)
    return None


def _fingerprint(data: bytes | None) -> str:
    return "" if data is None else hashlib.sha256(data).hexdigest()


def with_latex_inputs(text: str, file: SourceFile) -> str:
    def replaced(found: re.Match[str]) -> str:
        other = found[1] and (file.include(f"{found[1]}.tex", search=True) or file.include(found[1], search=True))
        return with_latex_inputs(other[1], other[0]).rstrip("\n") + "\n" if other else found[0]

    return _LATEX_INPUT.sub(replaced, text)


def excerpt(text: str, options: Mapping[str, str]) -> str | None:
    """The part that an include asks for. None if it is not there, since the rest may say something else."""
    try:
        lines = text.split("\n")
        if name := options.get("pyobject"):
            lines = lines[_python_object(text, name)]
        lines = lines[int(options.get("start-line") or 0) : int(options.get("end-line") or len(lines))]
        if tags := options.get("tags") or options.get("tag"):
            lines = list(_tagged(lines, re.split("[;,]", tags)))
        lines = _between(lines, options)
        if ranges := options.get("lines"):
            lines = [line for one in re.split("[;,]", ranges) for line in lines[_range(one)]]
    except (ValueError, SyntaxError, StopIteration):
        return None
    return "\n".join(line for line in lines if not _REGION.search(line)) if lines else None


def _between(lines: list[str], options: Mapping[str, str]) -> list[str]:
    def first(option: str) -> int:
        return next(index for index, line in enumerate(lines) if options[option].strip("\"'") in line)

    for option in options.keys() & {"start-after", "start-at"}:
        lines = lines[first(option) + (option == "start-after") :]
    for option in options.keys() & {"end-before", "end-at"}:
        lines = lines[: first(option) + (option == "end-at")]
    return lines


def _range(text: str) -> slice:
    first, last = [*re.split(r"\.\.|-", text.strip(), maxsplit=1), text][:2]
    return slice(int(first or 1) - 1, int(last) if last not in ("", "-1") else None)


def _tagged(lines: list[str], tags: list[str]) -> Iterator[str]:
    """AsciiDoc's regions. `!name` leaves one out, `*` is any region, and `**` is the whole file."""
    wanted = {tag.lstrip("!"): not tag.startswith("!") for tag in tags}
    shown = [wanted.get("**", not any(wanted.values()))]
    for line in lines:
        if not (mark := re.search(r"\b(tag|end)::(\S+?)\[\]", line)):
            yield from [line] * shown[-1]
        elif mark[1] == "tag":
            shown.append(wanted.get(mark[2], wanted.get("*", shown[-1])))
        elif len(shown) > 1:
            shown.pop()


def _python_object(source: str, name: str) -> slice:
    node: ast.AST = ast.parse(source)
    for part in name.split("."):
        node = next(child for child in ast.iter_child_nodes(node) if getattr(child, "name", "") == part)
    lines = [child.lineno for child in ast.walk(node) if isinstance(child, ast.stmt | ast.expr)]
    return slice(min(lines) - 1, getattr(node, "end_lineno", None))
