"""The types of input that a pipeline can read. Planning knows a unit only through its type."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from sdgq.pipeline.job import ASKED, INPUT_ROW, PASS, RANK, REPEAT, ROUND
from sdgq.pipeline.model import Pipeline
from sdgq.records import (
    Attempt,
    ChunkInput,
    Columns,
    JobInput,
    Leaf,
    Seed,
    SeedInput,
    TableInput,
    VariationInput,
)
from sdgq.text.spans import SPAN_COLUMNS, span_columns

_ICL_PAIRS = 3
_ICL_COLUMN = re.compile(r"icl_(document|(query|response)_\d+)")
_ROWS_PER_WHOLE_PASS = 8


U = TypeVar("U", bound=JobInput)


class InputType(Generic[U]):
    kinds: tuple[str, ...]
    """The kinds of leaf that have such input."""
    given_as: str
    adds: tuple[str, ...] = ()
    """The columns that an attempt adds to the unit's."""
    harmless: tuple[str, ...] = ("repeat",)
    """The codes of the rejections that are no sign of a hopeless run."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    def unit_rows(self, leaf: Leaf, unit: U) -> list[Columns]:
        """InstructLab's input columns, and sdgq's own beside them."""
        seeds = [{"context": seed.context or "", **pair.model_dump()} for seed in leaf.seeds for pair in seed.pairs]
        row = {"leaf_node_type": leaf.kind, "leaf_node_path": leaf.name.replace("/", "_"), "seeds": seeds}
        return [row | ({"case": unit.case} if self.pipeline.input.mix else {})]

    def with_parts(self, leaf: Leaf, unit: U) -> JobInput:
        """The unit as it is stored."""
        return unit.model_copy(update={"parts": -(-(self.pipeline.input.rows or 1) // max(1, len(leaf.seeds)))})

    def first_rows(self, leaf: Leaf, unit: U, attempts: Sequence[Attempt]) -> list[Columns]:
        rows, made = self.unit_rows(leaf, unit), []
        for part, round, rank, _ in attempts:
            marks = {RANK: rank, ROUND: round} | ({PASS: f"{part}.{round}"} if self.pipeline.input.rows else {})
            made += [row | marks for row in rows]
        return made

    def rows_per_attempt(self, questions_per_span: int) -> int:
        """A hopeful guess, for a quota's first round."""
        return 1 if self.pipeline.input.rows else _ROWS_PER_WHOLE_PASS

    def single_parts(self, unit: U) -> list[tuple[JobInput, tuple[Attempt, ...]]]:
        """The smallest jobs that the unit can be cut into."""
        return [(unit, (Attempt(part, 0, part),)) for part in range(unit.parts)]

    def size(self, unit: U, attempts: Sequence[Attempt]) -> int:
        """Of a single part, in any unit that its work and its rows grow with."""
        return 1


class FromSeeds(InputType[SeedInput]):
    kinds, given_as = ("freeform_skill", "grounded_skill"), "a skill's taxonomy file as INPUT"

    def unit_rows(self, leaf: Leaf, unit: SeedInput) -> list[Columns]:
        seed, [row] = leaf.seeds[unit.seed], super().unit_rows(leaf, unit)
        row |= {"task_description": leaf.description, "seed_question": seed.pairs[0].question}
        return [
            row | {"seed_response": seed.pairs[0].answer} | ({"seed_context": seed.context} if seed.context else {})
        ]


class FromChunks(InputType[ChunkInput]):
    kinds, given_as = ("knowledge",), "documents as INPUT"
    adds: tuple[str, ...] = ("brief",)

    def unit_rows(self, leaf: Leaf, unit: ChunkInput) -> list[Columns]:
        [row] = super().unit_rows(leaf, unit)
        row |= {"document": unit.text, "document_outline": leaf.description, "domain": leaf.domain}
        row |= {"title": " > ".join(unit.headings), "about": leaf.about or unit.subject or "".join(unit.headings[:1])}
        if not any(map(_ICL_COLUMN.fullmatch, self.pipeline.reads)):
            return [row]
        return [row | _icl_columns(seed) for seed in leaf.seeds or (Seed(pairs=()),)]

    def with_parts(self, leaf: Leaf, unit: ChunkInput) -> JobInput:
        needs_spans = any(stage.block.needs_spans for stage in self.pipeline.stages)
        unused = {} if needs_spans else {"spans": (), "cautions": (), "language": ""}
        return super().with_parts(leaf, unit).model_copy(update={"must_name": (), **unused})


class FromSpans(FromChunks):
    adds = ("brief", *SPAN_COLUMNS)

    def with_parts(self, leaf: Leaf, unit: ChunkInput) -> JobInput:
        return unit

    def first_rows(self, leaf: Leaf, unit: ChunkInput, attempts: Sequence[Attempt]) -> list[Columns]:
        row = self.unit_rows(leaf, unit)[0]
        return [
            row | span_columns(unit, unit.spans[part]) | {RANK: rank, ROUND: round, ASKED: asked}
            for part, round, rank, asked in attempts
        ]

    def rows_per_attempt(self, questions_per_span: int) -> int:
        return questions_per_span * math.prod(stage.block.rows_from_each for stage in self.pipeline.stages)

    def size(self, unit: ChunkInput, attempts: Sequence[Attempt]) -> int:
        return sum(len(unit.spans[attempt.part].statement) for attempt in attempts)


