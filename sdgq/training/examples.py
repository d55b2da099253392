"""Conversations as tokens, by the student's own chat template."""

from collections.abc import Iterator, Sequence
from typing import Any

import jinja2
from trl.data_utils import common_prefix_length

from sdgq.errors import InputError
from sdgq.files.inert import all_inert, inert
from sdgq.records import Columns
from sdgq.row_types import calls
from sdgq.teachers.protocol import BadRequest
from sdgq.training.batches import Example
from sdgq.training.chat_format import ChatFormat

_PLAIN_TOKENS = 1024


class Chats:
    """The tokenizer gets the pinned template, and is saved with the weights. So the GGUF asks as training did."""

    def __init__(self, tokenizer: Any, system_prompt: str | None) -> None:
        own = ChatFormat(tokenizer.get_chat_template(), tokenizer.bos_token or "", tokenizer.eos_token or "")
        self.tokenizer, special = tokenizer, tokenizer.get_added_vocab()
        try:
            tokenizer.chat_template = own.pinned(system_prompt)
            self.stop: int = special[own.stop(special)]
        except BadRequest as error:
            raise self._unfit(str(error).rstrip(".")) from error
        self._system = [{"role": "system", "content": system_prompt}] if system_prompt else []

    def prompt(self, question: str) -> list[int]:
        return self._tokens(self._rendered(self._asked(question), None, for_reply=True))

    def exchange(self, question: str, answer: str) -> Example:
        return self._example([*self._asked(question), {"role": "assistant", "content": answer}], None)

    def replies(self, row: Columns) -> Iterator[Example]:
        """One for each of the assistant's turns, since a template may show an earlier turn in another way."""
        turns = [{key: value for key, value in turn.items() if value is not None} for turn in row["messages"]]
        turns = [{"content": ""} | turn for turn in calls.for_templates(turns)]
        if (tools := row.get("tools") or None) and self._rendered(turns, tools) == self._rendered(turns, None):
            raise self._unfit("its chat template cannot show tools, which the rows have")
        for end, turn in enumerate(turns, 1):
            if turn["role"] == "assistant" and end > 1:
                yield self._example(turns[:end], tools)

    def plain(self, text: str, context: int) -> Iterator[Example]:
        """With no template, in pieces that fit."""
        tokens, step = self.tokenizer.encode(inert(text)), min(context, _PLAIN_TOKENS) - 1
        for at in range(1, len(tokens), step):
            yield Example(tokens[at - 1 : at], tokens[at : at + step])

    def until_stop(self, reply: list[int]) -> list[int]:
        return reply[: reply.index(self.stop) + 1] if self.stop in reply else reply

    def _asked(self, question: str) -> list[Columns]:
        return [*self._system, {"role": "user", "content": question}]

    def _example(self, turns: Sequence[Columns], tools: Any) -> Example:
        # The prompt may end in an empty thought that a finished turn lacks.
        asked, said = self._rendered(turns[:-1], tools, for_reply=True), self._rendered(turns, tools).rstrip()
        whole = self._tokens(asked + said[common_prefix_length(asked, said) :])
        start = common_prefix_length(self._tokens(asked), whole)
        return Example(whole[:start], self.until_stop(whole[start:]))

    def _rendered(self, turns: Sequence[Columns], tools: Any, for_reply: bool = False) -> str:
        settings = {"add_generation_prompt": for_reply, "tokenize": False}
        try:
            return str(self.tokenizer.apply_chat_template(all_inert(turns), tools, **settings))
        except jinja2.TemplateError as error:
            raise self._unfit(f"its chat template refuses the rows ({error})") from error

    def _tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _unfit(self, why: str) -> InputError:
        return InputError.at(self.tokenizer.name_or_path, f"{why}. Choose another --base.")
