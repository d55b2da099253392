"""A pair as the teacher wrote it, made ready to be checked: with its evidence, its commands and its warnings."""

import re
from dataclasses import dataclass, replace

from sdgq.pipeline.grounded.evidence import evidence_for, missing_code, warnings_for
from sdgq.pipeline.grounded.quotes import quoted_answer, short_answer
from sdgq.pipeline.grounded.targets import Target
from sdgq.pipeline.job import Job
from sdgq.records import Columns, Pair
from sdgq.text.facts import row_cells
from sdgq.text.language import language
from sdgq.text.rules import Case, Fault

_ENTRY = re.compile(r"`[^`]+`|--\w.*|[\w.]+\(.*\)")
"""A heading that is code, a flag or a call."""
_ARGUMENTS = re.compile(r" ?[(=<\[,].*| [A-Z]+$")


@dataclass
class Candidate:
    target: Target
    row: Columns
    case: Case
    """The teacher's own words, as the rules and the judge see them."""
    warnings: tuple[str, ...] = ()
    """The source's, which its answer must give and does not."""
    fault: Fault | None = None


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
        written_in=job.style.language,
    )


def candidate_of(target: Target, pair: Pair, job: Job, is_quoted: bool = False) -> Candidate:
    row = target.row | {"question": pair.question, "response": pair.answer}
    case = _with_its_name(case_of(row, job))
    short = short_answer(case, target.fact)
    if is_quoted:
        answer = quoted_answer(case, target.fact, short or "", _unnamed_entry(case))
    else:
        answer = "\n\n".join([_standing_alone(case), *missing_code(case)])
        case = replace(case, answer=answer)
    evidence = evidence_for(replace(case, answer=answer), (target.span, target.row["evidence_end"]), job.unit)
    cautions = warnings_for(f"{pair.question}\n{answer}", target.span, job.unit)
    start = min([evidence.start, *(one.start for one in cautions)])
    end = max([evidence.end, *(one.end for one in cautions)])
    warnings = [job.unit.text[one.start : one.end] for one in cautions]
    case = replace(case, beside="\n".join(dict.fromkeys([*evidence.others, *warnings])))
    # The column `evidence` stays the span's own, since the span's id is made of it.
    row |= {"response": answer, "short_answer": short, "evidence_start": start, "evidence_end": end}
    return Candidate(target, row, case, tuple(one for one in warnings if not _says(answer, one, case)))


def _standing_alone(case: Case) -> str:
    """Without a "However," that was copied from the source."""
    opening, comma, rest = case.answer.partition(", ")
    if not (comma and case.language.connective.fullmatch(opening)):
        return case.answer
    return rest if rest.partition(" ")[0] in case.topic.split() else rest[:1].upper() + rest[1:]


def _with_its_name(case: Case) -> Case:
    """A question on a table would fit every row but for its first cell, and one on an option every other option."""
    if case.shape == "row":
        return replace(case, must_name=(row_cells(case.evidence)[0].split(": ", 1)[-1],))
    entry = _unnamed_entry(case)
    return replace(case, must_name=(entry,)) if entry and not case.must_name else case


def _unnamed_entry(case: Case) -> str:
    """The option or function that heads the section, if the evidence takes it as read, as a reference's entries do."""
    _, is_section, heading = case.topic.rpartition(" > ")
    name = _ARGUMENTS.sub("", heading.strip("`")) if is_section and _ENTRY.fullmatch(heading) else ""
    return name if case.shape in ("prose", "list") and name not in case.evidence else ""


def _says(answer: str, warning: str, case: Case) -> bool:
    """Nearly word for word: half a warning is none."""
    wanted = case.stems(case.language.warning.sub("", warning))
    return len(wanted & case.stems(answer)) >= 0.8 * len(wanted)
