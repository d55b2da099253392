"""A question in other words. A student that sees several learns the fact, and not one wording's reply."""

from contextlib import suppress

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.llm import Generation, ask_for_text
from sdgq.pipeline.job import Job, Reject
from sdgq.pipeline.prompt import Prompt
from sdgq.records import Columns, estimate_tokens
from sdgq.teachers.protocol import Constraint
from sdgq.text.language import language


async def paraphrase(prompt: Prompt, row: Columns, job: Job) -> str:
    """The question itself where the model gives no other."""
    question: str = row["question"]
    # A small model copies the question, unless it has to begin otherwise.
    openings = "|".join(way for way in language(row["language"]).openings if way.split()[0] != question.split()[0])
    shape = Constraint(kind="regex", source=rf"({openings or '.'})[^\n?？؟]{{3,250}}[?？؟]")
    settings = Generation(max_tokens=30 + 2 * estimate_tokens(question))
    with suppress(Reject):
        return parsing.as_question(await ask_for_text(job, settings, prompt.render(row), shape)) or question
    return question
