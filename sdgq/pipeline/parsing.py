"""Reading a reply as the model meant it."""

import math
import re
from collections.abc import Sequence
from itertools import accumulate

from sdgq.pipeline.job import Unanswered
from sdgq.teachers.protocol import Reply, TokenLogprob
from sdgq.teachers.reasoning import split_thoughts, without_thinking

_YES = {"yes", "y", "true", "correct", "ja", "sì", "si", "sí", "oui", "はい"}
_NO = {"no", "n", "false", "incorrect", "nein", "non", "いいえ"}


class Unreadable(Unanswered):
    def __init__(self, reply: str, problem: str = "") -> None:
        super().__init__("the reply is not in the format asked for", f"{reply}\n({problem})" if problem else reply)
        self.problem = problem


def finished_text(reply: Reply) -> str:
    """The reply's text, if the model brought it to an end."""
    if reply.finish_reason != "stop":
        cause = "a repetition loop" if reply.finish_reason == "loop" else "the reply was cut off by its limit"
        raise Unanswered(cause, reply.text)
    if text := without_thinking(reply.text):
        return text
    raise Unanswered("the reply is empty", reply.text)


def thoughts_of(reply: Reply) -> str:
    return reply.thoughts.strip() or split_thoughts(reply.text)[0]


def logprobs_past_thoughts(reply: Reply) -> tuple[TokenLogprob, ...]:
    """A server may send those of the thoughts too, or those alone."""
    thoughts, spelled = thoughts_of(reply), "".join(one.token for one in reply.logprobs)
    start = spelled.rfind(without_thinking(reply.text))
    if start < 0:  # Tokens that end inside a character spell no text.
        return () if thoughts else reply.logprobs
    if thoughts and thoughts in spelled and start < spelled.index(thoughts) + len(thoughts):
        return ()
    ends = accumulate(len(one.token) for one in reply.logprobs)
    return tuple(one for one, end in zip(reply.logprobs, ends, strict=True) if end > start)


def between_tags(text: str, starts: Sequence[str | None], ends: Sequence[str | None]) -> list[list[str]]:
    """For each pair of tags, all that stands between them. With no tags, the whole text."""
    found = []
    for start, end in zip(starts, ends, strict=False):
        pattern = f"{re.escape(start or '')}(.*?){re.escape(end) if end else '$'}"
        found.append([match.strip() for match in re.findall(pattern, text, re.DOTALL)] if start or end else [text])
    return found


def by_pattern(text: str, pattern: str, cleanup: Sequence[str]) -> list[list[str]]:
    """For each group of the pattern, what it matched each time."""

    def clean(value: str) -> str:
        for tag in cleanup:
            value = value.replace(tag, "")
        return value.strip()

    matches = [found if isinstance(found, tuple) else (found,) for found in re.findall(pattern, text, re.DOTALL)]
    return [[clean(value) for value in group] for group in zip(*matches, strict=True)]


def as_choice(text: str, choices: Sequence[str]) -> str:
    for choice in sorted(choices, key=len, reverse=True):
        if text == choice or re.match(rf"[\W_]*{re.escape(choice)}(?!\w)", text, re.IGNORECASE):
            return text if text in choices else choice
    raise Unreadable(text)


def as_number(text: str) -> float | None:
    """The mark in `2`, `**2.**`, `2/2` or `Score: 2`."""
    found = re.fullmatch(
        r"(?:[^\W\d]+:)?[\s*\"'(\[]*(-?\d+(?:\.\d+)?)(?: ?(?:/|out of) ?\d+| points?)?[\W_]*", text.strip()
    )
    return float(found[1]) if found else None


def as_verdict(text: str) -> bool | None:
    """Yes or no, however it is dressed: `Yes`, `**YES.**`, `Answer: no`, `2/2`."""
    text = re.sub(r"^\W*(answer|verdict)\W+", "", without_thinking(text).casefold())
    if share := re.match(r"\W*(\d+) ?/ ?(\d+)", text):
        return share[1] == share[2]
    word = re.search(r"[^\W_]+", text)
    return None if word is None or word[0] not in _YES | _NO else word[0] in _YES


def as_verdicts(text: str, count: int) -> list[bool] | None:
    """One for each of the lines numbered from 1, if all are there."""
    lines = dict(re.findall(r"(?m)^[^\w\n]*(?:[^\W\d]+ ?)?(\d+)[^\w\n]+(.+)", text))
    verdicts = [as_verdict(lines.get(str(number), "")) for number in range(1, count + 1)]
    return None if None in verdicts else [bool(verdict) for verdict in verdicts]


def odds_of_yes(reply: Reply) -> float | None:
    """The log-odds of yes against no in the verdict's own token, if the teacher reported them."""
    mass = {True: 0.0, False: 0.0}
    own = _verdicts_token(reply)
    for token, logprob in own.top if own else ():
        if (verdict := as_verdict(token)) is not None:
            mass[verdict] += math.exp(logprob)
    if not any(mass.values()):
        return None
    return math.log(mass[True] + 1e-9) - math.log(mass[False] + 1e-9)


def _verdicts_token(reply: Reply) -> TokenLogprob | None:
    if [one.token for one in reply.logprobs] == [reply.text] and "yes".startswith(reply.text.strip().casefold()):
        return reply.logprobs[0]  # A reply of one token may have only the verdict's start.
    said = as_verdict(reply.text)
    tokens = () if said is None else logprobs_past_thoughts(reply)
    return next((one for one in tokens if as_verdict(one.token) == said), None)
