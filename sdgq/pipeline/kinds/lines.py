"""What these blocks share: asking for one line, and checking it."""

import re

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.llm import Generation, ask_for_text
from sdgq.pipeline.job import Job, Reject
from sdgq.teachers.protocol import Constraint, Message
from sdgq.text.language import Language
from sdgq.text.sentences import sentences

VARIED = Generation(max_tokens=160, temperature=0.8, min_p=0.1)
_NAME = re.compile(r"(?<=[a-z] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")


async def ask_for_line(job: Job, messages: tuple[Message, ...], shape: str, *sample: object) -> str:
    """`shape` is a regex. An endpoint may pass over it, and put a label or quotes round the line."""
    text = await ask_for_text(job, VARIED, messages, Constraint(kind="regex", source=shape), *sample)
    lines = map(_bare, text.splitlines())
    line = next((line for line in lines if line and not line.endswith(":")), "")
    if not line or len(line) > 4 * VARIED.max_tokens:
        raise parsing.Unreadable(text)

    require(not _copied_name(line, messages), "it copies a name from the prompt's examples", line)
    return line


def _copied_name(line: str, messages: tuple[Message, ...]) -> str:
    """A small model mixes the examples up with its task."""
    examples = "\n".join(one.content for one in messages if one.role == "assistant")
    task = "\n".join(one.content for one in (messages[0], messages[-1])).casefold()
    foreign = (name for name in _NAME.findall(examples) if name.casefold() not in task)
    return next((name for name in foreign if re.search(rf"(?i)\b{name}\b", line)), "")


def _bare(line: str) -> str:
    """Without a label, or marks round the whole of it. A quote that only ends it stays."""
    line = re.sub(r"^[\s*>-]*(?:\w+:[\s*]+)?|[\s*]+$", "", line)
    return re.sub(r'^["“]([^"“”]*)["”]?$', r"\1", line).strip()


def declining_part(reply: str, language: Language) -> str:
    """The reply up to the end of the sentence that declines, which must be its first or second. Else nothing."""
    if not language.function:
        return reply
    opening = sentences(reply, language)[:2]
    return next((reply[: reply.index(one) + len(one)] for one in opening if language.declining.search(one)), "")


def require(condition: object, reason: str, detail: str = "") -> None:
    if not condition:
        raise Reject(reason, detail)
