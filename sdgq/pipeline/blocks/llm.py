"""The blocks that send a prompt for each row and read columns out of the reply."""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Literal, Self

from jsonschema import Draft202012Validator, SchemaError
from pydantic import ConfigDict, Field, ValidationError, model_validator

from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.confidence import ALTERNATIVES, confidence
from sdgq.pipeline.job import SCORES, Job, Reject, Unanswered, gather, pass_of
from sdgq.pipeline.prompt import Prompt
from sdgq.pipeline.schemas import as_json, labels_of
from sdgq.records import (
    Columns,
    Record,
    input_rows,
)
from sdgq.row_types.table import CONFIDENCE
from sdgq.teachers.protocol import Constraint, Message, Reply, Request, Sampling
from sdgq.teachers.reasoning import without_thinking

SCALED = 30
"""What `n: scaled` stands for: InstructLab's default scale factor."""
_RETRY_TEMPERATURE = 0.3
_THINKING_TOKENS = 2048


class Generation(Record):
    """`gen_kwargs`. Keys that are not sampling settings go to an endpoint as they are."""

    model_config = ConfigDict(extra="allow")

    model: str | None = None
    max_tokens: int = Field(default=4096, ge=1)
    temperature: float = Field(default=0.0, ge=0)
    min_p: float = Field(default=0.0, ge=0, le=1)
    n: int | Literal["scaled"] = 1
    stop: tuple[str, ...] | str = ()
    extra_body: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_valid_sampling(self) -> Self:
        self.request(())
        return self

    @property
    def samples(self) -> int:
        return SCALED if self.n == "scaled" else self.n

    def request(self, prompt: tuple[Message, ...], **fields: Any) -> Request:
        others = (self.model_extra or {}) | {k: v for k, v in self.extra_body.items() if not k.startswith("guided_")}
        known = {name: others.pop(name) for name in Sampling.model_fields if name in others}
        stop = (self.stop,) if isinstance(self.stop, str) else self.stop
        own = self.model_dump(include={"max_tokens", "temperature", "min_p"}) | {"stop": stop, "end_loops": True}
        thinking = bool(others.get("chat_template_kwargs", {}).get("enable_thinking"))
        return Request(
            prompt=prompt, sampling=Sampling.model_validate(own | known), thinking=thinking, extra=others, **fields
        )


class Parser(Record):
    parser_name: str | None = None
    parsing_pattern: str | None = None
    parser_cleanup_tags: tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _compiles(self) -> Self:
        if self.parser_name == "custom" and self.parsing_pattern is None:
            raise ValueError("a custom parser needs a `parsing_pattern`")
        try:
            re.compile(self.parsing_pattern or "")
        except re.error as error:
            raise ValueError(f"`parsing_pattern` is not a valid regex: {error}") from error
        return self


class ModelBlock(Block):
    gen_kwargs: Generation = Generation()
    # InstructLab lets the run's model override these two, and so does sdgq. A stage's `model` names another.
    model_id: str | None = None
    model_family: str | None = None

    @property
    def calls_model(self) -> bool:
        return True

    @property
    def is_random(self) -> bool:
        return self.gen_kwargs.temperature > 0


