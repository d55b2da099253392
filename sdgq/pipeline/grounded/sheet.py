"""One span's quiz so far: each question is checked, given the source's own words as its answer, and remembered."""

import re
from dataclasses import replace

from sdgq.pipeline.grounded.case import case_of
from sdgq.pipeline.grounded.quotes import is_quoted_from, quoted_answer
from sdgq.pipeline.grounded.subjects import unnamed_entry, with_subject
from sdgq.pipeline.job import FACT, VARIANT, Job
from sdgq.records import Columns
from sdgq.text import rules
from sdgq.text.facts import find_facts, row_cells
from sdgq.text.words import words

Marked = tuple[Columns, rules.Fault | None]
_SHORT_WORDS = 12
_LABEL = re.compile(r"\S+: ")


class Sheet:
    def __init__(self, row: Columns, job: Job, is_able: bool) -> None:
        case = case_of(row, job)
        if case.shape == "row":  # Its questions would fit every row of the table, but for its first cell.
            case = replace(case, must_name=(row_cells(case.evidence)[0].split(": ", 1)[-1],))
        self._entry = unnamed_entry(case)
        if self._entry and not case.must_name:
            case = replace(case, must_name=(self._entry,))
        self.row, self.case, self.is_able = row, case, is_able
        self.is_whole = case.shape not in ("prose", "row")
        self.facts = find_facts(case.evidence, case.shape, case.language)
        self.faults: dict[int, str] = {}
        """What was wrong with a fact's latest question, by the fact's number."""
        self._source = job.unit.source
        self._asked: list[list[str]] = [[] for _ in self.facts]
        self._originals: list[Columns] = []

    def parts(self) -> list[Columns]:
        """For a prompt."""
        return [
            {"text": fact.text, "asked": self._asked[number], "fault": self.faults.get(number, "")}
            for number, fact in enumerate(self.facts)
        ]

    def missed(self) -> list[Columns]:
        return [part for part in self.parts() if not part["asked"]]

    def take_originals(self) -> list[Columns]:
        """The rows that were kept since the last call, and are no paraphrases themselves."""
        originals, self._originals = self._originals, []
        return originals

    def mark(self, part: str, question: str, short: str) -> Marked:
        short = short.strip(" *\r").removesuffix(".")
        number = self._fact_asked(part, short)
        fact = self.facts[number]
        placed = with_subject(replace(self.case, question=question), self.row["about"], self._source)
        fault = self._question_fault(question, placed)
        if not self.is_whole:
            # The model's own answer is never taught, but it shows whether the fact's sentence answers the question.
            own = replace(self.case, evidence=fact.statement, question=placed, answer=short)
            stricter = () if self.is_able else rules.SHORT_ANSWER_WITHOUT_A_JUDGE
            fault = fault or rules.first_fault(own, (*rules.SHORT_ANSWER, *stricter))
        is_exact = len(short.split()) <= _SHORT_WORDS and is_quoted_from(short, fact.statement, self.case.language)
        columns = {
            "question": placed,
            "response": self._under_entry(quoted_answer(replace(self.case, question=placed), fact, short)),
            "short_answer": short if is_exact and not self.is_whole else None,
        }
        row, fault = self._enter(self.row | columns | {FACT: number + 1}, fault, short)
        self._originals += [] if fault else [row]
        return row, fault

    def mark_paraphrase(self, original: Columns, question: str) -> Marked:
        placed = with_subject(replace(self.case, question=question), self.row["about"], self._source)
        # The question was checked against the source already, so its paraphrase is held to the question.
        case = replace(self.case, evidence=original["question"], question=placed)
        fault = rules.keeps_the_meaning(case) or self._question_fault(question, placed, original["question"])
        if not self.is_able:
            fault = fault or rules.adds_no_setting(replace(case, lead=self.case.source))
        if short := original["short_answer"]:
            fault = fault or rules.adds_to_the_question(replace(case, answer=short))
        return self._enter(original | {"question": placed}, fault, original["question"])

    def _under_entry(self, quote: str) -> str:
        gap = ":\n" if self.is_whole else " " if _LABEL.match(quote) else ": "
        return f"`{self._entry}`{gap}{quote}" if self._entry else quote

    def _question_fault(self, question: str, placed: str, original: str = "") -> rules.Fault | None:
        case = replace(self.case, question=placed)
        fault = rules.first_fault(case, rules.QUESTION)
        if fault or self.is_able:
            return fault
        case = replace(case, question=question, lead=f"{case.lead}\n{original}")
        return rules.first_fault(case, rules.WITHOUT_A_JUDGE)

    def _enter(self, row: Columns, fault: rules.Fault | None, detail: str) -> Marked:
        number, question = row[FACT] - 1, words(row["question"])
        row = row | {VARIANT: len(self._asked[number])}
        if not fault and any(question == words(other) for others in self._asked for other in others):
            return row, rules.Fault("a repeat of an earlier question", detail)
        if fault:
            self.faults[number] = fault.reason
            return row, rules.Fault(fault.reason, fault.detail or detail)
        self.faults.pop(number, None)
        self._asked[number].append(row["question"])
        return row, None

    def _fact_asked(self, part: str, short: str) -> int:
        """The one that has the answer. A model may stray from its part, and an endpoint picks its own parts."""

        def fit(number: int) -> tuple[int, int]:
            own = self.case.stems(self.facts[number].text)
            return len(own & self.case.stems(short)), -len(own ^ self.case.stems(part))

        return max(range(len(self.facts)), key=fit)
