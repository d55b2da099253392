"""A prompt file. Its text is a template; a row's values are only ever text."""

from collections.abc import Iterator
from functools import cache
from typing import Self

import jinja2
from pydantic import ConfigDict, model_validator

from sdgq.files.yaml import load_yaml
from sdgq.paths import BUILT_IN
from sdgq.pipeline import templates
from sdgq.pipeline.job import Unanswered
from sdgq.records import Columns, Record, estimate_tokens
from sdgq.teachers.protocol import Message

_SECTIONS = ("system", "introduction", "principles", "examples", "generation")


class Turn(Record):
    """A message. With `for_each`, a worked example for each `item` of that column: the message, then `reply`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    role: str
    content: str
    for_each: str | None = None
    reply: str = ""

    def variables(self) -> set[str]:
        found = templates.variables(self.content) | templates.variables(self.reply)
        return found - {"item"} | {self.for_each} if self.for_each else found

    def render(self, values: Columns) -> Iterator[Message]:
        for extra in [{"item": item} for item in values[self.for_each]] if self.for_each else [{}]:
            yield Message(role=self.role, content=templates.compiled(self.content).render(values | extra).strip())
            if self.reply:
                yield Message(role="assistant", content=templates.compiled(self.reply).render(values | extra).strip())


class Prompt(Record):
    """Either InstructLab's five sections, which make one user turn, or `messages`."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    file: str = ""
    system: str | None = None
    introduction: str | None = None
    principles: str | None = None
    examples: str | None = None
    generation: str | None = None
    messages: tuple[Turn, ...] = ()
    start_tags: tuple[str | None, ...] = ()
    end_tags: tuple[str | None, ...] = ()

    @model_validator(mode="after")
    def _compiles(self) -> Self:
        if not any(turn.content.strip() for turn in self._turns()):
            raise ValueError(f"{self.file or 'the prompt'} has no text. Give it `messages`, or a `generation` section")
        try:
            for turn in self._turns():
                templates.compiled(turn.content + turn.reply)
        except jinja2.TemplateSyntaxError as error:
            near = (error.source or "").splitlines()[error.lineno - 1 : error.lineno]
            raise ValueError(
                f"{self.file or 'the prompt'} is not a valid template: {error.message}, in {near}. "
                "Put literal braces between {% raw %} and {% endraw %}"
            ) from error
        return self

    def variables(self) -> set[str]:
        """The columns that it reads. `row` holds them all, for names such as `row['Ticket text']`."""
        return set().union(*(turn.variables() for turn in self._turns()))

    def tokens(self) -> int:
        return sum(estimate_tokens(turn.content) for turn in self._turns())

    def render(self, row: Columns) -> tuple[Message, ...]:
        values = templates.values_of(row)
        try:
            return tuple(message for turn in self._turns() for message in turn.render(values))
        except (jinja2.TemplateError, LookupError, TypeError, ValueError, ArithmeticError) as error:
            raise Unanswered("the prompt cannot be filled in", f"{self.file}: {error}") from error

    def _turns(self) -> tuple[Turn, ...]:
        joined = "\n".join(getattr(self, section) or "" for section in _SECTIONS)
        return self.messages or (Turn(role="user", content=joined),)


@cache
def built_in_prompt(name: str) -> Prompt:
    """One of `grounded`'s, for a block that is given none."""
    return Prompt.model_validate(load_yaml(BUILT_IN / f"grounded/prompts/{name}.yaml", typed=True))
