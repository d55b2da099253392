"""Checks on a question and its answer that need no model. Each returns the fault that it finds, or None."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sdgq.text.language import Language, detect
from sdgq.text.sentences import sentences
from sdgq.text.words import content, names, numbers, words

_CLAUSE_END = re.compile(r"[,;:、。]\s*|\s(?:and|but|while|whereas|although|though|und|aber|ma|mais|pero)\s")
_STEP = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)
_STUTTER = re.compile(r"\b(\w.{0,80}?)(?:\W+\1\b){3,}", re.IGNORECASE | re.DOTALL)


class Fault(NamedTuple):
    reason: str
    detail: str = ""


@dataclass(frozen=True)
class Case:
    evidence: str
    question: str
    answer: str = ""
    lead: str = ""
    topic: str = ""
    """The document's title and the section's headings."""
    must_name: tuple[str, ...] = ()
    shape: str = "prose"
    seeds: tuple[str, ...] = ()
    known_language: Language | None = None

    @cached_property
    def language(self) -> Language:
        return self.known_language or detect(self.evidence)

    @cached_property
    def source(self) -> str:
        return f"{self.topic}\n{self.lead}\n{self.evidence}"

    def stems(self, text: str) -> set[str]:
        return set(content(text, self.language))


Rule = Callable[[Case], Fault | None]


def first_fault(case: Case, rules: Iterable[Rule]) -> Fault | None:
    return next(filter(None, (rule(case) for rule in rules)), None)


def lacking(reason: str, missing: set[str]) -> Fault | None:
    return Fault(reason, ", ".join(sorted(missing))) if missing else None


def is_one_question(case: Case) -> Fault | None:
    question = case.question
    if not question.endswith(("?", "？", "か。", "؟")) or len(re.findall("[?？]", question)) > 1:
        return Fault("not one question")
    return Fault("a repetition loop") if _STUTTER.search(question) else None


def in_source_language(case: Case) -> Fault | None:
    for text in (case.question, case.answer):
        found, said = detect(text), set(words(text))
        # Short texts in related languages look alike, so it takes two more function words than the source's has.
        foreign = (said & found.function) - set(words(case.source))
        if found.name != case.language.name and len(foreign) >= len(said & case.language.function) + 2:
            return Fault("not in the source's language", found.name)
    return None


def stands_alone(case: Case) -> Fault | None:
    question, reason = case.question, "the question needs the source to be understood"
    pointer = case.language.source.search(question)
    if pointer and pointer[0].lower() not in case.source.lower():
        return Fault(reason, pointer[0])
    pronoun = case.language.pronouns.search(question)
    if pronoun and not _subjects(case) & case.stems(question[: pronoun.start()]):
        return Fault(reason, pronoun[0])
    return None


def _subjects(case: Case) -> set[str]:
    """What a question can name to be placed: the title's words, or a name. Any word, if the source has neither."""
    title = re.sub(r"\(.*", "", case.topic.split(" > ")[0])  # A word in brackets says only what kind of thing.
    named = (
        case.stems(title) | names(f"{case.lead}\n{case.evidence}", case.language) | names(case.question, case.language)
    )
    return named & case.stems(case.source) if named and case.language.spaced else case.stems(case.source)


def names_its_subject(case: Case) -> Fault | None:
    asked = case.stems(case.question)
    if case.must_name and not asked & case.stems(" ".join(case.must_name)):
        return Fault("the question fits other sections too", " ".join(case.must_name))
    return None if asked & _subjects(case) else Fault("the question names no subject")


def asks_of_the_evidence(case: Case) -> Fault | None:
    source = case.stems(case.source)
    invented = numbers(case.question, case.language, spelled=False) - numbers(case.source, case.language)
    if case.language.name != "German":  # Every noun has a capital there.
        invented |= names(case.question, case.language) - source
    return lacking("the question has a name or number that the source lacks", invented)


