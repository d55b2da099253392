"""The block that turns texts into vectors."""

from collections.abc import Iterable
from typing import Literal

from sdgq.pipeline.blocks.base import Block
from sdgq.pipeline.job import Job, Unanswered
from sdgq.records import Columns
from sdgq.teachers.protocol import Request
from sdgq.teachers.vectors import unpack_vector


class EmbeddingBlock(Block):
    """A text gives a vector, and a list of texts a list of them."""

    ability = "embed"

    input_col: str
    output_col: str
    encoding: Literal["float", "base64"] = "float"
    truncate: bool = False

    @property
    def calls_model(self) -> bool:
        return True

    @property
    def is_random(self) -> bool:
        return False

    def reads(self) -> Iterable[str]:
        return (self.input_col,)

    def writes(self) -> Iterable[str]:
        return (self.output_col,)

    async def run(self, rows: list[Columns], job: Job) -> list[Columns]:
        async def embed(row: Columns) -> list[Columns]:
            given = row[self.input_col]
            texts = given if isinstance(given, list) else [given]
            if not (texts and all(isinstance(text, str) and text for text in texts)):
                raise Unanswered("no text to embed", f"{self.input_col} needs a text, or a list of them")
            reply = await job.ask(Request(prompt="", task="embed", texts=tuple(texts), truncate=self.truncate))
            vectors = [vector if self.encoding == "base64" else unpack_vector(vector) for vector in reply.vectors]
            return [row | {self.output_col: vectors if isinstance(given, list) else vectors[0]}]

        return await job.each(rows, embed)
