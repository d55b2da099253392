"""From a pipeline's last columns to the row that is stored."""

from sdgq.hashing import digest
from sdgq.pipeline.job import ALSO_FACTS, FACT, INPUT_ROW, RANK, RESERVED, SCORES, VARIANT
from sdgq.pipeline.model import Pipeline
from sdgq.records import (
    Columns,
    JobInput,
    Leaf,
    Row,
    SeedInput,
    as_chunk,
    input_rows,
)
from sdgq.row_types import row_type
from sdgq.row_types.base import beside


class RowMaker:
    def __init__(self, pipeline: Pipeline, leaf: Leaf, unit: JobInput) -> None:
        self.type = row_type(pipeline.output.type)
        self._output, self._leaf, self._text = pipeline.output, leaf, as_chunk(unit).text
        self._seed = unit.seed if isinstance(unit, SeedInput) else 0
        self._own_columns = next(iter(input_rows(unit).values()), {})
        self._context_column = "document" if self._text else "" if input_rows(unit) else "context"
        elsewhere = {self._context_column, *self._output.columns.values(), *self.type.required}
        self._kept = {name for name in pipeline.keeps() - elsewhere if not name.startswith(RESERVED)}

    def row(self, columns: Columns) -> Row:
        kept = {name: value for name, value in columns.items() if name in self._kept}
        row = Row(
            type=self._output.type,
            fact=columns.get(FACT, 0),
            also_facts=columns.get(ALSO_FACTS, ()),
            variant=columns.get(VARIANT, 0),
            rank=columns.get(RANK, 0),
            scores=columns.get(SCORES, {}),
            input_row=columns.get(INPUT_ROW),
            columns=beside(self._own_columns, kept) if self.type.keeps_input else kept,
            **self._origin(columns) if self._context_column else {},
        )
        named = {name: columns.get(column) for name, column in self._output.columns.items()}
        return self.type.fill(row, columns | named, self._leaf)

    def _origin(self, columns: Columns) -> Columns:
        context, text = columns.get(self._context_column) or columns.get("seed_context"), self._text
        return {
            "context": None if context is None or context == text else str(context),
            "span_id": digest(columns.get("evidence") or text or self._leaf.seeds[self._seed].model_dump_json()),
            "evidence": (columns["evidence_start"], columns["evidence_end"]) if "evidence_start" in columns else None,
        }
