"""The body of a chat completion: turns, their images, and tools."""

import json
from typing import Annotated, Any, Literal

from jsonschema import Draft202012Validator, SchemaError
from pydantic import Field

from sdgq.errors import InputError
from sdgq.files.images import DATA_URL, add_image, from_base64
from sdgq.files.text import mend_surrogates
from sdgq.gateway.bodies import MOST_TEXT_BYTES, UNTIL_CONTEXT_IS_FULL, GenerationBody, Strict, Tokens
from sdgq.gateway.errors import ApiError
from sdgq.teachers.images import mark
from sdgq.teachers.protocol import Message, Request, Tool, ToolCall

MOST_IMAGES = 16


class TextContent(Strict):
    type: Literal["text"]
    text: str

    def content(self, images: dict[str, str]) -> str:
        return self.text


class ImageUrl(Strict):
    url: str
    detail: Literal["auto", "low", "high"] = "auto"


class ImageContent(Strict):
    type: Literal["image_url"]
    image_url: ImageUrl

    def content(self, images: dict[str, str]) -> str:
        """The image's mark. It is added to `images`."""
        try:
            if not (found := DATA_URL.fullmatch(self.image_url.url)):
                raise InputError("is no data URL, and sdgq fetches none other. Send it as data:image/png;base64,...")
            return mark(add_image(images, from_base64(found[1])))
        except InputError as error:
            raise ApiError(400, f"An image {error}", "invalid_image", "messages") from None


class FunctionCall(Strict):
    name: str
    arguments: str = "{}"


class ChatToolCall(Strict):
    id: str
    type: Literal["function"] = "function"
    function: FunctionCall
    index: int = 0

    def call(self) -> ToolCall:
        try:
            # Written out, so that a special token cannot hide behind escapes.
            arguments = mend_surrogates(json.dumps(json.loads(self.function.arguments or "{}"), ensure_ascii=False))
        except (ValueError, RecursionError):
            raise ApiError(400, f"The arguments of the call {self.id} are not JSON.", param="messages") from None
        return ToolCall(id=self.id, name=self.function.name, arguments=arguments)


class ChatMessage(Strict):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Annotated[TextContent | ImageContent, Field(discriminator="type")]] = ""
    tool_calls: list[ChatToolCall] = Field(default_factory=list)
    tool_call_id: str = ""
    name: str = ""
    """A label, which no local template prints."""

    @property
    def parts(self) -> list[TextContent | ImageContent]:
        return [TextContent(type="text", text=self.content)] if isinstance(self.content, str) else self.content

    def message(self, images: dict[str, str]) -> Message:
        role, text = self.role.replace("developer", "system"), "".join(part.content(images) for part in self.parts)
        return Message(
            role=role, content=text, calls=tuple(c.call() for c in self.tool_calls), call_id=self.tool_call_id
        )


class Function(Strict):
    name: str = Field(pattern=r"^[\w.-]{1,128}$")
    description: str = ""
    parameters: dict[str, Any] = Field(default_factory=dict)
    strict: bool = True


class ChatTool(Strict):
    type: Literal["function"] = "function"
    function: Function

    def tool(self) -> Tool:
        function = self.function
        try:
            Draft202012Validator.check_schema(function.parameters)
        except SchemaError as error:
            raise ApiError(
                400, f"The parameters of {function.name} are no schema: {error.message}.", param="tools"
            ) from None
        return Tool(
            name=function.name,
            description=function.description,
            parameters=function.parameters or Tool(name="").parameters,
        )


class TemplateOptions(Strict):
    enable_thinking: bool = False
    thinking: bool = False


class ChatBody(GenerationBody):
    most_bytes = 64_000_000

    messages: list[ChatMessage] = Field(min_length=1)
    max_tokens: Tokens = UNTIL_CONTEXT_IS_FULL
    max_completion_tokens: Tokens | None = None
    logprobs: bool = False
    top_logprobs: int = Field(0, ge=0, le=20)
    tools: list[ChatTool] = Field(default_factory=list, max_length=128)
    tool_choice: Literal["auto", "required", "none"] | ChatTool = "auto"
    parallel_tool_calls: bool = True
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh"] = "none"
    chat_template_kwargs: TemplateOptions = TemplateOptions()

    def requests(self) -> list[Request]:
        self._refuse_too_much()
        images: dict[str, str] = {}
        chat = tuple(turn.message(images) for turn in self.messages)
        options, logprobs = self.chat_template_kwargs, self.top_logprobs if self.logprobs or self.top_logprobs else None
        thinking = options.enable_thinking or options.thinking or self.reasoning_effort not in ("none", "minimal")
        fields = {"prompt": chat, "images": images, "logprobs": logprobs, "thinking": thinking} | self._tools()
        return self._requests([fields], self.max_completion_tokens or self.max_tokens)

    def _refuse_too_much(self) -> None:
        parts = [part for turn in self.messages for part in turn.parts]
        if sum(len(part.text) for part in parts if isinstance(part, TextContent)) > MOST_TEXT_BYTES:
            raise ApiError(413, f"The messages have over {MOST_TEXT_BYTES // 10**6} MB of text. Shorten them.")
        # Each choice is a request of its own, and carries the images.
        if self.n * sum(isinstance(part, ImageContent) for part in parts) > MOST_IMAGES:
            raise ApiError(400, f"A request may have {MOST_IMAGES} images at most: images times n.", param="messages")

    def _tools(self) -> dict[str, Any]:
        tools, choice = tuple(offered.tool() for offered in self.tools), self.tool_choice
        name = "" if isinstance(choice, str) else choice.function.name
        if (name and name not in {tool.name for tool in tools}) or (choice == "required" and not tools):
            raise ApiError(400, "`tool_choice` asks for a tool that is not among `tools`.", param="tool_choice")
        chosen = {"tool_choice": "required" if name else choice, "tool_name": name}
        return {"tools": tools, "one_call": not self.parallel_tool_calls} | chosen if tools else {}
