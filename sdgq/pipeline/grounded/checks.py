"""The rules and the judge, for the built-in path and for a pipeline of the user's own."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from pydantic import Field

from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.llm import Generation, ask_for_text
from sdgq.pipeline.grounded.candidates import Candidate, candidate_of
from sdgq.pipeline.grounded.judges import verdicts
from sdgq.pipeline.grounded.replies import Draft
from sdgq.pipeline.grounded.targets import Target
from sdgq.pipeline.job import SCORES, Job, Reject, gather
from sdgq.pipeline.prompt import Prompt, built_in_prompt
from sdgq.records import Columns, estimate_tokens
from sdgq.row_types.chat import pair_of
from sdgq.text import answer_rules, question_rules, rules
from sdgq.text.closeness import new_words, restates
from sdgq.text.commands import inline_code
from sdgq.text.facts import Fact
from sdgq.text.language import Language, language
from sdgq.text.rules import QAContext, Violation
from sdgq.text.sentences import sentences
from sdgq.text.spans import span_columns
from sdgq.text.words import content

UNSUPPORTED = "the judge finds the answer unsupported, or beside the question"
UNANSWERED = "the judge finds that the text does not answer the question as it is put"
_ANSWERABLE_FROM = 0.7
_SURENESS = (0.3, 0.5, 0.8, 0.95)
"""That an answer needs with no new word, with one, with two and with more."""


def by_rules(candidate: Candidate, is_quoted: bool = False) -> Violation | None:
    target, qa = candidate.target, candidate.qa
    if target.style or target.follows:
        asking = question_rules.MESSAGE
        qa = replace(qa, lead=f"{qa.lead}\n{qa.question}")  # The answer may take up what the customer said.
    else:
        # The rule knows a subject by its capitals or its title. A teacher that insists has seen one that it cannot.
        asking = question_rules.QUESTION if target.attempt else (*question_rules.QUESTION, question_rules.names_a_name)
    if target.follows and qa.stems(qa.question) <= qa.stems(target.follows):
        return Violation("the follow-up asks the first question again")
    violation = rules.first_violation(candidate.qa, asking) or rules.first_violation(qa, answer_rules.ANSWER)
    if candidate.draft.statement and not violation:
        return _answers_from_its_statement(replace(qa, answer=candidate.draft.answer), candidate)
    if is_quoted and not violation:
        return answer_rules.quote_answers(replace(qa, answer=candidate.row["response"]))
    return violation


def _answers_from_its_statement(qa: QAContext, candidate: Candidate) -> Violation | None:
    """A teacher that has run out of questions asks for the title, or about the next text."""
    told = qa.stems(qa.answer) - qa.stems(qa.question)
    own = qa.stems(f"{candidate.draft.statement}\n{candidate.target.fact.statement}\n{qa.topic}")
    elsewhere, title = told & qa.stems(qa.chunk) - own, qa.topic.partition(" > ")[0]
    known = f"{qa.question}\n{qa.topic}\n{qa.lead}\n{qa.evidence}"
    has_other_code = any(code in qa.chunk and code not in known for code in inline_code(qa.answer))
    if has_other_code or (2 * len(elsewhere) > len(told) and not qa.is_translated):
        return Violation("the question is on another text")
    says_something = (answer_rules.is_more_than_a_mask, answer_rules.adds_to_the_question)
    return rules.first_violation(replace(qa, question=f"{qa.question} {title}"), says_something)


async def judge(candidates: list[Candidate], support: Prompt, answerable: Prompt, job: Job) -> None:
    """Scores those that have no violation yet, and gives one to those that fail. The rest get their warnings.

    An answer in the source's own words is true. What can still be wrong is its question, so only that is judged.
    """
    open_ = [one for one in candidates if not one.violation]
    restating = [one for one in open_ if _only_restates(one)]
    reworded = [one for one in open_ if one not in restating]
    stated = [one for one in restating if one.draft.statement]
    await gather(
        [
            _score(reworded, support, [_whole_pair(one.qa) for one in reworded], job),
            _score(stated, answerable, [_question_alone(one) for one in stated], job),
        ]
    )
    await gather(_add_warnings(one, job) for one in candidates if one.warnings and not one.violation)


def _whole_pair(qa: QAContext) -> Columns:
    return {"title": qa.topic, "evidence": qa.support, "question": qa.question, "answer": qa.answer}


def _question_alone(candidate: Candidate) -> Columns:
    """Beside the statement, which says what its "it" is. The code that follows is the source's."""
    qa = candidate.qa
    evidence = qa.support if qa.shape == "code" else candidate.draft.statement
    return {"title": qa.topic, "evidence": evidence, "question": qa.question}


