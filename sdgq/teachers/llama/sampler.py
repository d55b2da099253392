"""Choosing one request's next token: its own seed, settings and constraint."""

import ctypes
from typing import TYPE_CHECKING

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from sdgq.teachers.llama.context import Context
from sdgq.teachers.llama.grammar import compile_grammar
from sdgq.teachers.llama.vocabulary import Vocabulary
from sdgq.teachers.protocol import BadRequest, Request, Sampling, TokenLogprob

if TYPE_CHECKING:
    from llama_cpp.llama_cpp import llama_sampler_p as Chain

_CANDIDATE = np.dtype(llama_cpp.llama_token_data)
_COLUMNS = 1024
_NO_PENALTIES = (1.0, 0.0, 0.0)
_MASKS = np.where(np.arange(256)[:, None] >> np.arange(8) & 1, 0, -np.inf).astype(np.float32)
"""What each byte of a constraint's bitmask adds to its eight logits. A sum has no branch to mispredict."""


class Sampler:
    def __init__(self, request: Request, vocabulary: Vocabulary, after_label: bool = False) -> None:
        """`after_label` is for a prompt that ends as "Assistant:" does, where a space comes next."""
        self.logprobs: list[TokenLogprob] = []
        self._chain: Chain | None = None
        self._request = request
        self._vocabulary = vocabulary
        leads_with_space = after_label or vocabulary.marks_first_word
        grammar = compile_grammar(request.constraint, vocabulary, leads_with_space) if request.constraint else None
        self._matcher = grammar.start.deep_copy() if grammar else None
        self.may_add_space = bool(grammar and grammar.adds_space)
        self._chain = _chain(request.sampling, vocabulary.size)

    @property
    def complete(self) -> bool:
        """The constraint allows nothing more, so there is no need to wait for an end token."""
        return self._matcher is not None and self._matcher.is_stopped()

    def sample(self, context: Context, row: int) -> int:
        logits = context.logits(row)
        log_total = _log_sum_exp(logits) if self._request.logprobs is not None else 0.0
        if self._request.sampling.ignore_eos:
            logits[list(self._vocabulary.end_tokens)] = -np.inf
        if (token := self._take_likeliest(logits)) is not None:
            return token
        self._forbid(logits)
        token = int(logits.argmax()) if self._chain is None else self._draw(self._chain, logits)
        is_end = token in self._vocabulary.end_tokens
        # Those who score a prompt count back from the list's end, so there an end token is listed too.
        if self._request.logprobs is not None and (self._request.scores_prompt or not is_end):
            self.logprobs.append(self._describe(token, logits - log_total, self._request.logprobs))
        self._consume([] if is_end else [token])
        return token

    def score(self, token: int, logits: NDArray[np.float32] | None) -> TokenLogprob:
        """Of a token that was given. The first has no logits."""
        if logits is None:
            return TokenLogprob(token=self._vocabulary.piece(token).decode(errors="replace"), logprob=np.nan)
        return self._describe(token, logits - _log_sum_exp(logits), self._request.logprobs or 0)

    def forced(self) -> list[int]:
        """The tokens that the constraint leaves no choice about. They need no logits."""
        if self._matcher is None or self._request.without_confidence().logprobs is not None or self.complete:
            return []
        tokens = self._matcher.compute_ff_tokens()
        self._consume(tokens)
        if self._request.for_confidence:
            texts = (self._vocabulary.piece(token).decode(errors="replace") for token in tokens)
            self.logprobs += [TokenLogprob(token=text, logprob=0.0) for text in texts]
        return tokens

    def _take_likeliest(self, logits: NDArray[np.float32]) -> int | None:
        """It is nearly always allowed. To work out all that are takes longer than a GPU needs for the token."""
        if self._matcher is None or self._chain is not None or self._request.logprobs is not None:
            return None
        token = int(logits.argmax())
        return token if token not in self._vocabulary.end_tokens and self._matcher.try_consume_tokens([token]) else None

    def _draw(self, chain: "Chain", logits: NDArray[np.float32]) -> int:
        sampling = self._request.sampling
        tokens = shortlist(logits, sampling.top_k if _penalties(sampling) == _NO_PENALTIES else 0)
        candidates = np.zeros(len(tokens), _CANDIDATE)
        candidates["id"], candidates["logit"] = tokens, logits[tokens]
        array = llama_cpp.llama_token_data_array(
            candidates.ctypes.data_as(llama_cpp.llama_token_data_p), len(tokens), -1
        )
        llama_cpp.llama_sampler_apply(chain, ctypes.byref(array))
        token = int(candidates["id"][array.selected])
        llama_cpp.llama_sampler_accept(chain, token)
        return token

    def _consume(self, tokens: list[int]) -> None:
        if self._matcher and tokens and not self._matcher.consume_tokens(tokens):
            raise BadRequest(f"The constraint cannot be met: {self._matcher.get_error().splitlines()[0]}")

    def _forbid(self, logits: NDArray[np.float32]) -> None:
        if self._matcher:
            bits = np.frombuffer(self._matcher.compute_bitmask(), dtype=np.uint8)
            logits += _MASKS.take(bits, axis=0).ravel()[: len(logits)]

    def _describe(self, token: int, logprobs: NDArray[np.float32], count: int) -> TokenLogprob:
        def text(token: int) -> str:
            return self._vocabulary.piece(token).decode(errors="replace")

        allowed = np.flatnonzero(logprobs > -np.inf)
        if len(allowed) > count:
            allowed = allowed[np.argpartition(-logprobs[allowed], count)[:count]]
        best = sorted(allowed.tolist(), key=lambda t: (-logprobs[t], t))
        top = tuple((text(t), float(logprobs[t])) for t in best)
        return TokenLogprob(token=text(token), logprob=float(logprobs[token]), top=top)

    def __del__(self) -> None:
        if self._chain is not None:
            llama_cpp.llama_sampler_free(self._chain)


