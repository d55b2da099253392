"""Checks on a question and its answer that need no model. Each returns the fault that it finds, or None."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from sdgq.text.language import Language, detect
from sdgq.text.sentences import sentences
from sdgq.text.words import content, names, numbers, words

_CLAUSE_END = re.compile(r"[,;:、。]\s*|\s(?:and|but|while|whereas|although|though|und|aber|ma|mais|pero)\s")
_COORDINATE = re.compile(r"[;；]\s*|,?\s(?:and|but|while|whereas|und|aber|ma|mais|pero)\s")
_MOST_QUESTION_WORDS = 30
_LONG_SENTENCE = 12
"""In words that carry facts."""
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_STEP = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)
_STUTTER = re.compile(r"\b(\w.{0,80}?)(?:\W+\1\b){3,}", re.IGNORECASE | re.DOTALL)


class Fault(NamedTuple):
    reason: str
    detail: str = ""
    code: str = "fault"


@dataclass(frozen=True)
class Case:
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
    if len(re.findall("[?？؟]", case.question)) > 1:
        return Fault("not one question")
    return Fault("a repetition loop") if _STUTTER.search(case.question) else None


def in_source_language(case: Case) -> Fault | None:
    for text in (case.question, case.answer):
        said = set(words(text))
        # Short texts mislead a detector, so it is asked only of one whose words are mostly not the source's.
        if len(said) > 3 and len(said & {*words(case.source), *case.language.function}) < len(said) / 3:
            found = detect(text, sure=0.9)
            if (
                found.name not in ("", case.language.name)
                and case.language.name
                and (found.name != "English" or said & found.function)
            ):
                return Fault("not in the source's language", found.name)
    return None


def stands_alone(case: Case) -> Fault | None:
    question, reason = case.question, "the question needs the source to be understood"
    pointer = case.language.source.search(question)
    if pointer and pointer[0].lower() not in case.source.lower():
        return Fault(reason, pointer[0])
    pronoun = case.language.pronouns.search(question)
    # "This" points back unless its subject came before. "Its" may also look ahead to one.
    reach = pronoun.start() if pronoun and case.language.demonstratives.match(question, pronoun.start()) else None
    placing = subjects(case) & case.stems(question[:reach])
    if pronoun and len(placing) < (1 if case.topic or names(question, case.language) else 2):
        return Fault(reason, pronoun[0])
    return None


def subjects(case: Case) -> set[str]:
    """What a question can name to be placed: the title's words, or a name. Any word, where there is no title."""
    title = re.sub(r"\(.*", "", case.topic.split(" > ")[0])  # A word in brackets says only what kind of thing.
    source = case.stems(f"{case.source}\n{case.chunk}")
    named = case.stems(title) | names(f"{case.lead}\n{case.evidence}", case.language)
    return (named | names(case.question, case.language)) & source if title and case.language.spaced else source


def names_its_subject(case: Case) -> Fault | None:
    asked = case.stems(case.question)
    needed = " ".join(case.must_name)
    # A flag such as -a has no word that carries a fact.
    if needed and not (asked & case.stems(needed) if case.stems(needed) else needed in case.question):
        return Fault("the question fits other sections too", needed)
    return None if asked - _unknown(asked, subjects(case)) else Fault("the question names no subject")


def _unknown(stems: set[str], known: set[str]) -> set[str]:
    """Those that are not known in any form. A stemmer leaves names and compounds as they are."""
    return {stem for stem in stems - known if stem[0].isdigit() or not get_close_matches(stem, known, 1, 0.8)}


def asks_of_the_evidence(case: Case) -> Fault | None:
    source = f"{case.source}\n{case.chunk}"
    invented = numbers(case.question, case.language, spelled=False) - numbers(source, case.language)
    invented |= _unknown(names(case.question, case.language), case.stems(source))
    return lacking("the question has a name or number that the source lacks", invented | _renamed(case))


def _renamed(case: Case) -> set[str]:
    """The "koala" of "the koala bridge", where the only bridge is the Harrow Bridge and no other name is given."""
    named, asked = names(case.evidence, case.language), words(case.question)
    if names(case.question, case.language) or case.stems(case.question) & case.stems(case.topic):
        return set()
    plain = case.stems(" ".join(word for word in case.evidence.split() if word.islower()))
    found = (case.stems(word) for word, noun in pairwise(asked) if case.stems(noun) & named - plain)
    return set().union(*found) - case.stems(f"{case.source}\n{case.chunk}")