class FromRows(InputType[TableInput]):
    kinds, given_as = ("dataset",), "a table as --dataset"
    harmless = ("repeat", "filtered")  # A filter may be meant to keep one row in a thousand.

    def unit_rows(self, leaf: Leaf, unit: TableInput) -> list[Columns]:
        aliases = self.aliases(unit.rows[0])
        return [row | {alias: row[column] for alias, column in aliases.items()} for row in unit.rows]

    def aliases(self, columns: Collection[str]) -> dict[str, str]:
        """For each name that the blocks use and the table lacks, the column that is meant."""
        found = column_aliases(self.pipeline.reads, columns)
        for name, others in self.pipeline.input.columns.items():
            known = {column: column for column in columns} | column_aliases([name, *others], columns)
            if first := next((known[other] for other in (name, *others) if other in known), None):
                found[name] = first
        return found

    def first_rows(self, leaf: Leaf, unit: TableInput, attempts: Sequence[Attempt]) -> list[Columns]:
        numbered = enumerate(self.unit_rows(leaf, unit), unit.first_row)
        return [row | {INPUT_ROW: number, REPEAT: unit.repeats.get(number, "")} for number, row in numbered]

    def rows_per_attempt(self, questions_per_span: int) -> int:
        return 1

    def single_parts(self, unit: TableInput) -> list[tuple[JobInput, tuple[Attempt, ...]]]:
        numbered = enumerate(unit.rows, unit.first_row)
        return [(unit.model_copy(update={"rows": (row,), "first_row": number}), ()) for number, row in numbered]

    def with_repeats(self, leaf: Leaf, units: Iterable[TableInput]) -> Iterator[TableInput]:
        """Equal rows may be in different jobs, so only the submit can tell that each is owed its own sample."""
        seen = [(names, Counter[int]()) for names in self.pipeline.sampled_on()]
        for unit in units:
            repeats: dict[int, str] = {}
            for number, row in enumerate(self.unit_rows(leaf, unit) if seen else (), unit.first_row):
                counts = []
                for names, counter in seen:
                    counter[key := hash(repr([row.get(name) for name in names]))] += 1
                    counts.append(counter[key])
                repeats |= {number: str(counts)} if max(counts) > 1 else {}
            yield unit.model_copy(update={"repeats": repeats})


class FromVariations(InputType[VariationInput]):
    """A unit is one combination of `--vary`, and each attempt asks for one more row of it."""

    kinds, given_as = ("dataset",), "--vary and --rows"

    def unit_rows(self, leaf: Leaf, unit: VariationInput) -> list[Columns]:
        [values] = unit.rows
        return [values | {alias: values[name] for alias, name in column_aliases(self.pipeline.reads, values).items()}]

    def first_rows(self, leaf: Leaf, unit: VariationInput, attempts: Sequence[Attempt]) -> list[Columns]:
        [row] = self.unit_rows(leaf, unit)
        marks = ({RANK: one.rank, ROUND: one.round, PASS: f"{unit.case}.{one.part}.{one.round}"} for one in attempts)
        return [row | {INPUT_ROW: unit.first_row} | mark for mark in marks]

    def rows_per_attempt(self, questions_per_span: int) -> int:
        return 1


class FromTools(FromVariations):
    """A unit is one tool, with the others that are offered beside it."""

    given_as = "a file of tool schemas as INPUT"

    def unit_rows(self, leaf: Leaf, unit: VariationInput) -> list[Columns]:
        return [unit.rows[0] | {"case": unit.case}]


_TYPES: dict[str, type[InputType[Any]]] = {
    "spans": FromSpans,
    "chunks": FromChunks,
    "seeds": FromSeeds,
    "rows": FromRows,
    "variations": FromVariations,
    "tools": FromTools,
}


def input_of(pipeline: Pipeline) -> InputType[Any]:
    return _TYPES[pipeline.input.type](pipeline)


def column_aliases(wanted: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """The column that each name means, where it differs only in case and spaces: `ticket_text` for `Ticket Text`."""

    def plain(name: str) -> str:
        return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")

    columns = list(columns)
    matches = {name: [column for column in columns if plain(column) == plain(name)] for name in wanted}
    return {name: found[0] for name, found in matches.items() if len(found) == 1 and name not in columns}


def _icl_columns(seed: Seed) -> Columns:
    """Prompts count on three pairs. A seed with fewer repeats them, and with none leaves them blank."""
    columns = {"icl_document": seed.context or ""}
    for n in range(max(_ICL_PAIRS, len(seed.pairs))):
        pair = seed.pairs[n % len(seed.pairs)] if seed.pairs else None
        columns |= {
            f"icl_query_{n + 1}": pair.question if pair else "",
            f"icl_response_{n + 1}": pair.answer if pair else "",
        }
    return columns
