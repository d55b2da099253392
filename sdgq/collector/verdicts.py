"""A folder's `review.jsonl`: a verdict a line, of which the last for an id holds."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import BeforeValidator, StringConstraints, ValidationError

from sdgq.collector.export.folder import HIDDEN
from sdgq.errors import InputError, Problem
from sdgq.files.replacing import replace
from sdgq.files.text import read_text
from sdgq.records import Record

FILE = "review.jsonl"
INHERITED = f"{HIDDEN}/{FILE}"
"""Those of the folders that this one was mixed from."""

_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_EXAMPLE = 'Write each line as {"id": "ROW_ID", "verdict": "keep"}, or with "drop".'


class Verdict(Record):
    id: Annotated[_Text, _lower]
    verdict: Annotated[Literal["keep", "drop"], _lower]
    question: _Text | None = None
    answer: _Text | None = None

    @property
    def corrections(self) -> dict[str, str]:
        return self.model_dump(include={"question", "answer"}, exclude_none=True)

    def line(self) -> str:
        return self.model_dump_json(exclude_none=True)


def read(path: Path) -> list[Verdict]:
    return [verdict for _, verdict in _lines(path) if verdict]


def of_folder(folder: Path) -> list[Verdict]:
    return read(folder / INHERITED) + read(folder / FILE)


def latest(given: Iterable[Verdict], renamed: dict[str, str]) -> dict[str, Verdict]:
    """By id. `renamed` has today's id for those that an earlier release gave."""
    current = (one.model_copy(update={"id": renamed[one.id]}) if one.id in renamed else one for one in given)
    return {verdict.id: verdict for verdict in current}


def kept_ids(verdicts: dict[str, Verdict]) -> set[str]:
    return {id for id, one in verdicts.items() if one.verdict == "keep"}


def add(folder: Path, verdict: Verdict) -> None:
    with _editing(folder) as lines:
        lines.append((verdict.line(), verdict))


def take_back(folder: Path, id: str, renamed: dict[str, str]) -> None:
    """Removes the row's last line, so that the one before it holds again."""
    with _editing(folder) as lines:
        for number in [n for n, (_, one) in enumerate(lines) if one and renamed.get(one.id, one.id) == id][-1:]:
            del lines[number]


@contextmanager
def _editing(folder: Path) -> Iterator[list[tuple[str, Verdict | None]]]:
    """Saves all at once: a person may have saved it in any encoding, and a kill must not leave half a line.

    Under a lock, since several pages may be open on one folder.
    """
    path = (folder / FILE).resolve()
    with FileLock(folder / HIDDEN / "review.lock"):
        yield (lines := _lines(path))
        draft = path.with_name(f".{path.name}.draft")
        draft.write_text("".join(f"{line}\n" for line, _ in lines), encoding="utf-8")
        replace(draft, path)


def _lines(path: Path) -> list[tuple[str, Verdict | None]]:
    lines, problems = list[tuple[str, Verdict | None]](), []
    text = read_text(path).rstrip() if path.exists() and path.stat().st_size else ""
    for number, line in enumerate(text.split("\n") if text else (), 1):
        try:
            lines.append((line, Verdict.model_validate_json(line) if line.strip() else None))
        except ValidationError as error:
            fault = error.errors()[0]
            what = f"`{fault['loc'][0]}`: {fault['msg']}" if fault["loc"] else "is not a JSON object"
            problems.append(Problem(str(path), number, f"{what}. {_EXAMPLE}"))
    if problems:
        raise InputError(*problems[:10])
    return lines