def keeps_the_antecedent(case: Case) -> Fault | None:
    """A fact about "it" belongs to what the sentence before named, not to the heading's subject."""
    asked, title = case.stems(case.question), case.stems(case.topic)
    parts = sentences(f"{case.lead} {case.evidence}", case.language) if case.shape == "prose" else []
    said = (asked | case.stems(case.answer)) - title
    best = max(range(len(parts)), key=lambda n: (len(asked & case.stems(parts[n]) - title), n), default=0)
    if asked & names(parts[best] if parts else "", case.language) - title:
        return None  # It names something of that very sentence.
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
    """A question that offers a choice has its answer in it."""
    is_echo = case.stems(case.answer) <= case.stems(case.question) and not case.language.choice.search(case.question)
    is_new_code = "`" in case.answer and case.answer.strip("`") not in case.question
    return Fault("the answer only repeats the question") if is_echo and not is_new_code else None


def answers_without_pointing(case: Case) -> Fault | None:
    pointer = case.language.source.search(case.answer)
    if pointer and pointer[0].lower() not in case.source.lower():
        return Fault("the answer speaks of the source", pointer[0])
    return None


def keeps_numbers(case: Case) -> Fault | None:
    # A heading's numbers do not count: a row's context is its chunk, which has no headings.
    known = numbers(f"{case.lead}\n{case.evidence}", case.language)
    # Where the source has no number at all, a spelled one is the teacher's count of a list, or its word for "twice".
    return lacking("a number that the source lacks", numbers(case.answer, case.language, spelled=bool(known)) - known)


def keeps_names(case: Case) -> Fault | None:
    return lacking("a name that the source lacks", _unknown(names(case.answer, case.language), case.stems(case.source)))


def keeps_units(case: Case) -> Fault | None:
    """Thirty seconds are not thirty minutes, though they may be 30 s."""
    said, source = content(case.answer, case.language), content(case.evidence, case.language)
    for number, unit in pairwise(said):
        stated = {after for before, after in pairwise(source) if before == number}
        is_amount = (
            number[0].isdigit()
            and number not in case.stems(case.question)
            and number not in _YEAR.findall(case.evidence)
        )
        if is_amount and stated and len(unit) > 2 and unit not in source and not stated & set(said):
            return Fault("a number with another unit", f"{number} {unit}")
    return None


def pairs_values_rightly(case: Case) -> Fault | None:
    """Where two clauses each give a value, the answer's must come from the one that the question is about."""

    def values(text: str) -> set[str]:
        return numbers(text, case.language) | names(f"a {text}", case.language)

    asked = case.stems(case.question)
    given = (numbers(case.answer, case.language) | case.stems(case.answer)) & values(case.evidence) - asked
    is_number = any(value[0].isdigit() for value in given)
    clauses = _COORDINATE.split(case.evidence)
    given = {value for value in given if not all(value in values(clause) for clause in clauses)}
    own = case.stems(" ".join(clause for clause in clauses if given & values(clause)))

    def weight(stems: set[str]) -> int:
        return len(asked & stems) + len(asked & stems & values(case.evidence))  # A name tells twice as much.

    for clause in clauses if own else ():
        other = case.stems(clause)
        has_value = any(value[0].isdigit() == is_number for value in values(clause) - asked - own)
        # Clauses that have no word in common do not speak of like things.
        if has_value and other & own and weight(other - own - _opening(case)) > weight(own - other - _opening(case)):
            return Fault("a value paired with the wrong thing", clause)
    return None


def _opening(case: Case) -> set[str]:
    """What all of a sentence's clauses may be about, though only the first says so."""
    first, comma, _ = case.evidence.partition(", ")
    return case.stems(case.topic) | (case.stems(first) if comma and len(words(first)) < 5 else set())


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
    closest = max(
        sentences(case.evidence, case.language), key=lambda sentence: len(case.stems(sentence) & said), default=""
    )
    hedge = case.language.hedge.search(closest)
    # A bare phrase claims nothing by itself.
    is_statement = case.answer.rstrip().endswith((".", "。")) and len(words(case.answer)) > 3
    if hedge and is_statement and not case.language.hedge.search(f"{case.question} {case.answer}"):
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
    new = _unknown(said, case.stems(case.source) | numbers(case.evidence, case.language))
    return lacking("the answer is not in the source", new) if len(new) > 0.8 * len(said) else None


def is_in_the_evidence(case: Case) -> Fault | None:
    """Stricter than for a whole answer: a short one has no words of its own to frame the fact with."""
    said = case.stems(case.answer) - case.stems(case.question)
    new = _unknown(said, case.stems(case.evidence))
    return lacking("the evidence does not answer the question", new) if len(new) > len(said) / 3 else None