def keeps_the_antecedent(case: Case) -> Fault | None:
    """A fact about "it" belongs to what the sentence before named, not to the heading's subject."""
    asked, title = case.stems(case.question), case.stems(case.topic)
    parts = sentences(f"{case.lead} {case.evidence}") if case.shape == "prose" else []
    said = (asked | case.stems(case.answer)) - title
    best = max(range(len(parts)), key=lambda n: (len(asked & case.stems(parts[n]) - title), n), default=0)
    while best and case.language.pronouns.match(parts[best]) and said & case.stems(parts[best]):
        best -= 1
        if not case.language.pronouns.match(parts[best]):
            opening = set(content(parts[best], case.language)[:5])
            if not asked & (opening - title) and not asked & title & set(content(parts[best], case.language)[:3]):
                return Fault("the question gives the fact to another subject")
    return None


def is_no_seed(case: Case) -> Fault | None:
    asked = case.stems(case.question)
    for seed in case.seeds:
        if asked == case.stems(seed) and words(seed)[:1] == words(case.question)[:1]:
            return Fault("a copy of a seed", seed)
    return None


def is_complete(case: Case) -> Fault | None:
    answer = case.answer.strip()
    if not answer or answer.endswith((":", "：", ",", "?", "？")):
        return Fault("an answer that never arrives")
    return Fault("a repetition loop") if _STUTTER.search(answer) and not _STUTTER.search(case.evidence) else None


def adds_to_the_question(case: Case) -> Fault | None:
    return (
        None if case.stems(case.answer) - case.stems(case.question) else Fault("the answer only repeats the question")
    )


def answers_without_pointing(case: Case) -> Fault | None:
    pointer = case.language.source.search(case.answer)
    if pointer and pointer[0].lower() not in case.source.lower():
        return Fault("the answer speaks of the source", pointer[0])
    return None


def keeps_numbers(case: Case) -> Fault | None:
    # A heading's numbers do not count: a row's context is its chunk, which has no headings.
    known = numbers(f"{case.lead}\n{case.evidence}", case.language)
    return lacking("a number that the source lacks", numbers(case.answer, case.language) - known)


def keeps_names(case: Case) -> Fault | None:
    found = set() if case.language.name == "German" else names(case.answer, case.language)
    return lacking("a name that the source lacks", found - case.stems(case.source))


def keeps_negation(case: Case) -> Fault | None:
    negation, said = case.language.negation, case.stems(case.answer)
    answer = re.sub(r"^\w+[,.!] ", "", case.answer)  # A leading "No," answers the question, and denies nothing.
    denied = [clause for clause in _CLAUSE_END.split(case.evidence) if negation.search(clause)]
    if negation.search(answer):
        return None if denied or negation.search(case.lead) else Fault("a negation added")
    for clause in denied if not negation.search(case.question) and not negation.match(case.answer) else ():
        stems = case.stems(negation.split(clause)[-1] if case.language.spaced else clause)
        if stems and len(stems & said) > 0.6 * len(stems):
            return Fault("a negation dropped", clause)
    return None


def keeps_hedges(case: Case) -> Fault | None:
    said = case.stems(f"{case.question} {case.answer}")
    closest = max(sentences(case.evidence), key=lambda sentence: len(case.stems(sentence) & said), default="")
    hedge = case.language.hedge.search(closest)
    if hedge and not case.language.hedge.search(f"{case.question} {case.answer}"):
        hedged = case.stems(closest[hedge.end() :] if case.language.spaced else closest)
        if hedged & case.stems(case.answer):
            return Fault("a plan or a claim stated as a fact", hedge[0])
    return None


def keeps_every_step(case: Case) -> Fault | None:
    said = case.stems(case.answer)
    for step in _STEP.split(case.evidence)[1:] if case.shape == "procedure" else ():
        if len(case.stems(step) & said) < 0.6 * len(case.stems(step)):
            return Fault("a step of the procedure is missing", step.strip())
    return None


def stays_near_the_source(case: Case) -> Fault | None:
    said = case.stems(case.answer) - case.stems(case.question)
    new = said - case.stems(case.source)
    return lacking("the answer is mostly not in the source", new) if len(new) > len(said) / 2 else None


QUESTION: tuple[Rule, ...] = (
    is_one_question,
    in_source_language,
    stands_alone,
    asks_of_the_evidence,
    names_its_subject,
    keeps_the_antecedent,
    is_no_seed,
)
ANSWER: tuple[Rule, ...] = (
    is_complete,
    in_source_language,
    adds_to_the_question,
    answers_without_pointing,
    keeps_numbers,
    keeps_names,
    keeps_negation,
    keeps_hedges,
    keeps_every_step,
    stays_near_the_source,
)
