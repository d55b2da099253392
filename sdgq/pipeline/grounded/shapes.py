"""The constraint on a reply: which lines it has, and the label that says what each is for.

Only the labels are forced. A teacher that is kept from the word that it wants, or from ending its question, writes
nonsense. But it heeds a label right before the line, where a small one overlooks the same words in the prompt.
"""

from sdgq.pipeline.blocks.llm import literal
from sdgq.pipeline.grounded.targets import CODE_NOTE, Target, by_text
from sdgq.pipeline.job import Job
from sdgq.teachers.protocol import Constraint
from sdgq.text.language import language
from sdgq.text.sentences import sentences

_QUESTION = r"[^\n`?？؟]{0,300}(`[^\n`]*`[^\n`?？؟]*)*[?？؟]"
"""A question mark in code does not end it."""
_LINE = r"[^\n]+"
_LINES = rf"{_LINE}(\n+([^Q\n][^\n]*|Q[^:,\n][^\n]*))*"
"""Steps and items take several, none of which is the next question."""
_OPENING_WORDS = 8


def shape_of(targets: list[Target], states: bool, job: Job) -> Constraint:
    """An answer may end in any way that the model likes. One that may not write its next token rambles on."""
    lines = []
    for same in by_text(targets):
        whole = _LINES if same[0].is_whole else _LINE
        lines += [f"{_label('Statement', job, _extent(same[0]), _referent(same[0]))}: {whole}"] * states
        for one in same:
            lines.append(rf"{_label('Q', job, _naming(one, job))}: {_QUESTION} ? ?\nA: ?{_LINE if states else whole}")
    ending = r"(\n+Q[:,]|\n*)" if targets[-1].is_whole and not states else r"\n?\n?"
    return Constraint(kind="regex", source=r"\n\n?".join(lines) + ending)


def _label(name: str, job: Job, *hints: str) -> str:
    """An endpoint's model is large enough to do as the prompt says."""
    return name if job.teacher.identity.is_endpoint else literal(", ".join(filter(None, (name, *hints))))


def _extent(target: Target) -> str:
    """A teacher that has stated one sentence is apt to stop there."""
    prose = target.text.removesuffix(CODE_NOTE) if target.row["shape"] in ("prose", "code") else ""
    count = len(sentences(prose, language(target.row["language"])))
    return f"all {count} sentences" if count > 1 else ""


def _referent(target: Target) -> str:
    """A teacher that is told to keep a text's words keeps its "It" too."""
    lang = language(target.row["language"])
    leans = target.row["lead"] or not target.row["statement"].startswith(target.fact.statement)
    opening = target.text.split()[:_OPENING_WORDS]
    near = lang.pronouns.search(" ".join(opening[:3])) if leans else None
    pronoun = near or lang.demonstratives.search(" ".join(opening))
    return f'saying what "{pronoun[0]}" is' if pronoun else ""


def _naming(target: Target, job: Job) -> str:
    """The product of a page such as "Logging", which neither the title nor most sentences name.

    An article's subject is left to the prompt. Pressed into every question, it gets the deeds of others.
    """
    name = "" if target.follows else target.subject(job)
    return f'naming "{name}"' if name.casefold() not in "".join(job.chunk.headings[:1]).casefold() else ""
