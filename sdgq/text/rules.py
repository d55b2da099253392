"""What a rule is: a check on a pair that needs no model, and returns the violation that it finds, or None."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from sdgq.text.language import Language, detect
from sdgq.text.words import content, numbers

STUTTER = re.compile(r"\b(\w.{0,80}?)(?:\W+\1\b){3,}", re.IGNORECASE | re.DOTALL)


class Violation(NamedTuple):
    reason: str
    detail: str = ""
    code: str = "fault"


@dataclass(frozen=True)
class QAContext:
    evidence: str
    question: str
    answer: str = ""
    lead: str = ""
    topic: str = ""
    """The document's title and the section's headings."""
    chunk: str = ""
    """All the text round the evidence. A question may name what is there."""
    must_name: tuple[str, ...] = ()
    shape: str = "prose"
    seeds: tuple[str, ...] = ()
    known_language: Language | None = None
    beside: str = ""
    """The other passages of the chunk that the answer draws on."""
    written_in: str = ""
    """The language that the pair is to be in, if a brief names one."""

    @cached_property
    def language(self) -> Language:
        return self.known_language or detect(self.evidence)

    @cached_property
    def source(self) -> str:
        return f"{self.topic}\n{self.support}"

    @property
    def support(self) -> str:
        return "\n".join(filter(None, (self.lead, self.evidence, self.beside)))

    @property
    def is_translated(self) -> bool:
        return self.written_in not in ("", self.language.name)

    def stems(self, text: str) -> set[str]:
        return set(content(text, self.language))


Rule = Callable[[QAContext], Violation | None]
_ACROSS_LANGUAGES: set[Rule] = set()


def across_languages(rule: Rule) -> Rule:
    _ACROSS_LANGUAGES.add(rule)
    return rule


def first_violation(qa: QAContext, rules: Iterable[Rule]) -> Violation | None:
    """Between two languages, only what needs no words in common is checked, and the rest is left to the judge."""
    fitting = (rule for rule in rules if not qa.is_translated or rule in _ACROSS_LANGUAGES)
    return next(filter(None, (rule(qa) for rule in fitting)), None)


def lacking(reason: str, missing: set[str]) -> Violation | None:
    return Violation(reason, ", ".join(sorted(missing))) if missing else None


def unknown(stems: set[str], known: set[str]) -> set[str]:
    """Those that are not known in any form. A stemmer leaves names and compounds as they are."""
    return {stem for stem in stems - known if stem[0].isdigit() or not get_close_matches(stem, known, 1, 0.8)}


def supposed(qa: QAContext) -> set[str]:
    """The numbers of a question of "what if" or "can I". They are the asker's own case, and claim nothing."""
    supposes = qa.language.asks_whether.match(qa.question) or qa.language.condition.search(qa.question)
    return numbers(qa.question, qa.language) if supposes else set()
