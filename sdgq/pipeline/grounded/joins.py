"""A question that needs a span and the next one, and whose answer quotes both."""

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.llm import Generation, ask_for_text
from sdgq.pipeline.grounded.case import case_of
from sdgq.pipeline.job import Job, Reject
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns, Span
from sdgq.text import rules


def next_span(row: Columns, job: Job) -> Span | None:
    """If both are prose and nothing stands between them, so that one stretch of text is their evidence."""
    after = next((span for span in job.unit.spans if span.start >= row["evidence_end"]), None)
    is_next = after and not job.unit.text[row["evidence_end"] : after.start].strip()
    return after if after and is_next and after.shape == row["shape"] == "prose" else None


async def joined(prompt: Prompt, row: Columns, second: Span, job: Job) -> Columns:
    messages = prompt.render(row | {"second": second.statement})
    text = await ask_for_text(job, Generation(max_tokens=100), messages, None)
    question = parsing.as_question(text)
    statement = f"{row['statement']} {second.statement}"
    passage = f"{row['lead']} {statement}".strip()
    made = row | {"evidence": job.unit.text[row["evidence_start"] : second.end], "evidence_end": second.end}
    made |= {
        "statement": statement,
        "passage": passage,
        "question": question,
        "response": passage,
        "short_answer": None,
    }
    case = case_of(made, job)
    asked, first, other = (case.stems(text) for text in (question, row["statement"], second.statement))
    if fault := rules.first_fault(case, rules.QUESTION):
        raise Reject(fault.reason, question)
    if not (asked & first - other and asked & other - first):
        raise Reject("the question is on one of the two passages only", question)
    return made
