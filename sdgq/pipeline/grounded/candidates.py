"""A pair as the teacher wrote it, made ready to be checked: with its evidence, its commands and its warnings."""

import re
from dataclasses import dataclass, replace

from sdgq.pipeline.grounded.evidence import evidence_for, missing_code, warnings_for, without_joined_lines
from sdgq.pipeline.grounded.quotes import quoted_answer, sentences_before, short_answer
from sdgq.pipeline.grounded.replies import Draft
from sdgq.pipeline.grounded.targets import CODE_NOTE, Target
from sdgq.pipeline.job import Job
from sdgq.records import Columns
from sdgq.text.facts import row_cells
from sdgq.text.language import language
from sdgq.text.rules import QAContext, Violation, unknown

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
    qa: QAContext
    """The teacher's own words, as the rules and the judge see them."""
    warnings: tuple[str, ...] = ()
    """The source's, which its answer must give and does not."""
    violation: Violation | None = None


def qa_context(row: Columns, job: Job) -> QAContext:
    about, title = row.get("about", ""), row.get("title", "")
    return QAContext(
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
    qa = _with_its_name(qa_context(row, job))
    # A direct answer may reach over the edge of its fact. One in full has the other facts too.
    is_direct = qa.shape == "prose" and 2 * len(draft.answer.split()) <= len(target.fact.statement.split())
    short = short_answer(qa, target.fact._replace(text=target.fact.statement) if is_direct else target.fact)
    if is_quoted:
        answer = quoted_answer(qa, target.fact, short or "", _unnamed_entry(qa))
    else:
        told = without_joined_lines(_in_full(draft, qa, target), qa)
        answer = "\n\n".join([told, *missing_code(replace(qa, answer=told))])
        qa = replace(qa, answer=answer)
    evidence = evidence_for(replace(qa, answer=answer), (target.span, target.row["evidence_end"]), job.chunk)
    cautions = warnings_for(f"{draft.question}\n{answer}", target.span, job.chunk)
    start = min([evidence.start, *(one.start for one in cautions)])
    end = max([evidence.end, *(one.end for one in cautions)])
    warnings = [job.chunk.text[one.start : one.end] for one in cautions]
    qa = replace(qa, beside="\n".join(dict.fromkeys([*evidence.others, *warnings])))
    # The column `evidence` stays the span's own, since the span's id is made of it.
    row |= {"response": answer, "short_answer": short, "evidence_start": start, "evidence_end": end}
    return Candidate(target, draft, row, qa, tuple(one for one in warnings if not _says(answer, one, qa)))


def _in_full(draft: Draft, qa: QAContext, target: Target) -> str:
    """The direct answer, and then the statement. Either is left out where it would only say the other again."""
    direct, statement = (_standing_alone(text, qa) for text in (draft.answer, draft.statement))
    told, stated = qa.stems(direct), qa.stems(statement)
    if not statement or stated < told:
        return direct
    if qa.language.demonstratives.match(statement) and not qa.is_translated:  # It has not said what "these" are.
        before = sentences_before(qa, target.fact)[-1:]
        statement = f"{qa.lead}\n\n{statement}" if before == ["```"] else " ".join([*before, statement])
    opens_with_it = told and told <= qa.stems(" ".join(statement.split()[: len(direct.split()) + 2]))
    is_brief = len(direct.split()) <= _DIRECT_WORDS and 2 * len(told) < len(stated) and qa.shape in ("prose", "row")
    # Before a statement that is on nothing else, it would be read twice in one breath. A word or two is not.
    is_brief &= bool(target.part) or len(direct) <= _A_WORD_OR_TWO
    is_stated = 2 * len(unknown(told, stated | qa.stems(f"{draft.question} {qa.evidence}"))) < len(told)
    if opens_with_it or (is_stated and not is_brief):
        return statement
    return f"{direct}{'' if re.search(r'[.!:。！]$', direct) else '.'} {statement}"


def _standing_alone(text: str, qa: QAContext) -> str:
    """Without a "However," that was copied from the source, or a note that was copied from the prompt."""
    text = text.replace(CODE_NOTE, "")
    opening = qa.language.connective.match(text)
    rest = text[opening.end() :].lstrip(", ") if opening else ""
    if not rest:  # It may be the second half of a sentence.
        return text[:1].upper() + text[1:] if text.partition(" ")[0] in qa.language.function else text
    return rest if rest.partition(" ")[0] in qa.topic.split() else rest[:1].upper() + rest[1:]


def _with_its_name(qa: QAContext) -> QAContext:
    """A question on a table would fit every row but for its first cell, and one on an option every other option."""
    if qa.shape == "row":
        return replace(qa, must_name=(row_cells(qa.evidence)[0].rpartition(": ")[2],))
    entry = _unnamed_entry(qa)
    is_the_answer = bool(qa.stems(entry) & qa.stems(qa.answer)) and len(qa.answer.split()) <= _DIRECT_WORDS
    return replace(qa, must_name=(entry,)) if entry and not (qa.must_name or is_the_answer) else qa


def _unnamed_entry(qa: QAContext) -> str:
    """The option or function that heads the section, if the evidence takes it as read, as a reference's entries do."""
    _, is_section, heading = qa.topic.rpartition(" > ")
    name = _ARGUMENTS.sub("", heading.strip("`")) if is_section and _ENTRY.fullmatch(heading) else ""
    return name if qa.shape in ("prose", "list") and name not in qa.evidence else ""


def _says(answer: str, warning: str, qa: QAContext) -> bool:
    """Nearly word for word: half a warning is none."""
    wanted = qa.stems(qa.language.warning.sub("", warning))
    return len(wanted & qa.stems(answer)) >= 0.8 * len(wanted)
