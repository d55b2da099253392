"""Reading the pairs in a teacher's reply, and telling which fact each is on."""

import re
from functools import partial
from typing import NamedTuple

from sdgq.pipeline.grounded.targets import Target
from sdgq.teachers.protocol import Reply
from sdgq.teachers.reasoning import without_thinking
from sdgq.text.language import Language, language
from sdgq.text.words import content

_HINTS = r'(?:, (?:naming ".*?"|saying what ".*?" is|all \d+ sentences))*'
_LABEL = re.compile(
    rf"[\s>#*-]*(?:\d+[.)][\s*]*)?(Q|Question|A|Answer|Statement|Text|Ask for)(?: ?\d+)?{_HINTS}\**:[\s*]*"
)
_NEXT_HEADING = re.compile(r"(?:\n+(?:[-*_]{3,}|#+ .*|\W*(?:\w+ )?\d+\W*))+\Z")


class Draft(NamedTuple):
    question: str
    answer: str
    statement: str = ""
    """All that the text says, in the teacher's words. Where there is one, `answer` is only the direct answer."""


def drafts_in(reply: Reply) -> list[Draft]:
    """The last of a reply that was cut off is not to be trusted."""
    fields = _fields(re.sub(r"(?s)\A```\w*\n(.*)```\Z", r"\1", without_thinking(reply.text)))
    found, statement, question = [], "", ""
    for label, text in fields if reply.finish_reason == "stop" else fields[:-1]:
        text = text if text.endswith("```") else _NEXT_HEADING.sub("", text).strip()
        if label in ("Statement", "Text"):
            statement = text if label == "Statement" else ""
        elif label in ("A", "Answer") and question and text:
            found.append(Draft(question, text, statement))
        is_question = label in ("Q", "Question")
        question = re.sub(r'^["“](.*)["”]$', r"\1", " ".join(text.split()).strip("* ")) if is_question else ""
    return found


def _fields(text: str) -> list[tuple[str, str]]:
    """Each label, and the lines up to the next. A label in a block of code is code."""
    fields: list[list[str]] = []
    in_code = False
    for line in text.splitlines():
        if not in_code and (label := _LABEL.match(line)):
            fields.append([label[1], line[label.end() :]])
        elif fields:
            fields[-1].append(line)
        in_code ^= line.count("```") == 1
    return [(label, "\n".join(lines).strip()) for label, *lines in fields]


def assigned(drafts: list[Draft], targets: list[Target]) -> dict[int, Draft]:
    """By the targets' positions: each pair goes to the fact of its text that holds its answer, or else to the next.

    The texts come in their order, unless an endpoint that ignores the constraint skips one or adds one.
    """
    is_in_order = len(drafts) == len(targets) or len(targets) == 1
    stems = partial(_stems, words=language(targets[0].row["language"]))
    stated = [(stems(target.text), stems(target.fact.text)) for target in targets]
    fits = []
    for number, draft in enumerate(drafts[: len(targets)] if is_in_order else drafts):
        said, told = stems(" ".join(draft)), stems(draft.answer) - stems(draft.question)
        for position, (text, fact) in enumerate(stated):
            if is_in_order:
                share = float(targets[position].same_text == targets[number].same_text)
            else:
                share = len(said & text) / max(len(said | text), 1)
            is_elsewhere = len(fact & told) <= 0.7 * len(told & text)
            fits += [(-share, is_elsewhere, number, position)] if share else []
    taken: dict[int, int] = {}
    for *_, number, position in sorted(fits):
        if position not in taken and number not in taken.values():
            taken[position] = number
    return {position: drafts[number] for position, number in taken.items()}


def _stems(text: str, words: Language) -> set[str]:
    return set(content(text, words))