class _ParsingBlock(ModelBlock):
    output_cols: tuple[str, ...] = Field(min_length=1)
    model_prompt: str | None = None
    parser_kwargs: Parser = Parser()
    batch_kwargs: dict[str, Any] = Field(default_factory=dict)
    json_schema: dict[str, Any] | None = None
    regex: str | None = None
    choices: tuple[str, ...] | None = None

    @model_validator(mode="after")
    def _schema_is_valid(self) -> Self:
        try:
            Draft202012Validator.check_schema(self.json_schema or {})
        except SchemaError as error:
            raise ValueError(f"the JSON schema is not valid at {error.json_path}: {error.message}") from error
        return self

    def reads(self) -> Iterable[str]:
        return {name for prompt in self.prompts() for name in prompt.variables()} - self._constants().keys()

    def writes(self) -> Iterable[str]:
        return (*self._constants(), *self.output_cols)

    def prompt_for(self, row: Columns) -> Prompt:
        return next(iter(self.prompts()))

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        async def generate(row: Columns) -> list[Columns]:
            row = self._constants() | row
            template = None if self.model_prompt is None else self.model_prompt or "{{ prompt }}"
            messages = self.prompt_for(row).render(row)
            request = self.gen_kwargs.request(messages, constraint=self._constraint(), template=template)
            if self._labels and input_rows(job.unit):
                request = request.model_copy(update={"logprobs": ALTERNATIVES, "for_confidence": True})
            samples = await gather(self._sample(request, row, n, job) for n in range(self.gen_kwargs.samples))
            return [made for sample in samples for made in sample]

        return await job.each(rows, generate)

    async def _sample(self, request: Request, row: Columns, sample: int, job: Job) -> list[Columns]:
        # An endpoint may ignore a constraint, so a reply that should have had a shape gets a second try.
        for attempt in range(2 if request.constraint else 1):
            try:
                reply = await ask_with_room(job, request, pass_of(row), sample, attempt)
                made = self._parse(parsing.finished_text(reply))
                return [row | one | self._confidences(row, reply) if len(made) == 1 else row | one for one in made]
            except Reject as rejection:
                failure = rejection
            if not isinstance(failure, parsing.Unreadable):
                break
            request = _second_try(request, failure.problem)
        job.reject(row, failure.reason, failure.detail, failure.code)
        return []

    @cached_property
    def _labels(self) -> list[str | None]:
        return labels_of(self.json_schema) if self.json_schema else []

    def _confidences(self, row: Columns, reply: Reply) -> Columns:
        tokens = parsing.logprobs_past_thoughts(reply)
        found = {f"{name or self.output_cols[0]}{CONFIDENCE}": confidence(tokens, name) for name in self._labels}
        known = {name: value for name, value in found.items() if value is not None}
        return {SCORES: row.get(SCORES, {}) | known} if known else {}

    def _parse(self, text: str) -> list[Columns]:
        names, parser, prompt = self.output_cols, self.parser_kwargs, next(iter(self.prompts()))
        schema, choices = self._shape("json_schema", "guided_json"), self._shape("choices", "guided_choice")
        if schema:
            value = as_json(text, schema)
            return [self._fields(item) for item in (value if _is_table(value) else [value])]
        if choices:
            text = parsing.as_choice(text, choices)
        if parser.parser_name == "custom":
            found = parsing.by_pattern(text, parser.parsing_pattern or "", parser.parser_cleanup_tags or ())
        else:
            found = parsing.between_tags(text, prompt.start_tags or [None], prompt.end_tags or [None])
        rows = [dict(zip(names, values, strict=False)) for values in zip(*found[: len(names)], strict=False)]
        if not rows:
            raise parsing.Unreadable(text)
        return rows

    def _fields(self, value: Any) -> Columns:
        if isinstance(value, dict) and (len(self.output_cols) > 1 or self.output_cols[0] in value):
            return {name: value.get(name) for name in self.output_cols}
        return {self.output_cols[0]: value}

    def _shape(self, name: str, vllm_name: str) -> Any:
        return getattr(self, name) or self.gen_kwargs.extra_body.get(vllm_name)

    def _constraint(self) -> Constraint | None:
        if schema := self._shape("json_schema", "guided_json"):
            return Constraint(kind="json", source=json.dumps(schema))
        choices = self._shape("choices", "guided_choice") or ()
        regex = "|".join(map(literal, choices)) or self._shape("regex", "guided_regex")
        return Constraint(kind="regex", source=regex) if regex else None

    def _constants(self) -> Columns:
        return {name: value for name, value in self.batch_kwargs.items() if name == "num_samples"}


class LLMBlock(_ParsingBlock):
    prompt: Prompt

    def prompts(self) -> Iterable[Prompt]:
        return (self.prompt,)


