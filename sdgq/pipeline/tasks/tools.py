"""Requests for a set of tools. Arguments come first, so they fit the schema, and the request must then state them."""

import json
import random
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from sdgq.hashing import seed_from
from sdgq.pipeline import parsing
from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.blocks.llm import Generation, ask_for_text, literal
from sdgq.pipeline.job import Job, Reject, pass_of
from sdgq.pipeline.prompt import Prompt
from sdgq.pipeline.schemas import as_json
from sdgq.pipeline.tasks.lines import ask_for_line, declines, require
from sdgq.records import Columns
from sdgq.teachers.protocol import Constraint
from sdgq.text.language import Language, detect
from sdgq.text.words import content, numbers, words

_NO_TOOL = "none"
_INVENTIVE = Generation(max_tokens=400, temperature=1.1, min_p=0.02)
_REQUEST = r"[^\n{}]{10,400}"


class ToolBlock(Block):
    """A row of the case `call` asks for its unit's tool. Any other asks for what none of the tools can do."""

    arguments_prompt: Prompt
    request_prompt: Prompt
    choice_prompt: Prompt
    unmet_prompt: Prompt
    reply_prompt: Prompt
    wishes: tuple[str, ...]
    """Sorts of thing to ask for where no tool fits."""

    def reads(self) -> Iterable[str]:
        return ("tool", "tools", "case")

    def writes(self) -> Iterable[str]:
        return ("question", "response", "case")

    def prompts(self) -> Iterable[Prompt]:
        return (self.arguments_prompt, self.request_prompt, self.choice_prompt, self.unmet_prompt, self.reply_prompt)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        return await job.each(rows, partial(self._make, job=job))

    async def _make(self, row: Columns, job: Job) -> list[Columns]:
        [own] = (tool for tool in row["tools"] if tool["name"] == row["tool"])
        rng = random.Random(seed_from(job.seed, row["tool"], pass_of(row)))
        row = row | {"own": own, "brief": job.brief}
        try:
            await (self._call if row["case"] == "call" else self._decline)(row, rng, job)
        except Reject as rejection:
            job.reject(row, rejection.reason, rejection.detail, rejection.code)
            return []
        return [row]

    async def _call(self, row: Columns, rng: random.Random, job: Job) -> None:
        schema = _narrowed(row["own"]["parameters"], rng)
        arguments = {}
        if schema.get("properties") != {}:
            messages = self.arguments_prompt.render(row | {"schema": schema})
            fitting = Constraint(kind="json", source=json.dumps(schema))
            arguments = as_json(await ask_for_text(job, _INVENTIVE, messages, fitting, pass_of(row)), schema)
        row["response"] = json.dumps(arguments, ensure_ascii=False)
        # A call may leave out every optional argument, which `as_json` would take for an empty reply.
        as_json(row["response"], row["own"]["parameters"] | ({} if arguments else {"properties": {}}))
        name = row["tool"]
        row["question"] = await ask_for_line(job, self.request_prompt.render(row), _REQUEST, pass_of(row))
        require(name.isalpha() or name not in row["question"], "the request names the function")
        unsaid = list(_unsaid(arguments, row["question"], detect(row["question"])))
        require(not unsaid, "the request does not give an argument", ", ".join(unsaid))
        chosen = await self._choice(row, job)
        require(chosen == name, "the request may be for another tool", chosen)

    async def _decline(self, row: Columns, rng: random.Random, job: Job) -> None:
        row |= {"tool": "", "wish": rng.choice(self.wishes)}
        messages = self.unmet_prompt.render(row)
        row["question"] = await ask_for_line(job, messages, _REQUEST, row["own"], pass_of(row))
        language = detect(row["question"])
        asked = set(content(row["question"], language))
        for tool in row["tools"]:
            named = set(content(tool["name"].replace("_", " "), language))
            require(not named or not named <= asked, "a tool may fit the request", tool["name"])
        chosen = await self._choice(row, job)
        require(chosen == _NO_TOOL, "a tool may fit the request", chosen)
        row["response"] = await ask_for_line(job, self.reply_prompt.render(row), r"[^\n\d{}]{15,300}", pass_of(row))
        require(declines(row["response"], language), "the reply does not decline")

    async def _choice(self, row: Columns, job: Job) -> str:
        """Which tool the model would take for the request, not knowing which it was written for."""
        names = [*(tool["name"] for tool in row["tools"]), _NO_TOOL]
        shape = Constraint(kind="regex", source="|".join(map(literal, names)))
        text = await ask_for_text(job, Generation(max_tokens=60), self.choice_prompt.render(row), shape)
        return parsing.as_choice(text, names)


def _narrowed(schema: Columns, rng: random.Random) -> Columns:
    """Code picks the optional arguments and the listed values, since a model would pick the same each time."""
    if not isinstance(schema.get("properties"), dict):
        return schema if schema.keys() & {"$ref", "allOf", "anyOf", "oneOf"} else schema | {"properties": {}}
    required, chosen = schema.get("required", ()), {}
    for name, own in schema["properties"].items():
        if name in required or rng.random() < 0.5:
            listed = isinstance(own, dict) and own.get("enum")
            chosen[name] = own | {"enum": [rng.choice(listed)]} if listed else own
    closed = {"additionalProperties": False} if set(required) <= chosen.keys() else {}
    return schema | {"properties": chosen, "required": list(dict.fromkeys([*chosen, *required]))} | closed


def _unsaid(value: Any, request: str, language: Language, name: str = "") -> Iterator[str]:
    """The values that the request does not hold. A student would learn to make those up."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _unsaid(item, request, language, key)
    elif not _is_said(name, value, request, language):
        yield f"{name}={json.dumps(value, ensure_ascii=False)}"


def _is_said(name: str, value: Any, request: str, language: Language) -> bool:
    if value is None or value == "":
        return value is None
    said = {*content(request, language), *words(request), *numbers(request, language)}
    if isinstance(value, bool):  # A flag is given by its name.
        return bool(_terms(name.replace("_", " "), language) & said and (value or language.negation.search(request)))
    if isinstance(value, str) and value.casefold() in request.casefold():
        return True
    # A whole number may be written with a point.
    wanted = _terms(f"{value:g}" if isinstance(value, float) else str(value), language)
    return bool(wanted) and wanted <= said


def _terms(text: str, language: Language) -> set[str]:
    return set(content(text.replace("_", " "), language)) or set(words(text))
