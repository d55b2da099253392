"""What the teacher is asked to write a pair on: one fact of one span."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import groupby

from sdgq.pipeline.job import ASKED, FACT, ROUND, VARIANT, Job
from sdgq.records import Columns, Span
from sdgq.text.facts import Fact, facts_in, find_facts
from sdgq.text.language import Language, language
from sdgq.text.rules import Violation
from sdgq.text.words import words

CODE_NOTE = " (and its code)"


@dataclass(frozen=True)
class Target:
    row: Columns
    """The span's own columns."""
    fact: Fact
    type: str = ""
    """Of question. Empty leaves it to the teacher."""
    asked: tuple[str, ...] = ()
    """The questions that the fact has already."""
    style: str = ""
    """How a customer writes. Such a question may tell a story, and bring names and numbers of its own."""
    follows: str = ""
    """The question before it in a conversation, which has named the subject."""
    failure: str = ""
    """What was wrong with the last try."""
    attempt: int = 0

    @property
    def span(self) -> int:
        return int(self.row["evidence_start"])

    @property
    def place(self) -> tuple[int, int]:
        return self.span, self.row.get(FACT, 0)

    @property
    def is_whole(self) -> bool:
        """Whether its answer has steps or items, and so several lines."""
        return self.row["shape"] in ("procedure", "list")

    @property
    def text(self) -> str:
        """What a prompt quotes. Code is found in the section by its lead-in, and is added to the answer as it is."""
        return self.fact.text + CODE_NOTE if self.row["shape"] == "code" else self.fact.statement

    @property
    def same_text(self) -> tuple[int, str, str]:
        """What the targets share that are asked for together."""
        return self.span, self.text, self.follows

    @property
    def part(self) -> str:
        """Nothing, where the fact is all that the text says."""
        is_part = self.row["shape"] in ("prose", "row") and words(self.fact.text) != words(self.fact.statement)
        return self.fact.text if is_part else ""

    def subject(self, job: Job) -> str:
        """What `--about` or the document itself names. A title that names nothing is none."""
        about: str = self.row["about"]
        return job.chunk.subject if about in job.chunk.headings[:1] else about

    def again(self, question: str, violation: Violation) -> "Target":
        """A teacher that is told only the reason is apt to ask the same question again."""
        detail = " ".join(violation.detail.split()) if violation.code == "fault" else ""
        failure = violation.reason + f" ({detail[:120]})" * bool(detail)
        asked = (*self.asked, question) if question else self.asked
        return replace(self, failure=failure, asked=asked, attempt=self.attempt + 1)


def by_text(targets: list[Target]) -> list[list[Target]]:
    return [list(same) for _, same in groupby(targets, lambda one: one.same_text)]


def targets_of(row: Columns, wording: int, job: Job) -> list[Target]:
    variant = row[ROUND] * job.questions_per_span + wording
    types = question_types(job, variant)
    label = next((span.label for span in job.chunk.spans if span.start == row["evidence_start"]), "")
    return [
        Target(
            row | {FACT: number, VARIANT: variant},
            fact,
            types.get((row["evidence_start"], number), ""),
            tuple(question for of, question in row.get(ASKED, ()) if of == number),
        )
        for number, fact in enumerate(find_facts(row["statement"], row["shape"], language(row["language"]), label), 1)
    ]


def question_types(job: Job, variant: int) -> dict[tuple[int, int], str]:
    """The brief's mix, dealt out over the chunk's facts by their spans' starts and their numbers.

    The facts that can answer the fewest types go first. Each takes the type that is furthest behind its share.
    """
    shares, lang = job.style.questions, language(job.chunk.language)
    if not shares:
        return {}
    fitting = {
        (span.start, number): [name for name in shares if _can_answer(name, span, fact, lang)]
        for span in job.chunk.spans
        for number, fact in enumerate(facts_in(span, lang), 1)
    }
    dealt, types = Counter[str](), {}
    for _ in range(1 + variant % len(shares)):  # A later wording goes on dealing, and so gets another type.
        for place in sorted(fitting, key=lambda place: len(fitting[place])):
            types[place] = min(fitting[place], key=lambda name: (dealt[name] + 0.5) / shares[name], default="fact")
            dealt[types[place]] += 1
    return types


def _can_answer(kind: str, span: Span, fact: Fact, lang: Language) -> bool:
    if span.shape in ("procedure", "code"):
        return kind == "how-to" or (kind in ("why", "troubleshooting") and _has_cue(kind, span.passage, lang))
    return _has_cue(kind, fact.text if span.shape == "prose" else span.passage, lang)


def _has_cue(kind: str, text: str, lang: Language) -> bool:
    return kind not in lang.cues or bool(lang.cues[kind].search(text))
