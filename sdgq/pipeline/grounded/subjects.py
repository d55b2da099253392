"""Giving a question its subject. Code does it: a model that is forced to name one garbles the question."""

import re
from pathlib import PurePosixPath

from sdgq.text.rules import Case
from sdgq.text.words import names

_FULL_NAME = re.compile(r"(?<= )[A-Z][\w-]+(?: [A-Z][\w-]+)+")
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
    return question if is_vague or is_foreign or about == PurePosixPath(source).stem else f"{title}: {question}"
