"""Embeddings and reranking. A long list is sent in parts, so that several workers can share it."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from sdgq.gateway.bodies import AHEAD_OF_JOBS, Body, Strict
from sdgq.gateway.errors import ApiError
from sdgq.gateway.shapes import Json
from sdgq.teachers.protocol import Reply, Request
from sdgq.teachers.vectors import unpack_vector

MOST_TEXTS = 2048
_TEXTS_A_PART = 64

NonEmptyText = Annotated[str, Field(min_length=1)]


class TextsBody(Body):
    def response(self, model: str, replies: list[Reply]) -> Json:
        tokens = sum(reply.usage.prompt for reply in replies)
        return {"object": "list", "model": model, "usage": {"prompt_tokens": tokens, "total_tokens": tokens}}


class EmbeddingBody(TextsBody):
    input: (
        NonEmptyText
        | Annotated[list[NonEmptyText] | list[int] | list[list[int]], Field(min_length=1, max_length=MOST_TEXTS)]
    )
    encoding_format: Literal["float", "base64"] = "float"

    def requests(self) -> list[Request]:
        texts: list[Any] = [self.input] if isinstance(self.input, str) else self.input
        if not isinstance(texts[0], str):
            remedy = "Send text; in LangChain, set check_embedding_ctx_length=False."
            raise ApiError(
                400, f"Clients' token ids are those of OpenAI's models, not of this one. {remedy}", param="input"
            )
        return list(_in_parts(Request(prompt="", task="embed"), texts))

    def response(self, model: str, replies: list[Reply]) -> Json:
        vectors = (vector for reply in replies for vector in reply.vectors)
        shown = vectors if self.encoding_format == "base64" else map(unpack_vector, vectors)
        data = [{"object": "embedding", "index": index, "embedding": one} for index, one in enumerate(shown)]
        return super().response(model, replies) | {"data": data}


class RerankDocument(Strict):
    text: str


class RerankBody(TextsBody):
    query: NonEmptyText
    documents: list[str | RerankDocument] = Field(min_length=1, max_length=MOST_TEXTS)
    top_n: int = Field(MOST_TEXTS, ge=1)
    return_documents: bool = False

    @property
    def texts(self) -> list[str]:
        return [document if isinstance(document, str) else document.text for document in self.documents]

    def requests(self) -> list[Request]:
        return list(_in_parts(Request(prompt=self.query, task="rank"), self.texts))

    def response(self, model: str, replies: list[Reply]) -> Json:
        scores, texts = [score for reply in replies for score in reply.scores], self.texts
        results = [
            {"index": index, "relevance_score": scores[index]}
            | ({"document": {"text": texts[index]}} if self.return_documents else {})
            for index in sorted(range(len(scores)), key=lambda index: -scores[index])[: self.top_n]
        ]
        return super().response(model, replies) | {"results": results}


def _in_parts(request: Request, texts: list[str]) -> Iterator[Request]:
    for at in range(0, len(texts), _TEXTS_A_PART):
        yield request.model_copy(update={"texts": tuple(texts[at : at + _TEXTS_A_PART]), "priority": AHEAD_OF_JOBS})
