"""The llama.cpp teacher for embedding and ranking models. The texts of all requests are batched together."""

import asyncio
import heapq
import itertools
import re
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sdgq.records import Identity, Usage
from sdgq.teachers.llama.pooling import PoolingContext, TokenizedText, Vector
from sdgq.teachers.protocol import BadRequest, Meter, OnText, PromptTooLong, Reply, Request, refuse_unable
from sdgq.teachers.vectors import pack_vector

_CPU_BATCH_TOKENS = 192
"""Attention is worked out between all the tokens of a batch, and then masked. On a CPU that soon outweighs the gain."""


class LlamaEncoder:
    """Owns `context` and its model from here on; `close` frees both."""

    def __init__(self, context: PoolingContext, identity: Identity) -> None:
        self.identity, self.context = identity, context
        self.concurrency = context.layout.concurrency
        self.meter = Meter(free_room=context.layout.cells)
        self._vocabulary = context.model.vocabulary
        self._pair_template = context.model.template("rerank")
        self._waiting: list[tuple[int, int, TokenizedText, asyncio.Future[Vector]]] = []
        self._arrivals = itertools.count()
        self._thread = ThreadPoolExecutor(1, "engine")
        self._working: asyncio.Task[None] | None = None

    async def complete(self, request: Request, on_text: OnText | None = None) -> Reply:
        refuse_unable(self.identity, request)
        texts = await asyncio.to_thread(lambda: [self._fitted(request, text) for text in request.texts])
        results = [asyncio.get_running_loop().create_future() for _ in texts]
        for text, result in zip(texts, results, strict=True):
            heapq.heappush(self._waiting, (-request.priority, next(self._arrivals), text, result))
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        self.meter.in_flight += 1
        try:
            vectors: list[Vector] = await asyncio.gather(*results)
        finally:
            self.meter.in_flight -= 1
        usage = Usage(prompt=sum(len(text.tokens) for text in texts))
        if self.context.ranks:
            return Reply(text="", scores=tuple(float(vector[0]) for vector in vectors), usage=usage)
        units = (vector / (np.linalg.norm(vector) or 1) for vector in vectors)
        return Reply(text="", vectors=tuple(pack_vector(one.tolist()) for one in units), usage=usage)

    async def close(self) -> None:
        if self._working:
            self._working.cancel()
        await asyncio.to_thread(self._thread.shutdown)
        self.context.close()
        self.context.model.close()

    def _fitted(self, request: Request, text: str) -> TokenizedText:
        made = (
            self._pair(str(request.prompt), text)
            if self.context.ranks
            else TokenizedText(self._vocabulary.wrapped(text))
        )
        size = self.context.layout.context
        if not made.tokens:
            raise BadRequest("A text is empty.")
        if len(made.tokens) > size and not request.truncate:
            raise PromptTooLong(len(made.tokens), size)
        return made._replace(tokens=made.tokens[:-1][: size - 1] + made.tokens[-1:])

    def _pair(self, query: str, passage: str) -> TokenizedText:
        vocabulary = self._vocabulary
        if self._pair_template:
            values = {
                "{query}": vocabulary.escape_special_tokens(query),
                "{document}": vocabulary.escape_special_tokens(passage),
            }
            return TokenizedText(
                vocabulary.tokenize(re.sub("{query}|{document}", lambda m: values[m[0]], self._pair_template))
            )
        first = vocabulary.wrapped(query) + vocabulary.between_texts
        return TokenizedText(first + vocabulary.wrapped(passage)[1:], len(first))

    async def _work(self) -> None:
        while batch := self._next_batch():
            started, texts = time.perf_counter(), list(batch.values())
            evaluation = asyncio.get_running_loop().run_in_executor(self._thread, self.context.evaluate, texts)
            await asyncio.wait([evaluation])
            self.meter.prompt_tokens += sum(len(text.tokens) for text in texts)
            self.meter.prompt_seconds += time.perf_counter() - started
            for number, result in enumerate(batch):
                if result.done():
                    continue
                if error := evaluation.exception():
                    result.set_exception(error)
                else:
                    result.set_result(evaluation.result()[number])

    def _next_batch(self) -> dict[asyncio.Future[Vector], TokenizedText]:
        layout, batch = self.context.layout, dict[asyncio.Future[Vector], TokenizedText]()
        room = layout.context if layout.gpu_layers else min(layout.context, _CPU_BATCH_TOKENS)
        while self._waiting and len(batch) < layout.slots and (not batch or len(self._waiting[0][2].tokens) <= room):
            *_, text, result = heapq.heappop(self._waiting)
            if not result.cancelled():
                batch[result], room = text, room - len(text.tokens)
        return batch
