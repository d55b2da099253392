"""From a request to the tokens that the model is given."""

from typing import NamedTuple

from sdgq.files.text import map_texts
from sdgq.teachers import images, tools
from sdgq.teachers.llama.model import Model
from sdgq.teachers.llama.projector import ImageChunk, Projector
from sdgq.teachers.protocol import BadRequest, Message, Request, Tool
from sdgq.teachers.template import render_chat

# For a model that has no template of its own.
_PLAIN_CHAT = "{% for m in messages %}{{ m.role | capitalize }}: {{ m.content }}\n\n{% endfor %}Assistant:"


class TokenizedPrompt(NamedTuple):
    tokens: list[int]
    images: dict[int, ImageChunk]
    """By the position at which each begins."""


class PromptTokenizer:
    def __init__(self, model: Model, projector: Projector | None) -> None:
        self.template = model.chat_template or _PLAIN_CHAT
        self._vocabulary, self._projector = model.vocabulary, projector

    def prompt(self, request: Request) -> TokenizedPrompt:
        vocabulary = self._vocabulary
        if request.tokens:
            if not all(0 <= token < vocabulary.size for token in request.tokens):
                raise BadRequest(f"The model's token ids are below {vocabulary.size}. Use its tokenizer, or send text.")
            return TokenizedPrompt(list(request.tokens), {})
        if not isinstance(request.prompt, str):
            return self._with_images(self._chat(request, request.prompt), request)
        if request.suffix is not None:
            return TokenizedPrompt(vocabulary.infill(request.prompt, request.suffix), {})
        return TokenizedPrompt(vocabulary.tokenize(request.prompt), {})

    def _chat(self, request: Request, messages: tuple[Message, ...]) -> str:
        vocabulary, template = self._vocabulary, request.template or self.template
        escape = vocabulary.escape_special_tokens
        turns, offered = tools.for_template(template, messages, request.tools)
        return render_chat(
            template,
            [Message.model_validate(map_texts(turn.model_dump(), escape)) for turn in turns],
            bos=vocabulary.bos_text,
            eos=vocabulary.eos_text,
            thinking=request.thinking and request.constraint is None and not request.tools,
            tools=[Tool.model_validate(map_texts(tool.model_dump(), escape)) for tool in offered],
        )

    def _with_images(self, text: str, request: Request) -> TokenizedPrompt:
        made = TokenizedPrompt([], {})
        for part in images.parts(text, request.images) if request.images else [text]:
            if isinstance(part, str):
                made.tokens.extend(self._vocabulary.tokenize(part, continues=bool(made.tokens)))
                continue
            assert self._projector is not None
            for one in self._projector.tokenize(part):
                if not isinstance(one, int):
                    made.images[len(made.tokens)] = one
                made.tokens.extend([one] if isinstance(one, int) else one.tokens)
        return made
