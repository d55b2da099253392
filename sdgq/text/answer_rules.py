"""The rules on an answer."""

import re
from itertools import pairwise

from sdgq.sensitive.masking import MASKS
from sdgq.text.commands import commands_in, inline_code, squeezed, without_code_blocks
from sdgq.text.language import detect, language
from sdgq.text.rules import STUTTER, QAContext, Rule, Violation, across_languages, lacking, supposed, unknown
from sdgq.text.sentences import sentences
from sdgq.text.words import content, names, numbers, words

_CLAUSE_END = re.compile(r"[,;:、。]\s*|\s(?:and|but|while|whereas|although|though|und|aber|ma|mais|pero)\s")
_COORDINATE = re.compile(r"[;；]\s*|,?\s(?:and|but|while|whereas|und|aber|ma|mais|pero)\s")
_AMOUNT = re.compile(r"(\d+(?:[.,]\d+)*)[ -]([^\W\d]+)")
_MASK = re.compile("|".join(map(re.escape, MASKS.values())))
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
_STEP = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)


@across_languages
def is_complete(qa: QAContext) -> Violation | None:
    answer = qa.answer.strip()
    is_question = answer.endswith(("?", "？")) and len(sentences(answer, qa.language)) == 1
    if not answer or is_question or answer.endswith((":", "：", ",")):
        return Violation("an answer that never arrives")
    return Violation("a repetition loop") if STUTTER.search(answer) and not STUTTER.search(qa.evidence) else None


@across_languages
def in_its_language(qa: QAContext) -> Violation | None:
    texts = [re.sub("`.*?`", "", without_code_blocks(text)) for text in (qa.question, qa.answer)]
    if qa.is_translated:
        wanted, own = language(qa.written_in).function, qa.language.function
        kept = (len(own.intersection(one)) > len(wanted.intersection(one)) + 1 for one in map(words, texts))
        return Violation("not in the brief's language", qa.written_in) if any(kept) else None
    for text in texts:
        said = set(words(text))
        # Short texts mislead a detector, so it is asked only of one whose words are mostly not the source's.
        if len(said) > 3 and len(said & {*words(qa.source), *qa.language.function}) < len(said) / 3:
            found = detect(text, sure=0.9)
            if (
                found.name not in ("", qa.language.name)
                and qa.language.name
                and (found.name != "English" or said & found.function)
            ):
                return Violation("not in the source's language", found.name)
    return None


def adds_to_the_question(qa: QAContext) -> Violation | None:
    """A question that offers a choice has its answer in it."""
    is_echo = qa.stems(qa.answer) <= qa.stems(qa.question) and not qa.language.choice.search(qa.question)
    is_new_code = any(code not in qa.question for code in (*inline_code(qa.answer), *commands_in(qa.answer)))
    is_verdict = qa.language.asks_whether.match(qa.question)
    return Violation("the answer only repeats the question") if is_echo and not (is_new_code or is_verdict) else None


@across_languages
def is_more_than_a_mask(qa: QAContext) -> Violation | None:
    rest, masks = _MASK.subn("", qa.answer)
    is_all = masks and qa.stems(rest) <= qa.stems(qa.question)
    return Violation("it asks for a value that is masked") if is_all else None


def answers_without_pointing(qa: QAContext) -> Violation | None:
    if place := qa.language.elsewhere.search(f"{qa.question}\n{qa.answer}"):
        return Violation("it points at another place in the document", place[0])
    pointer = qa.language.source.search(qa.answer)
    if pointer and pointer[0].lower() not in qa.source.lower():
        return Violation("the answer speaks of the source", pointer[0])
    return None


@across_languages
def keeps_numbers(qa: QAContext) -> Violation | None:
    known, answer = numbers(qa.source, qa.language) | supposed(qa), _STEP.sub("", qa.answer)
    # A spelled number may be the teacher's own count of some steps. It is changed if the source counts that thing.
    counted = {thing for number, thing in pairwise(content(qa.support, qa.language)) if number in known}
    spelled = {number for number, thing in pairwise(content(answer, qa.language)) if thing in counted}
    said = numbers(answer, qa.language, spelled=False) | (spelled & numbers(answer, qa.language))
    return lacking("a number that the source lacks", said - known)