def quote_answers(case: Case) -> Fault | None:
    """A quote is true whatever was asked. It is an answer only if it has something that the question asks about."""
    said, named = content(case.answer, case.language), names(case.question, case.language) | case.stems(case.topic)
    asked = case.stems(case.question)
    is_quote = (
        len(said) > 4 and asked & named & set(said) and " ".join(words(case.answer)) in " ".join(words(case.evidence))
    )
    # The word after a name says what kind of thing it names.
    named |= {
        after for before, after in pairwise(content(case.question, case.language)) if before in named and after in said
    }
    if is_quote and case.shape == "prose" and asked - named and _unknown(asked - named, set(said)) == asked - named:
        return Fault("the evidence does not answer the question")
    return None


def asks_in_source_words(case: Case) -> Fault | None:
    """For a model that cannot judge: what it adds to a question is more often invented than paraphrased."""
    asked = case.stems(case.question) - case.stems(" ".join(case.language.asking))
    new = _unknown(asked, case.stems(case.source))
    return lacking("the question asks what the source does not say", new) if len(new) > len(asked) / 4 else None


def is_of_the_kind_asked(case: Case) -> Fault | None:
    """A model asks for a name or a count where the source gives none, and answers with whatever stands there."""
    new = case.stems(case.answer) - case.stems(case.question)
    if case.language.asks_name.search(case.question) and not new & names(f"a {case.evidence}", case.language):
        return Fault("the evidence does not answer the question", "it has no such name")
    if case.language.asks_number.search(case.question) and not numbers(case.answer, case.language):
        return Fault("the evidence does not answer the question", "it has no such number")
    return None


def keeps_the_meaning(case: Case) -> Fault | None:
    """Of a paraphrase, whose evidence is the question that it rewords."""
    old, new = case.evidence, case.question
    lost = (names(old, case.language) | numbers(old, case.language)) - case.stems(new) - numbers(new, case.language)
    is_turned = bool(case.language.negation.search(old)) != bool(case.language.negation.search(new))
    if lost or is_turned or len(case.stems(old) & case.stems(new)) < len(case.stems(old)) / 2:
        return Fault("the paraphrase asks something else", old)
    return None


def adds_no_setting(case: Case) -> Fault | None:
    """A weak model that has to begin a question otherwise makes up a place for it: "In the game, ..."."""
    opening, comma, _ = case.question.partition(", ")
    said = case.stems(opening) if comma else set()
    is_invented = said and said == _unknown(said, case.stems(case.source))
    return Fault("the paraphrase asks something else", opening) if is_invented else None


def is_brief(case: Case) -> Fault | None:
    is_long = len(case.question.split()) > _MOST_QUESTION_WORDS or len(sentences(case.question, case.language)) > 1
    return Fault("the question rambles") if is_long else None


def leaves_nothing_dangling(case: Case) -> Fault | None:
    """A weak model copies "this weather" or "the other species" from its sentence, without what they point at."""
    found = case.language.dangling.search(case.question)
    return Fault("the question needs the source to be understood", found[0]) if found else None


def keeps_its_answer_back(case: Case) -> Fault | None:
    """A model that finds nothing to ask turns the sentence into a question, and answers with the sentence."""
    said = case.stems(case.answer)
    new = said - case.stems(case.question)
    has_value = new & (numbers(case.evidence, case.language) | names(f"a {case.evidence}", case.language))
    return Fault("the answer only repeats the question") if 0 < len(new) < len(said) / 3 and not has_value else None


def is_specific(case: Case) -> Fault | None:
    """One word of a long sentence gives the fact to the title: a film's budget becomes its studio's."""
    title = case.stems(case.topic.split(" > ")[0])
    stated = case.stems(case.evidence) - title
    is_loose = case.shape == "prose" and len(stated) > _LONG_SENTENCE and len(case.stems(case.question) & stated) < 2
    return Fault("the question is too vague") if is_loose else None


QUESTION: tuple[Rule, ...] = (
    is_one_question,
    in_source_language,
    stands_alone,
    asks_of_the_evidence,
    names_its_subject,
    keeps_the_antecedent,
    is_no_seed,
)
WITHOUT_A_JUDGE: tuple[Rule, ...] = (asks_in_source_words, is_brief, leaves_nothing_dangling)
SHORT_ANSWER_WITHOUT_A_JUDGE: tuple[Rule, ...] = (keeps_its_answer_back, is_specific)
SHORT_ANSWER: tuple[Rule, ...] = (
    adds_to_the_question,
    keeps_numbers,
    keeps_names,
    pairs_values_rightly,
    is_in_the_evidence,
    is_of_the_kind_asked,
)
ANSWER: tuple[Rule, ...] = (
    is_complete,
    in_source_language,
    adds_to_the_question,
    answers_without_pointing,
    keeps_numbers,
    keeps_names,
    keeps_units,
    pairs_values_rightly,
    keeps_negation,
    keeps_hedges,
    keeps_every_step,
    stays_near_the_source,
    quote_answers,
)
