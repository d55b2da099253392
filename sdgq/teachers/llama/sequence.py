"""One request inside the engine, from its prompt's tokens to its reply."""

import codecs
from collections.abc import Callable

from sdgq.hashing import block_hashes
from sdgq.records import Usage
from sdgq.teachers.llama.context import Context
from sdgq.teachers.llama.prefixes import BLOCK_TOKENS
from sdgq.teachers.llama.prompts import TokenizedPrompt
from sdgq.teachers.llama.sampler import Sampler
from sdgq.teachers.llama.vocabulary import Vocabulary
from sdgq.teachers.protocol import BadRequest, FinishReason, OnText, Reply, Request
from sdgq.teachers.text import ReplyText


class Sequence:
    def __init__(
        self,
        request: Request,
        prompt: TokenizedPrompt,
        vocabulary: Vocabulary,
        context_size: int,
        on_done: Callable[[Reply | Exception], None],
        on_text: OnText | None = None,
    ) -> None:
        self.priority = request.priority
        self.prompt, self.images = prompt
        self.scores_prompt = request.scores_prompt
        self.hashes = block_hashes(self.prompt, BLOCK_TOKENS)
        self.tokens = list(self.prompt)
        """The prompt, then all that is generated so far."""
        self.reused: int | None = None
        self.passed_over = self.deferred_at = 0
        self.done = False
        """Set from the caller's thread to cancel."""
        self._limit = min(len(self.prompt) + request.sampling.max_tokens, context_size)
        self._vocabulary = vocabulary
        is_own_chat = not (isinstance(request.prompt, str) or request.template)
        self._sampler = Sampler(request, vocabulary, is_own_chat and vocabulary.name(self.prompt[-1]).endswith(":"))
        self._text = ReplyText(request.sampling, on_text)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._on_done = on_done
        self._echoed = self.prompt if request.tokens else []
        self._scored = [self._sampler.score(self.prompt[0], None)] if self.scores_prompt else []
        if not self.scores_prompt:
            self._append_forced()

    def whole_images(self, length: int) -> int:
        """`length`, or less if that falls inside an image."""
        cut = (start for start, chunk in self.images.items() if start < length < start + len(chunk.tokens))
        return next(cut, length)

    def text_end(self, start: int) -> int:
        """Where the next image begins, or else where the tokens end."""
        return min((position for position in self.images if position >= start), default=len(self.tokens))

    def score(self, context: Context, last_row: int, end: int) -> None:
        """`last_row` has the logits of the token before position `end`, and the rows above it those of earlier ones."""
        for position in range(len(self._scored), min(end + 1, len(self.prompt))):
            self._scored.append(self._sampler.score(self.prompt[position], context.logits(last_row + position - end)))

    def advance(self, context: Context, row: int) -> None:
        """Take the next token from the logits in `row`, and any that the constraint then forces."""
        try:
            if len(self.tokens) < self._limit:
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
            piece = self._vocabulary.piece(token)
            if self._sampler.may_add_space and len(self.tokens) == len(self.prompt):
                piece = piece.removeprefix(b" ")
            self.tokens.append(token)
            if reason := self._text.add(self._decoder.decode(piece)):
                self._finish(reason)

    def _finish(self, reason: FinishReason) -> None:
        self.done = True
        generated = len(self.tokens) - len(self.prompt)
        usage = Usage(prompt=len(self.prompt), prompt_reused=self.reused or 0, generated=generated)
        logprobs = tuple(self._sampler.logprobs)
        reply = Reply(text=self._text.finish(), finish_reason=reason, logprobs=logprobs, usage=usage)
        echoed = b"".join(map(self._vocabulary.piece, self._echoed)).decode(errors="replace")
        self._on_done(reply.model_copy(update={"prompt_text": echoed, "prompt_logprobs": tuple(self._scored)}))
