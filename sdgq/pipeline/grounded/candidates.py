"""A pair as the teacher wrote it, made ready to be checked: with its evidence, its commands and its warnings."""

import re
from dataclasses import dataclass, replace

from sdgq.pipeline.grounded.evidence import evidence_for, missing_code, warnings_for
from sdgq.pipeline.grounded.quotes import quoted_answer, sentences_before, short_answer
from sdgq.pipeline.grounded.replies import Draft
from sdgq.pipeline.grounded.targets import CODE_NOTE, Target
from sdgq.pipeline.job import Job
from sdgq.records import Columns
from sdgq.text.facts import row_cells
from sdgq.text.language import language
from sdgq.text.rules import Case, Fault, unknown

_ENTRY = re.compile(r"`[^`]+`|--\w.*|[\w.]+\(.*\)")
"""A heading that is code, a flag or a call."""
_ARGUMENTS = re.compile(r" ?[(=<\[,].*| [A-Z]+$")
_DIRECT_WORDS = 8
_A_WORD_OR_TWO = 20
"""In characters, since a path or a command is one long word."""


@dataclass(eq=False)
class Candidate:
    target: Target
    draft: Draft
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
        chunk=job.chunk.text,
        must_name=job.chunk.must_name,
        shape=row["shape"],
        seeds=tuple(seed["question"] for seed in row.get("seeds", ())),
        known_language=language(row["language"]),
        written_in=job.style.language,
    )


def candidate_of(target: Target, draft: Draft, job: Job, is_quoted: bool = False) -> Candidate:
    row = target.row | {"question": draft.question, "response": draft.answer}
    case = _with_its_name(case_of(row, job))
    # A direct answer may reach over the edge of its fact. One in full has the other facts too.
    is_direct = case.shape == "prose" and 2 * len(draft.answer.split()) <= len(target.fact.statement.split())
    short = short_answer(case, target.fact._replace(text=target.fact.statement) if is_direct else target.fact)
    if is_quoted:
        answer = quoted_answer(case, target.fact, short or "", _unnamed_entry(case))
    else:
        told = _in_full(draft, case, target)
        answer = "\n\n".join([told, *missing_code(replace(case, answer=told))])
        case = replace(case, answer=answer)
    evidence = evidence_for(replace(case, answer=answer), (target.span, target.row["evidence_end"]), job.chunk)
    cautions = warnings_for(f"{draft.question}\n{answer}", target.span, job.chunk)
    start = min([evidence.start, *(one.start for one in cautions)])
    end = max([evidence.end, *(one.end for one in cautions)])
    warnings = [job.chunk.text[one.start : one.end] for one in cautions]
    case = replace(case, beside="\n".join(dict.fromkeys([*evidence.others, *warnings])))
    # The column `evidence` stays the span's own, since the span's id is made of it.
    row |= {"response": answer, "short_answer": short, "evidence_start": start, "evidence_end": end}
    return Candidate(target, draft, row, case, tuple(one for one in warnings if not _says(answer, one, case)))


def _in_full(draft: Draft, case: Case, target: Target) -> str:
    """The direct answer, and then the statement. Either is left out where it would only say the other again."""
    direct, statement = (_standing_alone(text, case) for text in (draft.answer, draft.statement))
    told, stated = case.stems(direct), case.stems(statement)
    if not statement or stated < told:
        return direct
    if case.language.demonstratives.match(statement) and not case.is_translated:  # It has not said what "these" are.
        before = sentences_before(case, target.fact)[-1:]
        statement = f"{case.lead}\n\n{statement}" if before == ["```"] else " ".join([*before, statement])
    opens_with_it = told and told <= case.stems(" ".join(statement.split()[: len(direct.split()) + 2]))
    is_brief = len(direct.split()) <= _DIRECT_WORDS and 2 * len(told) < len(stated) and case.shape in ("prose", "row")
    # Before a statement that is on nothing else, it would be read twice in one breath. A word or two is not.
    is_brief &= bool(target.part) or len(direct) <= _A_WORD_OR_TWO
    is_stated = 2 * len(unknown(told, stated | case.stems(f"{draft.question} {case.evidence}"))) < len(told)
    if opens_with_it or (is_stated and not is_brief):
        return statement
    return f"{direct}{'' if re.search(r'[.!:。！]$', direct) else '.'} {statement}"


def _standing_alone(text: str, case: Case) -> str:
    """Without a "However," that was copied from the source, or a note that was copied from the prompt."""
    text = text.replace(CODE_NOTE, "")
    opening = case.language.connective.match(text)
    rest = text[opening.end() :].lstrip(", ") if opening else ""
    if not rest:  # It may be the second half of a sentence.
        return text[:1].upper() + text[1:] if text.partition(" ")[0] in case.language.function else text
    return rest if rest.partition(" ")[0] in case.topic.split() else rest[:1].upper() + rest[1:]


def _with_its_name(case: Case) -> Case:
    """A question on a table would fit every row but for its first cell, and one on an option every other option."""
    if case.shape == "row":
        return replace(case, must_name=(row_cells(case.evidence)[0].rpartition(": ")[2],))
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
