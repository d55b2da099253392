"""The constraint on a reply: which lines it has, and the label that says what each is for.

No word of a question or an answer is forced. A teacher that is kept from the word that it wants, or from ending its
question, writes nonsense. But it heeds a label right before the line, where a small one overlooks the prompt's words.
"""

from sdgq.pipeline.blocks.llm import literal
from sdgq.pipeline.grounded.targets import CODE_NOTE, Target, by_text
from sdgq.pipeline.job import Job
from sdgq.teachers.protocol import Constraint
from sdgq.text.language import Language, language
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
        statement = literal(same[0].text.removesuffix(CODE_NOTE)) if _is_own_statement(same[0], job) else whole
        lines += [f"{_label('Statement', job, _extent(same[0]), _referent(same[0]))}: {statement}"] * states
        for one in same:
            lines.append(rf"{_label('Q', job, _naming(one, job))}: {_QUESTION} ? ?\nA: ?{_LINE if states else whole}")
    ending = r"(\n+Q[:,]|\n*)" if targets[-1].is_whole and not states else r"\n?\n?"
    return Constraint(kind="regex", source=r"\n\n?".join(lines) + ending)


def _is_own_statement(target: Target, job: Job) -> bool:
    """Prose that refers to nothing before it. A teacher would copy it word for word, and forcing it is twice as fast.

    It cannot be left out: the questions then stray to the texts around it.
    """
    lang = language(target.row["language"])
    is_reworded = job.brief or job.style.length or job.style.language or target.style or target.follows
    if is_reworded or job.teacher.identity.is_endpoint or target.row["shape"] not in ("prose", "code"):
        return False
    refers = _leans(target) or any(_pronoun(one, lang, leans=True) for one in sentences(target.text, lang))
    return bool(lang.function) and not refers  # Of some languages, no pronoun is known.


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
    pronoun = _pronoun(target.text, language(target.row["language"]), _leans(target))
    return f'saying what "{pronoun}" is' if pronoun else ""


def _leans(target: Target) -> bool:
    return bool(target.row["lead"]) or not target.row["statement"].startswith(target.fact.statement)


def _pronoun(text: str, lang: Language, leans: bool) -> str:
    """In a text that leans on nothing, "It" is that of "It is possible to"."""
    opening = text.split()[:_OPENING_WORDS]
    near = lang.pronouns.search(" ".join(opening[:3])) if leans else None
    found = near or lang.demonstratives.search(" ".join(opening))
    return found[0] if found else ""


def _naming(target: Target, job: Job) -> str:
    """The product of a page such as "Logging", which neither the title nor most sentences name.

    An article's subject is left to the prompt. Pressed into every question, it gets the deeds of others.
    """
    name = "" if target.follows else target.subject(job)
    return f'naming "{name}"' if name.casefold() not in "".join(job.chunk.headings[:1]).casefold() else ""