def keeps_names(qa: QAContext) -> Violation | None:
    said = names(_STEP.sub("", without_code_blocks(qa.answer)), qa.language)
    return lacking("a name that the source lacks", unknown(said, qa.stems(f"{qa.source}\n{qa.chunk}")))


@across_languages
def keeps_code(qa: QAContext) -> Violation | None:
    """Code may be put together from the section's own pieces, as a command with one of its options."""
    source = f"{qa.source}\n{qa.chunk}"
    for code in (*inline_code(qa.answer), *commands_in(qa.answer)):
        pieces = (piece for piece in re.findall(r"[\w./:@-]*[\w/]", code) if piece not in source)
        if squeezed(code) not in squeezed(source) and (changed := next(pieces, None)):
            return Violation("code that the source lacks", changed)
    if qa.shape != "code" or len(commands_in(qa.evidence)) <= 1:
        return None
    # But a block of several lines means something else in one, or with a piece left out.
    lines = [squeezed(line) for line in without_code_blocks(source).splitlines() + commands_in(source)]
    for code in inline_code(qa.answer):
        if not any(squeezed(code) in line for line in lines):
            return Violation("code that the source lacks", code)
    return None


def keeps_units(qa: QAContext) -> Violation | None:
    """Thirty seconds are not thirty minutes, though they may be 30 s."""
    source, said = content(qa.support, qa.language), qa.stems(qa.answer)
    for written, word in _AMOUNT.findall(_STEP.sub("", qa.answer)):
        [number], unit = numbers(written, qa.language), "".join(content(word, qa.language)[:1])
        stated = {after for before, after in pairwise(source) if before == number}
        is_amount = number not in qa.stems(qa.question) and number not in _YEAR.findall(qa.support)
        is_other = len(unit) > 2 and unit not in source and not any(map(unit.startswith, stated))
        if is_amount and stated and is_other and not stated & said:
            return Violation("a number with another unit", f"{written} {word}")
    return None


def pairs_values_rightly(qa: QAContext) -> Violation | None:
    """Where two clauses each give a value, the answer's must come from the one that the question is about."""

    def values(text: str) -> set[str]:
        return numbers(text, qa.language) | names(f"a {text}", qa.language)

    asked = qa.stems(qa.question)
    given = (numbers(qa.answer, qa.language) | qa.stems(qa.answer)) & values(qa.evidence) - asked
    is_number = any(value[0].isdigit() for value in given)
    told = sentences(qa.evidence, qa.language)
    clauses = _COORDINATE.split(max(told, key=lambda one: len(given & values(one)), default=""))
    given = {value for value in given if not all(value in values(clause) for clause in clauses)}
    own = qa.stems(" ".join(clause for clause in clauses if given & values(clause)))
    if len(own & qa.stems(qa.answer) - asked - given) > 1:
        return None  # It gives the value with the words that it belongs to.

    def weight(stems: set[str]) -> int:
        return len(asked & stems) + len(asked & stems & values(qa.evidence))  # A name tells twice as much.

    for clause in clauses if own else ():
        other = qa.stems(clause)
        has_value = any(value[0].isdigit() == is_number for value in values(clause) - asked - own)
        # Clauses that have no word in common do not speak of like things.
        if has_value and other & own and weight(other - own - _opening(qa)) > weight(own - other - _opening(qa)):
            return Violation("a value paired with the wrong thing", clause)
    return None


def _opening(qa: QAContext) -> set[str]:
    """What all of a sentence's clauses may be about, though only the first says so."""
    first, comma, _ = qa.evidence.partition(", ")
    return qa.stems(qa.topic) | (qa.stems(first) if comma and len(words(first)) < 5 else set())


