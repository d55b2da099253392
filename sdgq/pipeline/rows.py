"""The columns that a pipeline starts from, and the rows that its last columns stand for."""

import re
from collections.abc import Iterable, Iterator

from sdgq.hashing import digest
from sdgq.pipeline.job import INPUT_ROW, RANK, RESERVED, ROUND, SCORES, VARIANT, Job
from sdgq.pipeline.model import Pipeline
from sdgq.pipeline.parsing import pair_of
from sdgq.records import Columns, Leaf, Row, Seed, Unit

_ICL_PAIRS = 3
_NOT_KEPT = {"question", "response", "output", "context", "document", "distractors"}
_KNOWLEDGE_SEED = re.compile(r"icl_(document|(query|response)_\d+)")


def starting_rows(pipeline: Pipeline, leaf: Leaf, job: Job) -> list[Columns]:
    unit = job.unit
    if leaf.kind == "dataset":
        aliases = column_aliases(pipeline.reads(), unit.rows[0])
        return [
            row | {alias: row[column] for alias, column in aliases.items()} | {INPUT_ROW: number}
            for number, row in enumerate(unit.rows, unit.first_row)
        ]
    rows = leaf_rows(pipeline, leaf, unit)
    if pipeline.takes_draws:
        return rows
    return [row | {RANK: attempt.rank, ROUND: attempt.round} for attempt in job.attempts for row in rows]


def column_aliases(wanted: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """The column that each name means, where it differs only in case and spaces: `ticket_text` for `Ticket Text`."""

    def plain(name: str) -> str:
        return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")

    columns = list(columns)
    matches = {name: [column for column in columns if plain(column) == plain(name)] for name in wanted}
    return {name: found[0] for name, found in matches.items() if len(found) == 1 and name not in columns}


def leaf_rows(pipeline: Pipeline, leaf: Leaf, unit: Unit) -> list[Columns]:
    """InstructLab's input columns, and sdgq's own beside them."""
    row: Columns = {"leaf_node_type": leaf.kind, "leaf_node_path": leaf.name.replace("/", "_")}
    row["seeds"] = [{"context": seed.context or "", **pair.model_dump()} for seed in leaf.seeds for pair in seed.pairs]
    if leaf.kind != "knowledge":
        seed = leaf.seeds[unit.seed or 0]
        row |= {"task_description": leaf.description, "seed_question": seed.pairs[0].question}
        return [
            row | {"seed_response": seed.pairs[0].answer} | ({"seed_context": seed.context} if seed.context else {})
        ]
    row |= {"document": unit.text, "document_outline": leaf.description, "domain": leaf.domain}
    row |= {"title": " > ".join(unit.headings)}
    if not any(map(_KNOWLEDGE_SEED.fullmatch, pipeline.reads())):
        return [row]
    return [row | _icl_columns(seed) for seed in leaf.seeds or (Seed(pairs=()),)]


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


class RowMaker:
    def __init__(self, pipeline: Pipeline, leaf: Leaf, unit: Unit) -> None:
        self._leaf = leaf
        self._unit = unit
        # What sdgq's own blocks pass between them is of no use afterwards.
        self._made = set() if pipeline.takes_draws and leaf.kind != "dataset" else pipeline.writes()

    def accepted(self, rows: list[Columns], job: Job) -> Iterator[Row]:
        job.stage = "output"
        for columns in rows:
            row = self.row(columns)
            if self._leaf.kind == "dataset" or (row.question and row.answer):
                yield row
            else:
                job.reject(columns, "no question with its answer", str(columns.get("output", "")))

    def row(self, columns: Columns) -> Row:
        made = {name: value for name, value in columns.items() if name in self._made and not name.startswith(RESERVED)}
        if self._leaf.kind == "dataset":
            return Row(input_row=columns.get(INPUT_ROW), columns=self._beside_the_users(made))
        question, answer = pair_of(columns)
        context = columns.get("document" if self._leaf.kind == "knowledge" else "context")
        if self._leaf.kind == "grounded_skill":
            context = context or columns.get("seed_context")
            question = question.removeprefix(context or "").strip()
        return Row(
            question=question,
            answer=answer,
            context=None if context is None or context == self._unit.text else str(context),
            span_id=digest(columns.get("evidence") or self._unit.text or self._seed_text()),
            evidence=(columns["evidence_start"], columns["evidence_end"]) if "evidence_start" in columns else None,
            variant=columns.get(VARIANT, 0),
            rank=columns.get(RANK, 0),
            scores=columns.get(SCORES, {}),
            distractors=columns.get("distractors", ()),
            columns={name: value for name, value in made.items() if name not in _NOT_KEPT},
        )

    def _seed_text(self) -> str:
        return self._leaf.seeds[self._unit.seed or 0].model_dump_json()

    def _beside_the_users(self, made: Columns) -> Columns:
        renamed = {}
        for name, value in made.items():
            while name in self._unit.rows[0] or name in renamed:
                name += "_generated"
            renamed[name] = value
        return renamed
