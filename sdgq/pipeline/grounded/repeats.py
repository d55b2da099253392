"""Two facts of a section may come to one question. They then share its row."""

import re

from sdgq.pipeline.grounded.candidates import Candidate
from sdgq.pipeline.job import ALSO_FACTS, FACT, VARIANT
from sdgq.text.commands import inline_code
from sdgq.text.rules import Violation
from sdgq.text.words import names, numbers, words

_MOSTLY = 0.7


def mark_repeats(candidates: list[Candidate], standing: list[Candidate]) -> list[tuple[Candidate, Candidate]]:
    """Each repeat, after its twin. The others join `standing`, where they stay whatever the judge then finds."""
    twins = []
    for new in (one for one in candidates if not one.violation):
        if twin := next((one for one in standing if _asks_the_same(one, new)), None):
            new.violation = Violation("a repeat of an earlier question", twin.qa.question, "repeat")
            twins.append((twin, new))
        else:
            standing.append(new)
    return twins


def share_row(twin: Candidate, new: Candidate) -> bool:
    """Counts the new one's fact as asked by its twin, if that answers with it."""
    fact = new.qa.stems(new.target.fact.text)
    is_told = _overlap(fact, new.qa.stems(f"{twin.qa.question} {twin.qa.answer}")) >= _MOSTLY
    if twin.violation or not is_told or twin.target.span != new.target.span or twin.target.place == new.target.place:
        return False
    twin.row[ALSO_FACTS] = (*twin.row.get(ALSO_FACTS, ()), new.row.get(FACT, 0))
    _drop_partial_answer(twin, new)
    return True


def _drop_partial_answer(twin: Candidate, new: Candidate) -> None:
    """One question with two direct answers asks for a list. Either would pass for all of it, so neither is given."""
    (_, told), (_, also) = map(_asked_and_told, (twin, new))
    direct = f"{twin.draft.answer.removesuffix('.')}. "
    if twin.draft.statement and _is_reworded(twin, new) and also - told and twin.row["response"].startswith(direct):
        twin.row.update(response=twin.row["response"].removeprefix(direct), short_answer=None)


def _asks_the_same(old: Candidate, new: Candidate) -> bool:
    first, second = words(old.qa.question), words(new.qa.question)
    if first == second:
        return True
    if old.row[VARIANT] != new.row[VARIANT] or "row" in (old.qa.shape, new.qa.shape):
        return False  # Another wording was asked for, and a table's questions differ in one word.
    if any(" " in code or code.startswith("-") for code in inline_code(new.qa.answer) if code not in old.qa.answer):
        return False  # It gives a command or an option that the other does not.
    (asked_a, told_a), (asked_b, told_b) = map(_asked_and_told, (old, new))
    # "Who built it?" and "When was it built?" may have one answer. "How?" and "What?" may well mean the same.
    is_general = all(one.qa.language.asks_in_general.match(one.qa.question) for one in (old, new))
    if first[0] != second[0] and not is_general and not (old.draft.statement and _likeness(asked_a, asked_b) >= 0.5):
        return False
    if old.draft.statement and old.qa.answer == new.qa.answer:
        return True
    if _values(old, asked_a) - asked_b and _values(new, asked_b) - asked_a:
        return False  # Each names something that the other does not.
    if old.draft.statement:  # Each answer holds all of its text, so only those on one text are alike.
        is_one_text = old.target.text == new.target.text
        return _is_reworded(old, new) or (is_one_text and _likeness(told_a, told_b) >= 0.5)
    said_a, said_b = (one.qa.stems(one.draft.answer) for one in (old, new))
    if len(said_a & said_b) >= 0.85 * len(said_a | said_b) and _overlap(asked_a, asked_b) >= _MOSTLY:
        return True
    return _likeness(asked_a, asked_b) >= 0.5 and _overlap(told_a, told_b) >= _MOSTLY


def _is_reworded(old: Candidate, new: Candidate) -> bool:
    first, second = old.qa.question, new.qa.question
    return words(first)[:1] == words(second)[:1] and _likeness(old.qa.stems(first), new.qa.stems(second)) > 0.8


def _asked_and_told(candidate: Candidate) -> tuple[set[str], set[str]]:
    """The section's words that its question has, and those that its answer adds."""
    qa = candidate.qa
    asked, told = qa.stems(qa.question), qa.stems(candidate.draft.answer) - qa.stems(qa.question)
    known = asked | told if qa.is_translated else qa.stems(qa.chunk)
    return asked & known, told & known


def _values(candidate: Candidate, stems: set[str]) -> set[str]:
    qa = candidate.qa
    text = re.sub(r"(?m)^", "a ", qa.support)
    return stems & (numbers(text, qa.language) | names(text, qa.language))


def _likeness(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(len(first | second), 1)


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(min(len(first), len(second)), 1)
