"""A folder's `review.jsonl`: a verdict a line, of which the last for an id holds."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, StringConstraints, ValidationError

from sdgq.errors import InputError, Problem
from sdgq.files.text import read_text
from sdgq.records import Record

FILE = "review.jsonl"
INHERITED = ".sdgq/review.jsonl"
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


def read(path: Path) -> dict[str, Verdict]:
    return {verdict.id: verdict for _, verdict in _lines(path) if verdict}


def of_folder(folder: Path) -> dict[str, Verdict]:
    return read(folder / INHERITED) | read(folder / FILE)


def add(path: Path, verdict: Verdict) -> None:
    save(path, [*(line for line, _ in _lines(path)), verdict.line()])


def take_back(path: Path, id: str) -> None:
    """Removes the row's last line, so that the one before it holds again."""
    lines = _lines(path)
    last = max((n for n, (_, verdict) in enumerate(lines) if verdict and verdict.id == id), default=None)
    save(path, [line for n, (line, _) in enumerate(lines) if n != last])


def save(path: Path, lines: list[str]) -> None:
    """All at once: a person may have saved it in any encoding, and a kill must not leave half a line."""
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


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