async def _score(candidates: list[Candidate], prompt: Prompt, shown: list[Columns], job: Job) -> None:
    for candidate, pair, score in zip(candidates, shown, await verdicts(prompt, shown, job), strict=True):
        if isinstance(score, Reject):
            candidate.violation = Violation(score.reason, score.detail, score.code)
            continue
        candidate.row[SCORES] = candidate.row.get(SCORES, {}) | {"supported": round(score, 3)}
        if "answer" in pair:
            candidate.violation = Violation(UNSUPPORTED) if score < _sureness_needed(candidate) else None
        else:
            candidate.violation = Violation(UNANSWERED) if score < _ANSWERABLE_FROM else None


def _only_restates(candidate: Candidate) -> bool:
    qa = candidate.qa
    return not new_words(qa) and restates(replace(qa, answer=candidate.draft.statement or qa.answer))


def _sureness_needed(candidate: Candidate) -> float:
    """A judge is firm against a contradiction, but only wavers over an addition, and as much over clumsy truths.

    So wavering counts against an answer only if it brings words that the evidence lacks. A quote brings none.
    """
    is_taught = candidate.row["response"].startswith(candidate.qa.answer)
    return _SURENESS[min(len(new_words(candidate.qa)), len(_SURENESS) - 1) if is_taught else 0]


async def _add_warnings(candidate: Candidate, job: Job) -> None:
    """In the source's own words, so that none is softened."""
    texts = [text.replace("\n\n", ": ", 1) if "\n\n" in text[:20] else text for text in candidate.warnings]
    try:
        if candidate.qa.is_translated:
            texts = await gather(job.guarded(_translated(text, job)) for text in texts)
    except Reject as refusal:
        candidate.violation = Violation("its warning could not be translated", refusal.reason, refusal.code)
    answer = _before_repeat(candidate.row["response"], " ".join(texts), candidate.qa.language)
    candidate.row["response"] = "\n\n".join(filter(None, [answer, *texts]))


def _before_repeat(answer: str, warning: str, language: Language) -> str:
    """An answer may end in a part of the warning, which would then be read twice."""
    said = set(sentences(language.warning.sub("", warning).lstrip(": "), language))
    for sentence in reversed(sentences(answer, language)):
        if language.warning.sub("", sentence).lstrip(": ") not in said:
            break
        answer = answer.rstrip().removesuffix(sentence)
    return answer.rstrip()


async def _translated(text: str, job: Job) -> str:
    messages = built_in_prompt("translate").render({"text": text, "language": job.style.language})
    return await ask_for_text(job, Generation(max_tokens=60 + 4 * estimate_tokens(text)), messages, None)


class CheckBlock(Block):
    """Gives pairs that other blocks wrote their evidence, and rejects those that fail the rules or the judge."""

    is_random: ClassVar[bool] = False
    needs_spans: ClassVar[bool] = True

    prompt: Prompt = Field(default_factory=lambda: built_in_prompt("judge"))

    def reads(self) -> Iterable[str]:
        return ("document", "question", "response")

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        candidates = []
        for row in rows:
            question, answer = pair_of(row)
            if not (span := row if "statement" in row else _nearest_span(f"{question} {answer}", job)):
                job.reject(row, "its chunk has no span to be its evidence")
                continue
            # There is no second try here, so no rule is stricter for the sake of one.
            target = Target(row | span, Fact(span["statement"], span["statement"]), attempt=1)
            candidates.append(candidate := candidate_of(target, Draft(question, answer), job))
            candidate.violation = by_rules(candidate)
        await judge(candidates, self.prompt, built_in_prompt("answerable"), job)
        for candidate in candidates:
            if candidate.violation:
                job.reject(candidate.row, *candidate.violation)
        return [candidate.row for candidate in candidates if not candidate.violation]


def _nearest_span(said: str, job: Job) -> Columns | None:
    words = language(job.chunk.language)
    stems = set(content(said, words))
    best = max(job.chunk.spans, key=lambda span: len(stems & set(content(span.statement, words))), default=None)
    return span_columns(job.chunk, best) if best else None