def keeps_negation(qa: QAContext) -> Violation | None:
    negation, said = qa.language.negation, qa.stems(qa.answer)
    answer = re.sub(r"^\w+[,.!] ", "", qa.answer)  # A leading "No," answers the question, and denies nothing.
    denied = [clause for clause in _CLAUSE_END.split(qa.evidence) if negation.search(clause)]
    if negation.search(answer):
        return None if negation.search(qa.support) else _turns_it_round(qa, answer)
    is_denied = negation.search(qa.question) or negation.match(qa.answer) or qa.language.contrary.search(answer)
    for clause in () if is_denied else denied:
        stems = qa.stems(negation.split(clause)[-1] if qa.language.spaced else clause)
        if stems and len(stems & said) > 0.6 * len(stems):
            return Violation("a negation dropped", clause)
    return None


def _turns_it_round(qa: QAContext, answer: str) -> Violation | None:
    """It denies the source's very words, and not what follows from them under another condition."""
    for sentence in sentences(answer, qa.language):
        denied = qa.stems(qa.language.negation.split(sentence)[-1] if qa.language.spaced else sentence)
        is_plain = qa.language.negation.search(sentence) and not qa.language.condition.search(sentence)
        if is_plain and denied and denied <= qa.stems(qa.evidence):
            return Violation("a negation added", sentence)
    return None


def keeps_hedges(qa: QAContext) -> Violation | None:
    said = qa.stems(f"{qa.question} {qa.answer}")
    closest = max(sentences(qa.evidence, qa.language), key=lambda sentence: len(qa.stems(sentence) & said), default="")
    hedge = qa.language.hedge.search(closest)
    # A bare phrase claims nothing by itself.
    is_statement = qa.answer.rstrip().endswith((".", "。")) and len(words(qa.answer)) > 3
    is_hedged = any(one.search(f"{qa.question} {qa.answer}") for one in (qa.language.hedge, qa.language.modal))
    if hedge and is_statement and not is_hedged:
        hedged = qa.stems(closest[hedge.end() :] if qa.language.spaced else closest)
        if hedged & qa.stems(qa.answer):
            return Violation("a plan or a claim stated as a fact", hedge[0])
    return None


@across_languages
def keeps_every_step(qa: QAContext) -> Violation | None:
    """A step is there if its commands are, and either a numbered line for it or a word that only it has."""
    steps = _STEP.split(qa.evidence)[1:] if qa.shape == "procedure" else []
    is_numbered, said = len(_STEP.findall(qa.answer)) >= len(steps), qa.stems(qa.answer)
    for step in steps:
        own = qa.stems(step) - qa.stems(" ".join(other for other in steps if other != step))
        is_told = is_numbered or qa.is_translated or own & said or 2 * len(qa.stems(step) & said) >= len(qa.stems(step))
        if not is_told or any(squeezed(command) not in squeezed(qa.answer) for command in commands_in(step)):
            return Violation("a step of the procedure is missing", step.strip())
    return None


def stays_near_the_source(qa: QAContext) -> Violation | None:
    said = qa.stems(qa.answer) - qa.stems(qa.question)
    new = unknown(said, qa.stems(qa.source) | numbers(qa.evidence, qa.language))
    return lacking("the answer is not in the source", new) if len(new) > 0.8 * len(said) else None


def quote_answers(qa: QAContext) -> Violation | None:
    """A quote is true whatever was asked. It is an answer only if it has something that the question asks about."""
    said, named = content(qa.answer, qa.language), names(qa.question, qa.language) | qa.stems(qa.topic)
    asked = qa.stems(qa.question)
    is_quote = (
        len(said) > 4 and asked & named & set(said) and " ".join(words(qa.answer)) in " ".join(words(qa.evidence))
    )
    # The word after a name says what kind of thing it names.
    named |= {
        after for before, after in pairwise(content(qa.question, qa.language)) if before in named and after in said
    }
    if is_quote and qa.shape == "prose" and asked - named and unknown(asked - named, set(said)) == asked - named:
        return Violation("the evidence does not answer the question")
    return None


ANSWER: tuple[Rule, ...] = (
    is_complete,
    in_its_language,
    is_more_than_a_mask,
    adds_to_the_question,
    answers_without_pointing,
    keeps_numbers,
    keeps_code,
    keeps_names,
    keeps_units,
    pairs_values_rightly,
    keeps_negation,
    keeps_hedges,
    keeps_every_step,
    stays_near_the_source,
)
