"""What these blocks share: asking for one line, and checking it."""

import re

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.llm import Generation, ask_for_text
from sdgq.pipeline.job import Job, Reject
from sdgq.teachers.protocol import Constraint, Message
from sdgq.text.language import Language
from sdgq.text.sentences import sentences

VARIED = Generation(max_tokens=160, temperature=0.8, min_p=0.1)


async def ask_for_line(job: Job, messages: tuple[Message, ...], shape: str, *sample: object) -> str:
    """`shape` is a regex. An endpoint may pass over it, and put a label or quotes round the line."""
    text = await ask_for_text(job, VARIED, messages, Constraint(kind="regex", source=shape), *sample)
    lines = map(_bare, text.splitlines())
    line = next((line for line in lines if line and not line.endswith(":")), "")
    if not line or len(line) > 4 * VARIED.max_tokens:
        raise parsing.Unreadable(text)
    require(not _fills(shape, text), "cut off at its longest", line)
    return line


def _fills(shape: str, text: str) -> bool:
    """Whether the shape has no room for one more character, and so has ended the text, perhaps inside a word."""
    middle = len(text) // 2
    return bool(re.fullmatch(shape, text)) and not re.fullmatch(shape, text[: middle + 1] + text[middle:])


def _bare(line: str) -> str:
    """Without a label, or marks round the whole of it. A quote that only ends it stays."""
    line = re.sub(r"^[\s*>-]*(?:\w+:[\s*]+)?|[\s*]+$", "", line)
    return re.sub(r'^["“]([^"“”]*)["”]?$', r"\1", line).strip()


def declines(reply: str, language: Language) -> bool:
    """In its first or second sentence. Of a language that the rules do not know, the teacher is believed."""
    return not language.function or any(map(language.declining.search, sentences(reply, language)[:2]))


def require(condition: object, reason: str, detail: str = "") -> None:
    if not condition:
        raise Reject(reason, detail)
