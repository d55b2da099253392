"""Asking the teacher for pairs, and reading them from its reply."""

import re
from itertools import pairwise
from typing import NamedTuple

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.llm import Generation, ask_past_thinking, literal
from sdgq.pipeline.grounded.targets import Target
from sdgq.pipeline.job import VARIANT, Job, Reject, pass_of, together
from sdgq.pipeline.prompt import Prompt
from sdgq.records import LENGTHS, Columns, Pair, estimate_tokens
from sdgq.teachers.protocol import Constraint, Reply
from sdgq.teachers.reasoning import without_thinking
from sdgq.text.language import language
from sdgq.text.rules import Fault
from sdgq.text.words import content

VARIABLES = {"facts", "examples", "subject", "length", "written_in", "brief"}
"""What a prompt is given beside the span's columns."""
_TYPES = {
    "fact": "what, who, when or how much",
    "how-to": "how do I",
    "why": "why",
    "what-if": "what happens if",
    "comparison": "which of two, or how they differ",
    "troubleshooting": "a symptom, and what it means or how to mend it",
}
_FACTS_A_REQUEST, _SHORT_SECTION_TOKENS = 24, 200
_LABEL = re.compile(r"[\s>#*-]*(?:\d+[.)][\s*]*)?(Q|Question|A|Answer|Text|Ask for)(?: ?\d+)?\**:[\s*]*")
_TOKENS_A_PAIR = {"": 120, "short": 120, "medium": 200, "long": 350}


class Written(NamedTuple):
    target: Target
    result: Pair | Fault


async def write(prompt: Prompt, targets: list[Target], job: Job) -> list[Written]:
    """A local model holds the section once for all requests, and writes best one pair at a time.

    An endpoint is sent the section with every request, and so is asked for many.
    """
    size = _FACTS_A_REQUEST if job.teacher.identity.is_endpoint else 1
    replies = await together(_ask(prompt, targets[at : at + size], job) for at in range(0, len(targets), size))
    return [written for reply in replies for written in reply]


async def _ask(prompt: Prompt, targets: list[Target], job: Job) -> list[Written]:
    first = targets[0]
    room = sum(_TOKENS_A_PAIR[job.style.length] + 3 * estimate_tokens(one.fact.statement) for one in targets)
    sampling = {"temperature": 0.7, "min_p": 0.1} if any(one.row[VARIANT] for one in targets) else {}
    settings = Generation.model_validate({"max_tokens": room, **sampling})
    try:
        messages = prompt.render(first.row | _variables(targets, job))
        reply = await job.guarded(
            ask_past_thinking(job, settings, messages, _shape(targets, job), pass_of(first.row), first.row[VARIANT])
        )
        found, lack = _assigned(_pairs(reply), targets), _lack(reply)
    except Reject as refusal:
        found, lack = {}, refusal
    return [Written(one, found.get(n) or Fault(lack.reason, lack.detail, lack.code)) for n, one in enumerate(targets)]


def _variables(targets: list[Target], job: Job) -> Columns:
    facts = [
        {"text": one.text, "part": one.part, "type": _TYPES.get(one.type, ""), "asked": one.asked}
        | {"failure": one.failure, "style": one.style, "follows": one.follows}
        for one in targets
    ]
    source, is_short = job.unit.language, estimate_tokens(job.unit.text) < _SHORT_SECTION_TOKENS
    return {
        "facts": facts,
        "examples": [] if job.teacher.identity.is_endpoint and is_short else [True],
        "subject": targets[0].subject(job),
        "length": LENGTHS.get(job.style.length, ""),
        "written_in": job.style.language or ("" if source == "English" else source or "the document's language"),
        "brief": job.brief,
    }


def _shape(targets: list[Target], job: Job) -> Constraint:
    """An answer may end in any way that the model likes. One that may not write its next token rambles on."""
    pairs = []
    for target in targets:
        # A name changes its form in other languages, and a subject in many words has many wordings.
        is_bound = job.unit.language == "English" and not (job.style.language or target.follows)
        name = target.subject(job) if is_bound and " " not in target.subject(job) else ""
        named = rf"[^\n?]{{0,200}}[{name[0].upper()}{name[0].lower()}]{literal(name[1:])}" if name[:1].isalpha() else ""
        # Steps and items take several lines, none of which is the next question.
        more = r"(\n+([^Q\n][^\n]*|Q[^:\n][^\n]*))*" if target.is_whole else ""
        pairs.append(rf"Q: {named}[^\n?？؟]{{0,300}}[?？؟] ? ?\nA: ?[^\n]+{more}")
    ending = r"(\n+Q:|\n*)" if targets[-1].is_whole else r"\n?\n?"
    return Constraint(kind="regex", source=r"\n\n?".join(pairs) + ending)


def _lack(reply: Reply) -> Reject:
    try:
        return parsing.Unreadable(parsing.finished_text(reply))
    except Reject as unfinished:
        return unfinished


def _pairs(reply: Reply) -> list[Pair]:
    """The last of a reply that was cut off is not to be trusted."""
    fields = _fields(re.sub(r"(?s)\A```\w*\n(.*)```\Z", r"\1", without_thinking(reply.text)))
    found = []
    for (first, question), (second, answer) in pairwise(fields if reply.finish_reason == "stop" else fields[:-1]):
        question = re.sub(r'^["“](.*)["”]$', r"\1", " ".join(question.split()).strip("* "))
        answer = re.sub(r"(?:\n+(?:[-*_]{3,}|#+ .*|\W*(?:\w+ )?\d+\W*))+\Z", "", answer)  # What heads the next pair.
        if first in ("Q", "Question") and second in ("A", "Answer") and question and answer:
            found.append(Pair(question=question, answer=answer.strip()))
    return found


def _fields(text: str) -> list[tuple[str, str]]:
    """Each label, and the lines up to the next. A label in a block of code is code."""
    fields: list[list[str]] = []
    in_code = False
    for line in text.splitlines():
        if not in_code and (label := _LABEL.match(line)):
            fields.append([label[1], line[label.end() :]])
        elif fields:
            fields[-1].append(line)
        in_code ^= line.count("```") == 1
    return [(label, "\n".join(lines).strip()) for label, *lines in fields]


def _assigned(pairs: list[Pair], targets: list[Target]) -> dict[int, Pair]:
    """By the targets' positions. An endpoint that ignores the constraint may skip a fact, or add one."""
    if len(pairs) == len(targets) or len(targets) == 1:
        return dict(enumerate(pairs[: len(targets)]))
    words = language(targets[0].row["language"])
    stated = [(set(content(one.fact.text, words)), set(content(one.text, words))) for one in targets]
    fits = []
    for number, pair in enumerate(pairs):
        asked, said = (set(content(text, words)) for text in (pair.question, f"{pair.question} {pair.answer}"))
        for position, (fact, sentence) in enumerate(stated):
            share = len(said & sentence) / max(len(said | sentence), 1)
            fits += [(-share, -len(fact & said - asked), number, position)] if share else []
    taken: dict[int, int] = {}
    for *_, number, position in sorted(fits):
        if position not in taken and number not in taken.values():
            taken[position] = number
    return {position: pairs[number] for position, number in taken.items()}
