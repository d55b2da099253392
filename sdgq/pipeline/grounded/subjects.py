"""Giving a question its subject. Code does it: a model that is forced to name one garbles the question."""

import re
from pathlib import PurePosixPath

from sdgq.text.rules import Case
from sdgq.text.words import names

_FULL_NAME = re.compile(r"(?<= )[A-Z][\w-]+(?: [A-Z][\w-]+)+")
_ENTRY = re.compile(r"`[^`]+`|--\w.*|[\w.]+\(.*\)")
"""A heading that is code, a flag or a call."""
_ARGUMENTS = re.compile(r" ?[(=<\[,].*| [A-Z]+$")
_FEWEST_WORDS = 2


def with_subject(case: Case, about: str, source: str) -> str:
    """The question, after the document's subject if it names neither that nor anything else in full."""
    title, question = re.sub(r" ?\(.*", "", about), case.question
    subject = case.stems(title)
    if subject <= case.stems(question) or subject & names(question, case.language) or _FULL_NAME.search(question):
        return question
    # No title makes "What happened next?" or "When did she open it?" clear, so those are left to be rejected.
    before_any_pronoun = case.language.pronouns.split(question)[0]
    is_vague = len(case.stems(before_any_pronoun) & case.stems(case.source)) < _FEWEST_WORDS
    is_foreign = title.isascii() and not re.search("[A-Za-z]", case.chunk)
    # A file's name stands in for a missing title, and is a subject only if the text uses it.
    is_file_name = about == PurePosixPath(source).stem and not subject <= case.stems(case.chunk)
    return question if is_vague or is_foreign or is_file_name else f"{title}: {question}"


def unnamed_entry(case: Case) -> str:
    """The option or function that heads the section, if the evidence takes it as read, as a reference's entries do."""
    _, is_section, heading = case.topic.rpartition(" > ")
    name = _ARGUMENTS.sub("", heading.strip("`")) if is_section and _ENTRY.fullmatch(heading) else ""
    return name if case.shape in ("prose", "list") and name not in case.evidence else ""
