"""Short tasks that no document teaches, and the check of a reply to one, which needs no judge."""

import re
from functools import cache
from pathlib import Path

from sdgq.files.yaml import load_yaml
from sdgq.records import Record

REPLY_TOKENS = 32
_ITEM = re.compile(r"(?m)^\s*(?:\d+[.)]|\(?[A-Za-z][.)]|[-*•])\s+\S")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+")


class Task(Record):
    ask: str
    right: tuple[str, ...]
    wrong: tuple[str, ...] = ()
    alone: bool = False

    def is_met_by(self, reply: str) -> bool:
        """The first sentence that has an answer decides. It must have no rival, so an echo of the options fails."""
        if self.alone:
            return _plain(reply).strip() in self.right
        if len(_ITEM.findall(reply)) > 1:  # A list of guesses.
            return False
        for sentence in map(_plain, _SENTENCE_END.split(reply)):
            if any(f" {one} " in sentence for one in self.wrong):
                return False
            if any(f" {one} " in sentence for one in self.right):
                return not self._has_another_number(sentence)
        return False

    def _has_another_number(self, sentence: str) -> bool:
        known = _plain(" ".join([self.ask, *self.right])).split()
        return self.right[0].isdigit() and any(word.isdigit() and word not in known for word in sentence.split())


@cache
def tasks() -> list[Task]:
    return list(map(Task.model_validate, load_yaml(Path(__file__).with_suffix(".yaml"), typed=True)))


def _plain(text: str) -> str:
    return " " + " ".join(re.findall(r"[^\W_]+", text.casefold())) + " "
