"""One request inside the engine, from its prompt's tokens to its reply."""

import codecs
from collections.abc import Callable

from sdgq.hashing import prefix_marks
from sdgq.records import Usage
from sdgq.teachers.llama.context import Context
from sdgq.teachers.llama.prefixes import MARK_TOKENS
from sdgq.teachers.llama.sampler import Sampler
from sdgq.teachers.llama.vocabulary import Vocabulary
from sdgq.teachers.protocol import BadRequest, FinishReason, OnText, Reply, Request
from sdgq.teachers.text import ReplyText


class Sequence:
    def __init__(
        self,
        request: Request,
        prompt: list[int],
        vocabulary: Vocabulary,
        context_size: int,
        on_done: Callable[[Reply | Exception], None],
        on_text: OnText | None = None,
    ) -> None:
        self.priority = request.priority
        self.prompt = prompt
        self.marks = prefix_marks(prompt, MARK_TOKENS)
        self.tokens = list(prompt)
        """The prompt, then all that is generated so far."""
        self.reused: int | None = None
        self.passed_over = 0
        self.done = False
        """Set from the caller's thread to cancel."""
        self._limit = min(len(prompt) + request.sampling.max_tokens, context_size)
        self._vocabulary = vocabulary
        self._sampler = Sampler(request, vocabulary)
        self._text = ReplyText(request.sampling, on_text)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._on_done = on_done
        self._append_forced()

    def advance(self, context: Context, row: int) -> None:
        """Take the next token from the logits in `row`, and any that the constraint then forces."""
        try:
            self._append(self._sampler.sample(context, row))
            self._append_forced()
        except BadRequest as error:
            self.fail(error)

    def fail(self, error: Exception) -> None:
        self.done = True
        self._on_done(error)

    def _append_forced(self) -> None:
        for token in self._sampler.forced():
            if not self.done:
                self._append(token)
        if not self.done and self._sampler.complete:
            self._finish("stop")
        if not self.done and len(self.tokens) >= self._limit:
            self._finish("length")

    def _append(self, token: int) -> None:
        if len(self.tokens) >= self._limit:
            self._finish("length")
        elif token in self._vocabulary.end_tokens:
            self._finish("stop")
        else:
            self.tokens.append(token)
            if reason := self._text.add(self._decoder.decode(self._vocabulary.piece(token))):
                self._finish(reason)

    def _finish(self, reason: FinishReason) -> None:
        self.done = True
        generated = len(self.tokens) - len(self.prompt)
        usage = Usage(prompt=len(self.prompt), prompt_reused=self.reused or 0, generated=generated)
        logprobs = tuple(self._sampler.logprobs)
        self._on_done(Reply(text=self._text.finish(), finish_reason=reason, logprobs=logprobs, usage=usage))
