"""The rules on a question."""

import re
from collections.abc import Iterable
from itertools import pairwise

from sdgq.text.language import Language
from sdgq.text.rules import STUTTER, QAContext, Rule, Violation, across_languages, lacking, supposed, unknown
from sdgq.text.sentences import sentences
from sdgq.text.words import content, names, numbers, words

_NO_SUBJECT = "the question names no subject"
_NEARLY_THE_SAME = 0.6
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`')
_FLAG = re.compile(r"(?<![\w-])--\w[\w-]*")


@across_languages
def is_one_question(qa: QAContext) -> Violation | None:
    if len(re.findall("[?？؟]", _QUOTED.sub("", qa.question))) > 1:
        return Violation("not one question")
    return Violation("a repetition loop") if STUTTER.search(qa.question) else None


def stands_alone(qa: QAContext) -> Violation | None:
    question, reason = _QUOTED.sub("", qa.question), "the question needs the source to be understood"
    pointer = qa.language.source.search(question) or qa.language.layout.search(question)
    if pointer and pointer[0].lower() not in qa.source.lower():
        return Violation(reason, pointer[0])
    pronoun = qa.language.pronouns.search(question)
    # "This" points back unless its subject came before. "Its" may also look ahead to one.
    reach = pronoun.start() if pronoun and qa.language.demonstratives.match(question, pronoun.start()) else None
    placing = subjects(qa) & qa.stems(question[:reach] if reach else qa.question) if reach != 0 else set()
    if pronoun and len(placing) < (1 if qa.topic or names(question, qa.language) else 2):
        return Violation(reason, pronoun[0])
    return None


def subjects(qa: QAContext) -> set[str]:
    """What a question can name to be placed: the title's words, or a name. Any word, where there is no title."""
    title = re.sub(r"\(.*", "", qa.topic.split(" > ")[0])  # A word in brackets says only what kind of thing.
    source = qa.stems(f"{qa.source}\n{qa.chunk}")
    named = qa.stems(title) | names(f"{qa.lead}\n{qa.evidence}", qa.language)
    return (named | names(qa.question, qa.language)) & source if title and qa.language.spaced else source


def names_its_subject(qa: QAContext) -> Violation | None:
    asked = qa.stems(qa.question)
    needed = " ".join(qa.must_name)
    # A flag such as -a has no word that carries a fact.
    if needed and not (asked & qa.stems(needed) if qa.stems(needed) else needed in qa.question):
        return Violation("the question fits other sections too", needed)
    known = asked - unknown(asked, qa.stems(f"{qa.source}\n{qa.chunk}"))
    return Violation(_NO_SUBJECT) if len(known) < 2 and names_a_name(qa) else None


def names_a_name(qa: QAContext) -> Violation | None:
    asked = qa.stems(qa.question)
    return None if asked - unknown(asked, subjects(qa)) else Violation(_NO_SUBJECT)


def is_a_customers(qa: QAContext) -> Violation | None:
    """People may ramble, and bring names and numbers of their own. But they have not seen the document."""
    pointer = qa.language.source.search(qa.question)
    if pointer and pointer[0].lower() not in qa.source.lower():
        return Violation("the question needs the source to be understood", pointer[0])
    return Violation("a repetition loop") if STUTTER.search(qa.question) else None


def asks_of_the_evidence(qa: QAContext) -> Violation | None:
    source = f"{qa.source}\n{qa.chunk}"
    invented = numbers(qa.question, qa.language, spelled=False) - numbers(source, qa.language) - supposed(qa)
    invented |= unknown(names(qa.question, qa.language), qa.stems(source))
    invented |= set(_FLAG.findall(qa.question)) - set(_FLAG.findall(source))
    return lacking("the question has a name or number that the source lacks", invented | _renamed(qa))


def _renamed(qa: QAContext) -> set[str]:
    """The "koala" of "the koala bridge", where the only bridge is the Harrow Bridge and no other name is given."""
    named, asked = names(qa.evidence, qa.language), words(qa.question)
    if names(qa.question, qa.language) or qa.stems(qa.question) & qa.stems(qa.topic):
        return set()
    plain = qa.stems(" ".join(word for word in qa.evidence.split() if word.islower()))
    found = (qa.stems(word) for word, noun in pairwise(asked) if qa.stems(noun) & named - plain)
    return set().union(*found) - qa.stems(f"{qa.source}\n{qa.chunk}")


def keeps_the_antecedent(qa: QAContext) -> Violation | None:
    """A fact about "it" belongs to what the sentence before named, not to the heading's subject."""
    asked, title = qa.stems(qa.question), qa.stems(qa.topic)
    parts = sentences(f"{qa.lead} {qa.evidence}", qa.language) if qa.shape == "prose" else []
    said = (asked | qa.stems(qa.answer)) - title
    best = max(range(len(parts)), key=lambda n: (len(asked & qa.stems(parts[n]) - title), n), default=0)
    if asked & names(parts[best] if parts else "", qa.language) - title:
        return None  # It names something of that very sentence.
    if parts and qa.language.demonstratives.match(parts[best]):
        return None  # "This" may stand for the whole of what was said.
    while best and qa.language.pronouns.match(parts[best]) and said & qa.stems(parts[best]):
        best -= 1
        if not qa.language.pronouns.match(parts[best]):
            opening = set(content(parts[best], qa.language)[:5])
            if not asked & (opening - title) and not asked & title & set(content(parts[best], qa.language)[:3]):
                return Violation("the question gives the fact to another subject")
    return None


def is_no_seed(qa: QAContext) -> Violation | None:
    asked = qa.stems(qa.question)
    for seed in qa.seeds:
        if asked == qa.stems(seed) and words(seed)[:1] == words(qa.question)[:1]:
            return Violation("a copy of a seed", seed)
    return None


def most_alike(question: str, others: Iterable[str], language: Language) -> str:
    """The one of `others` that is nearly this question, by the share of their key words that both have. Or none."""
    own = set(content(question, language))

    def likeness(other: str) -> float:
        stems = set(content(other, language))
        return len(own & stems) / len(own | stems) if own else float(words(other) == words(question))

    best = max(others, key=likeness, default="")
    return best if best and likeness(best) >= _NEARLY_THE_SAME else ""


QUESTION: tuple[Rule, ...] = (
    is_one_question,
    stands_alone,
    asks_of_the_evidence,
    names_its_subject,
    keeps_the_antecedent,
    is_no_seed,
)
MESSAGE: tuple[Rule, ...] = (is_a_customers,)