class ConditionalLLMBlock(_ParsingBlock):
    prompt_by_key: tuple[tuple[Prompt, str | int], ...] = Field(min_length=1)
    selector_column_name: str

    def reads(self) -> Iterable[str]:
        """Only what every prompt needs: a prompt that no row selects may name anything."""
        common = set.intersection(*(prompt.variables() for prompt in self.prompts())) - self._constants().keys()
        return common if self._takes_all() else {self.selector_column_name, *common}

    def prompts(self) -> Iterable[Prompt]:
        return [prompt for prompt, _ in self.prompt_by_key]

    def prompt_for(self, row: Columns) -> Prompt:
        value = row.get(self.selector_column_name)
        for prompt, key in self.prompt_by_key:
            if self._takes_all() or str(key) == str(value):
                return prompt
        raise Unanswered("no prompt for this value", f"{self.selector_column_name} is {value!r}")

    def _takes_all(self) -> bool:
        return [key for _, key in self.prompt_by_key] == ["All"]


class LLMMessagesBlock(ModelBlock):
    input_col: str
    output_col: str
    keep_unfinished: bool = False
    max_tokens_col: str = ""
    """A column that has each row's own `max_tokens`."""

    def reads(self) -> Iterable[str]:
        return filter(None, (self.input_col, self.max_tokens_col))

    def writes(self) -> Iterable[str]:
        return (self.output_col,)

    @property
    def is_random(self) -> bool:
        return super().is_random or self.gen_kwargs.samples > 1

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        count = self.gen_kwargs.samples
        settings = self.gen_kwargs
        if count > 1 and not settings.temperature:
            settings = settings.model_copy(update={"temperature": 0.7})

        async def chat(row: Columns) -> list[Columns]:
            own = {"max_tokens": row[self.max_tokens_col]} if self.max_tokens_col else {}
            try:
                request = settings.model_copy(update=own).request(
                    tuple(Message(role=turn["role"], content=turn["content"]) for turn in row[self.input_col])
                )
            except (ValidationError, TypeError, KeyError) as error:
                need = f"{self.input_col} needs a role and content in each"
                need += f", and {self.max_tokens_col} a whole number" if own else ""
                raise Unanswered("not a list of messages", need) from error
            replies = await gather(ask_with_room(job, request, pass_of(row), n) for n in range(count))
            texts = [
                without_thinking(one.text) if self.keep_unfinished else parsing.finished_text(one) for one in replies
            ]
            return [row | {self.output_col: texts if count > 1 else texts[0]}]

        return await job.each(rows, chat)


def _second_try(request: Request, problem: str) -> Request:
    """At a temperature of 0, the same request would get the same reply."""
    temperature = max(request.sampling.temperature, _RETRY_TEMPERATURE)
    update: dict[str, Any] = {"sampling": request.sampling.model_copy(update={"temperature": temperature})}
    if problem and not isinstance(request.prompt, str):
        *earlier, last = request.prompt
        told = f"{last.content}\n\nAn earlier reply did not fit the schema: {problem}. Reply with JSON that does."
        update["prompt"] = (*earlier, Message(role=last.role, content=told))
    return request.model_copy(update=update)


def literal(text: str) -> str:
    """`text` as a regex, in the syntax that Python and the constraint engine share."""
    return re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", str(text))


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, dict) for item in value)


async def ask_for_text(
    job: Job, settings: Generation, messages: tuple[Message, ...], constraint: Constraint | None, *sample: object
) -> str:
    return parsing.finished_text(await ask_past_thinking(job, settings, messages, constraint, *sample))


async def ask_past_thinking(
    job: Job, settings: Generation, messages: tuple[Message, ...], constraint: Constraint | None, *sample: object
) -> Reply:
    return await ask_with_room(job, settings.request(messages, constraint=constraint), *sample)


async def ask_with_room(job: Job, request: Request, *sample: object) -> Reply:
    reply = await job.ask(request, *sample)
    if reply.finish_reason == "length" and (parsing.thoughts_of(reply) or not without_thinking(reply.text)):
        # The model has thought, whatever it was told, and spent the limit on that.
        roomy = request.sampling.model_copy(update={"max_tokens": request.sampling.max_tokens + _THINKING_TOKENS})
        reply = await job.ask(request.model_copy(update={"sampling": roomy}), *sample)
    return reply
