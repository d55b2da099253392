"""A pipeline's row, as the rules see it."""

from sdgq.pipeline.job import Job
from sdgq.records import Columns
from sdgq.text.language import language
from sdgq.text.rules import Case

_LEAST_PARAMETERS = 1e9


def case_of(row: Columns, job: Job) -> Case:
    about, title = row.get("about", ""), row.get("title", "")
    return Case(
        evidence=row["statement"],
        question=row.get("question", ""),
        answer=row.get("response", ""),
        lead=row["lead"],
        topic=title if title.startswith(about) else f"{about} {title}",
        chunk=job.unit.text,
        must_name=job.unit.must_name,
        shape=row["shape"],
        seeds=tuple(seed["question"] for seed in row.get("seeds", ())),
        known_language=language(row["language"]),
    )


def warn_if_too_small(job: Job) -> None:
    model = job.teacher.identity
    if model.parameters and model.parameters < _LEAST_PARAMETERS:
        job.notes.append(f"{model.name} is too small to write good questions. Use a model of 1.7B parameters or more.")
