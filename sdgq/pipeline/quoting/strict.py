"""Rules that stand in for a judge. They give up good paraphrases in order to keep wrong rows out."""

import re
from collections.abc import Iterator

from sdgq.pipeline.quoting import english, gaps
from sdgq.text.rules import Case, Fault, Rule, lacking
from sdgq.text.sentences import sentences

UNANSWERED = "the evidence does not plainly answer the question"
_FRAME = "command step steps need needed use used mean value"
"""Words that a question about a table or a procedure may add."""
_POINTS_BACK = re.compile(r"(?i)\b(?:this|these|those|such|other|another|same|it|they|them|their|her|his|he|she|him)\b")
# In "When did Holm open her mill?", the question itself says whose.
_OWNED = re.compile(
    rf"^(\w+ (?:\w+ )*?(?:{english.HELPER}) (?:the )?(?:[A-Z]\S* )+(?:[a-z]+ ){{1,4}}?)(?:her|his|their) "
)
_SEASONS = "spring summer autumn fall winter day night year"
# "When did the planet form?", where which planet was said earlier.
_BARE_DEFINITE = re.compile(
    r"\bthe ([a-z]+[^s\W])(?=\?| (?:for|to|as|in|with|on|by)\b)"
    rf"|\b(?:{english.HELPER}) the ([a-z]+[^s\W]) \w+(?: \w+| an? \w+)?\?"
)


def answer_in_source_words(case: Case) -> Fault | None:
    return lacking("the answer has words that the source lacks", case.stems(case.answer) - case.stems(case.source))


def question_in_source_words(case: Case) -> Fault | None:
    if case.shape == "prose" and case.language.name == "English":
        return None  # `gaps` sees to this, and knows that "give" is "gave".
    known = case.stems(f"{case.source} {'' if case.shape == 'prose' else _FRAME}")
    return lacking("the question has words that the source lacks", case.stems(case.question) - known)


def points_at_nothing(case: Case) -> Fault | None:
    if case.language.name != "English":
        return None
    nouns = (word for word in map("".join, _BARE_DEFINITE.findall(case.question)) if not english.can_be_adjective(word))
    vague = case.stems(" ".join(nouns)) if case.shape == "prose" else set()
    if _POINTS_BACK.search(_OWNED.sub(r"\1", case.question.rpartition(": ")[2])) or vague - case.stems(
        case.topic
    ) - case.stems(_SEASONS):
        return Fault("the question needs the source to be understood")
    return None


def is_plainly_answered(case: Case) -> Fault | None:
    check = {"prose": _sentence_answers, "row": _row_answers}.get(case.shape, _lead_in_answers)
    return None if check(case) else Fault(UNANSWERED)


def _sentence_answers(case: Case) -> bool:
    question = re.sub(r"^[^?]*: (?=[A-Z])", "", case.question)  # Less a heading that was put before it.
    if case.language.name == "English":
        return any(gaps.answers(sentence, question, subject) for sentence, subject in with_subjects(case))
    asked = case.stems(question) - case.stems(case.topic.split(" > ")[0])
    return len(asked) >= 2 and any(asked < case.stems(sentence) for sentence in sentences(case.evidence))


def with_subjects(case: Case) -> Iterator[tuple[str, str]]:
    """Each sentence with the document's subject, unless it begins with a pronoun that means something else."""
    title = english.without_brackets(case.topic.split(" > ")[0])
    names_title = re.compile(rf"(?i)(?:[^,]*, )?(?:the )?{re.escape(title.removesuffix('s'))}s?\b(?! *['’])")
    antecedent = case.lead
    for sentence in sentences(case.evidence):
        if not case.language.pronouns.match(sentence):
            antecedent = sentence
        yield sentence, title if antecedent == sentence or names_title.match(antecedent) else ""


def mended(case: Case) -> str:
    if case.shape != "prose" or case.language.name != "English":
        return case.question
    options = (gaps.mend(sentence, case.question, subject) for sentence, subject in with_subjects(case))
    return next(filter(None, options), case.question)


def _row_answers(case: Case) -> bool:
    """The question names the row by its first cell and one other column by its header, and gives no other cell."""
    key, *others = (cell.rpartition(": ") for cell in case.evidence.split("; "))
    asked, names_row = case.stems(case.question), case.stems(key[2])
    asked_for = [cell for cell in others if case.stems(re.sub(r"\(.*", "", cell[0])) <= asked]
    given_away = any(
        case.stems(value) - names_row - case.stems(f"{name} {case.topic}") & asked for name, _, value in others
    )
    return names_row <= asked and len(asked_for) == 1 and not given_away


def _lead_in_answers(case: Case) -> bool:
    """The question asks for the whole list or procedure: it has the lead-in's words, or the heading's."""
    first_line = case.evidence.partition("\n")[0]
    lead_in = "" if re.match(r"[-`]|\d+[.)] ", first_line) else first_line
    asked = case.stems(case.question) - case.stems(_FRAME)
    frame = case.stems(f"{lead_in} {case.lead} {case.topic}")
    purposes = (case.stems(text) - case.stems(_FRAME) for text in (lead_in or case.lead, case.topic.split(" > ")[-1]))
    words = case.question.lower().split()
    verb = re.search(r"\bhow do (?:you|i) ([\w-]+)", case.question.lower())
    if verb and not (verb[1] in english.plain_forms(verb[1]) or f"to {verb[1]} " in case.source.lower()):
        return False
    repeats = len(words) - len(set(words)) > 1
    return not repeats and asked <= frame and any(len(p & asked) >= max(2, 0.5 * len(p)) for p in purposes)


ANSWERED: tuple[Rule, ...] = (question_in_source_words, points_at_nothing, is_plainly_answered)
FALLBACKS: dict[str, tuple[Rule, ...]] = {"supported": (answer_in_source_words,), "answered": ANSWERED}