def shortlist(logits: NDArray[np.float32], top_k: int) -> NDArray[np.intp]:
    """A few tokens that include the `top_k` likeliest. To sort a whole vocabulary takes longer than a GPU's step."""
    if not 0 < top_k <= _COLUMNS <= len(logits):
        return np.arange(len(logits))
    # The peaks of k columns are k logits, so the least of them is no greater than the k-th largest of all.
    peaks = logits[: len(logits) // _COLUMNS * _COLUMNS].reshape(-1, _COLUMNS).max(axis=0)
    least = max(np.partition(peaks, -top_k)[-top_k], np.finfo(np.float32).min)
    tokens = np.flatnonzero(logits >= least)
    return tokens if len(tokens) else np.arange(len(logits))


def _penalties(sampling: Sampling) -> tuple[float, float, float]:
    return sampling.repeat_penalty, sampling.frequency_penalty, sampling.presence_penalty


def _log_sum_exp(logits: NDArray[np.float32]) -> float:
    peak = logits.max()
    return float(peak + np.log(np.exp(logits - peak).sum()))


def _chain(sampling: Sampling, vocabulary_size: int) -> "Chain | None":
    """llama.cpp's samplers for these settings, or None where the largest logit is all that is asked."""
    steps = []
    if (penalties := _penalties(sampling)) != _NO_PENALTIES:
        steps.append(llama_cpp.llama_sampler_init_penalties(vocabulary_size, sampling.max_tokens, *penalties))
    if sampling.temperature > 0:
        steps += [
            llama_cpp.llama_sampler_init_top_k(sampling.top_k),
            llama_cpp.llama_sampler_init_top_p(sampling.top_p, 1),
            llama_cpp.llama_sampler_init_min_p(sampling.min_p, 1),
            llama_cpp.llama_sampler_init_temp(sampling.temperature),
            # The largest 32-bit value would ask for a random seed.
            llama_cpp.llama_sampler_init_dist(sampling.seed % 0xFFFFFFFF),
        ]
    elif steps:
        steps.append(llama_cpp.llama_sampler_init_greedy())
    else:
        return None
    params = llama_cpp.llama_sampler_chain_default_params()
    params.no_perf = True
    chain: Chain = llama_cpp.llama_sampler_chain_init(params)
    for step in steps:
        llama_cpp.llama_sampler_chain_add(chain, step)
    return chain
