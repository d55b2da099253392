"""Scripts for `ScriptedEndpoint` that refuse what each hosted service and server is documented to refuse."""

import re
from dataclasses import dataclass, field

from sdgq.records import estimate_tokens
from tests.support.endpoint import Answer, Failure, prompt_of

# The endpoint's handler adds `prompt` to every body.
BASICS = {"model", "messages", "prompt", "stream", "stream_options", "max_tokens", "max_completion_tokens", "seed"}
OPENAI = BASICS | {"temperature", "top_p", "stop", "n", "frequency_penalty", "presence_penalty", "response_format"}
OPENAI |= {"logprobs", "top_logprobs"}
THOUGHT_TOKENS = 700


@dataclass
class Service:
    fields: set | None = None
    """None for one that passes over what it does not know."""
    unknown: str = "Unrecognized request argument supplied: {}"
    rules: tuple = ()
    thinks: object = lambda body: False
    hides_thoughts: bool = False
    paid: list = field(default_factory=list)

    def script(self, reply):
        """`reply` takes a request's body, and gives the text that the model would write."""

        def script(body):
            if self.fields and (unknown := sorted(body.keys() - self.fields)):
                return Failure(400, self.unknown.format(unknown[0]))
            if refusal := next(filter(None, (rule(body) for rule in self.rules)), None):
                return refusal
            self.paid.append(body)
            return self._answer(body, reply(body))

        return script

    def _answer(self, body, text):
        limit, thought = body.get("max_completion_tokens") or body["max_tokens"], THOUGHT_TOKENS * self.thinks(body)
        shown = text[: 4 * max(0, limit - thought)]
        usage = {"prompt_tokens": estimate_tokens(prompt_of(body))}
        usage["completion_tokens"] = min(limit, thought + estimate_tokens(text))
        usage["completion_tokens_details"] = {"reasoning_tokens": min(limit, thought) * self.hides_thoughts}
        reasoning = "Let me see." if thought and not self.hides_thoughts else ""
        return Answer(shown, "stop" if shown == text else "length", reasoning, usage)


def refuses(name, message, status=400, unless=lambda value: False):
    return lambda body: name in body and not unless(body[name]) and Failure(status, message)


def _openai_takes(form):
    """A schema must be of an object, and a strict one must require all its fields and allow no others."""
    given = form.get("json_schema", {"schema": {"type": "object"}})
    schema = given["schema"]
    is_closed = schema.get("additionalProperties") is False and set(schema.get("required", ())) == set(
        schema.get("properties", ())
    )
    return schema.get("type") == "object" and (not given.get("strict") or is_closed)


_SCHEMA = refuses("response_format", "Invalid schema for response_format 'reply'.", unless=_openai_takes)
_REASONING = (
    refuses("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
    refuses("temperature", "Unsupported value: 'temperature' may only be 1.", unless=lambda value: value == 1),
    refuses("top_p", "Unsupported parameter: 'top_p' is not supported with this model."),
    refuses("stop", "Unsupported parameter: 'stop' is not supported with this model."),
    refuses("logprobs", "You are not allowed to request logprobs from this model", 403),
    refuses(
        "reasoning_effort", "Unsupported value for 'reasoning_effort'.", unless=("low", "medium", "high").__contains__
    ),
    refuses("stream", "Unsupported value: your organization must be verified to stream this model."),
    _SCHEMA,
)
_GROQ = (
    refuses("logprobs", "`logprobs` is not supported with this model"),
    refuses("reasoning_effort", "`reasoning_effort` must be one of `low`, `medium`, or `high`", unless="low".__eq__),
    refuses(
        "response_format",
        "This model does not support response format `json_schema`.",
        unless={"type": "json_object"}.__eq__,
    ),
    lambda body: (
        body.get("response_format")
        and body.get("stream")
        and Failure(400, "response_format does not support streaming")
    ),
)
_MANDATORY = refuses("reasoning_effort", "Reasoning is mandatory for this endpoint.", unless="none".__ne__)


def _bad_regex(body):
    try:
        re.compile(body.get("structured_outputs", {}).get("regex", ""))
    except re.error as error:
        return Failure(400, str(error))
    both = "structured_outputs" in body and "response_format" in body
    return both and Failure(400, "You can only use one kind of constraints for structured outputs.")


SERVICES = {
    "OpenAI": lambda: Service(OPENAI, rules=(_SCHEMA,)),
    "OpenAI, reasoning": lambda: Service(
        OPENAI | {"reasoning_effort"}, "Unknown parameter: '{}'.", _REASONING, lambda body: True, hides_thoughts=True
    ),
    "Azure": lambda: Service(OPENAI - {"stream_options"}, rules=(_SCHEMA,)),
    "Groq": lambda: Service(OPENAI | {"reasoning_effort"}, "property '{}' is unsupported", _GROQ, lambda body: True),
    "OpenRouter": lambda: Service(rules=(_MANDATORY,), thinks=lambda body: True),
    "vLLM": lambda: Service(
        rules=(_bad_regex,), thinks=lambda body: body.get("chat_template_kwargs") != {"enable_thinking": False}
    ),
    "Ollama": lambda: Service(thinks=lambda body: body.get("reasoning_effort") != "none"),
}
