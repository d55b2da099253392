"""The constraint on a reply: which lines it has, and what its questions must name."""

from sdgq.pipeline.blocks.llm import literal
from sdgq.pipeline.grounded.targets import Target, by_text
from sdgq.pipeline.job import Job
from sdgq.teachers.protocol import Constraint

_QUESTION, _LINE = r"[^\n?？؟]{0,300}[?？؟]", r"[^\n]+"
_LINES = rf"{_LINE}(\n+([^Q\n][^\n]*|Q[^:\n][^\n]*))*"
"""Steps and items take several, none of which is the next question."""


def shape_of(targets: list[Target], states: bool, job: Job) -> Constraint:
    """An answer may end in any way that the model likes. One that may not write its next token rambles on."""
    lines = []
    for same in by_text(targets):
        whole = _LINES if same[0].is_whole else _LINE
        lines += [f"Statement: {whole}"] * states
        lines += [rf"Q: {_question(one, job)} ? ?\nA: ?{_LINE if states else whole}" for one in same]
    ending = r"(\n+Q:|\n*)" if targets[-1].is_whole and not states else r"\n?\n?"
    return Constraint(kind="regex", source=r"\n\n?".join(lines) + ending)


def _question(target: Target, job: Job) -> str:
    """It must name the product of a page such as "Logging", which neither the title nor most sentences name.

    A name changes its form in other languages, and an article's people and places name its subject well enough.
    A second try is free, since a question that is kept from ending may have rambled on.
    """
    name, title = target.subject(job), "".join(job.chunk.headings[:1])
    is_bound = job.chunk.language == "English" and not (job.style.language or target.follows or " " in name)
    if target.attempt or not (is_bound and name[:1].isalpha()) or name.casefold() in title.casefold():
        return _QUESTION
    return rf"([^\n?]*[ `])?[{name[0].upper()}{name[0].lower()}]{literal(name[1:])}{_QUESTION}"
