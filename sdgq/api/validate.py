"""Checking inputs, and estimating the work, with no model and no Redis."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from sdgq.api.checks import checked
from sdgq.api.plan import make_plan, read, taxonomy_plan
from sdgq.api.specs import Plan
from sdgq.config.options import InputOptions, PlanOptions
from sdgq.errors import InputError
from sdgq.records import (
    JobInput,
    Leaf,
    as_chunk,
    estimate_tokens,
    input_rows,
)


def validate(given: InputOptions, with_documents: bool) -> dict[str, list[dict[str, Any]]]:
    """The report that `--json` prints."""
    options = PlanOptions(**vars(given))
    with suppress(InputError):  # It is reported below, or as the inputs are read.
        options = checked(options)
    inputs = read(options, with_documents) if options.inputs and not options.dataset else None
    try:
        plan, errors = taxonomy_plan(options, inputs) if inputs else make_plan(options), []
    except InputError as error:
        plan, errors = None, error.problems
    units: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for unit in plan.units() if plan else inputs.units if inputs else ():
        units[unit.leaf].append((unit.parts, _tokens(unit)))
    leaves = plan.spec.leaves if plan else inputs.leaves if inputs else ()
    return {
        "leaves": [
            {"path": inputs.files[leaf.name] if inputs else options.dataset or options.prompt}
            | _facts(leaf, units[leaf.name], plan)
            for leaf in leaves
        ],
        "errors": [asdict(problem) for problem in errors],
        "warnings": [asdict(problem) for problem in (inputs.warnings if inputs else ())],
    }


def _tokens(unit: JobInput) -> int:
    cells = (str(value) for row in input_rows(unit).values() for value in row.values())
    return estimate_tokens(as_chunk(unit).text) + sum(map(estimate_tokens, cells))


def _facts(leaf: Leaf, units: list[tuple[int, int]], plan: Plan | None) -> dict[str, Any]:
    sources = [source for source in (plan.spec.sources if plan else ()) if source.leaf == leaf.name]
    seed_tokens = sum(
        estimate_tokens(f"{seed.context or ''}{p.question}{p.answer}") for seed in leaf.seeds for p in seed.pairs
    )
    return {
        "kind": leaf.kind,
        "seeds": len(leaf.seeds),
        "chunks": len(units) if leaf.kind == "knowledge" else 0,
        "documents": len(sources),
        "spans": sum(source.spans for source in sources),
        "jobs": sum(parts > 0 for parts, _ in units),
        "tokens": sum(tokens for _, tokens in units) or seed_tokens,
        "skipped": {source.path: source.skipped for source in sources if source.skipped},
    }
