"""A folder's `exam.jsonl`: questions for scoring, which stay as long as the sections that they were written from."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from sdgq.collector import archive
from sdgq.errors import InputError, counted
from sdgq.files.replacing import replace
from sdgq.files.text import read_text
from sdgq.hashing import digest
from sdgq.records import ChunkInput, Record, RunSpec
from sdgq.run_state import StoredRun
from sdgq.text.language import language
from sdgq.text.question_rules import most_alike

FILE = "exam.jsonl"
RENEW_EXAM = "To renew it, give --exam."
UNCOVERED = "refusal"
"""The `case` of a question that the documents do not answer."""


class Entry(Record):
    version: Literal[1]
    question: str
    answer: str
    covered: bool = True
    evidence: str = ""
    context: str
    """The section that it was written from."""
    source: str = ""
    section: str = ""
    size: int = 0
    """The --exam that it was written for. It is 0 once the exam has lost questions."""
    documents: str = ""
    """A hash of all the sections that there were."""


def sections_of(runs: Iterable[StoredRun]) -> list[ChunkInput]:
    """Each chunk once, as masked and as cut as the runs have it, with the questions of all the rows on it."""
    found: dict[str, ChunkInput] = {}
    for outcome in (outcome for run in runs if has_spans(run.spec) for outcome in run.outcomes()):
        if isinstance(unit := outcome.unit, ChunkInput) and unit.text:
            rows = [row for result in outcome.results for row in result.rows]
            asked = [row.question for row in rows] + [pair.question for row in rows for pair in row.follow_ups]
            first = found.get(unit.text, unit)
            own = {"taught": (*first.taught, *asked), "parts": len(first.spans), "case": ""}
            found[unit.text] = first.model_copy(update=own)
    return list(found.values())


def has_spans(spec: RunSpec) -> bool:
    return any(source.spans for source in spec.sources)


def hash_of(sections: Iterable[ChunkInput]) -> str:
    return digest(sorted(one.text for one in sections))


def read(folder: Path) -> list[Entry]:
    path, entries = folder / FILE, []
    for number, line in enumerate(read_text(path).split("\n") if path.is_file() and path.stat().st_size else (), 1):
        try:
            entries += [Entry.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            fault = error.errors()[0]
            what = f"`{fault['loc'][0]}`: {fault['msg']}" if fault["loc"] else "it is not a JSON object"
            remedy = "Mend the line, or upgrade sdgq. If the file is your own, rename it, and give it to eval as FILE."
            raise InputError.at(path, f"is not an exam that this sdgq can read ({what}). {remedy}", number) from None
    return entries


def write(folder: Path, entries: Sequence[Entry]) -> None:
    draft = folder / f".{FILE}.draft"
    draft.write_text("".join(f"{entry.model_dump_json()}\n" for entry in entries), encoding="utf-8")
    replace(draft, folder / FILE)


def carry_over(output: Path, folders: Iterable[Path]) -> list[str]:
    """Leaves a new output what still holds of its own exam, or else of its `folders`'. Returns warnings."""
    try:
        own = read(output)
        entries = own or list(dict.fromkeys(entry for folder in folders for entry in read(folder)))
    except InputError as error:
        return [f"The exam was not checked against the new rows. {error}"]
    if not entries:
        return []
    sections = sections_of(archive.read(output)[0])
    kept, is_current = _still_holding(entries, sections), {one.documents for one in entries} == {hash_of(sections)}
    lost = len(entries) - len(kept)
    if not kept:
        (output / FILE).unlink(missing_ok=True)
    elif lost or not own:
        write(output, [one.model_copy(update={"size": 0}) for one in kept] if lost else kept)
    if is_current and not lost:
        return []
    loss = f", and it has lost {counted(lost, 'question')}" if lost else ""
    return [f"The documents or the rows have changed since the exam was written{loss}. {RENEW_EXAM}"]


def _still_holding(entries: Sequence[Entry], sections: Sequence[ChunkInput]) -> list[Entry]:
    by_text, documents = {one.text: one for one in sections}, hash_of(sections)

    def holds(entry: Entry) -> bool:
        if not entry.covered:  # New text may answer it.
            return entry.documents == documents
        section = by_text.get(entry.context)
        return section is not None and not most_alike(entry.question, section.taught, language(section.language))

    kept = list(filter(holds, entries))
    return kept if any(entry.covered for entry in kept) else []
