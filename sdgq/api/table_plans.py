"""Plans that read no documents: those for a table, for a file of tools, and for rows from no source."""

import json
import math
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from sdgq.api.specs import Plan, if_it_fits, masked_file, masking_of, prompt_of, spec_of
from sdgq.config.options import PlanOptions
from sdgq.errors import InputError, Problem
from sdgq.files.image_cells import image_columns
from sdgq.files.tables import InputTable, open_table
from sdgq.files.text import printable
from sdgq.pipeline import load
from sdgq.planning import shares
from sdgq.planning.combinations import combinations
from sdgq.planning.inputs import FromRows, column_aliases
from sdgq.producer.datasets import MaskedUnits, slice_table, slice_with_images
from sdgq.producer.tools import read_tools, tool_units
from sdgq.producer.variations import in_values, read_variables
from sdgq.records import (
    JobInput,
    Leaf,
    Quota,
    Sensitive,
    VariationInput,
)
from sdgq.row_types import row_type

MOST_ROWS = 1_000_000
_ROWS_A_TOOL = 20
_FEWEST_PARTS = 8
"""A part is given up after three tries without a row, so this many are 24 tries."""
_IMAGE_COLUMN = re.compile(r"image|img|photo|picture|scan", re.IGNORECASE)
"""Another column of paths is taken for text, unless the user shows that images are meant."""


def dataset_plan(options: PlanOptions) -> Plan:
    file = _pipeline(options)
    if file.pipeline.input.type == "tools":
        return _tools_plan(options, file)
    if file.pipeline.input.type == "variations":
        raise InputError.at(file.path, "reads no dataset. Give it --vary and --rows.")
    if options.rows:
        raise InputError("--rows applies to documents, skills, tools and --vary. For a dataset, use --limit.")

    def lacks(columns: Sequence[str]) -> list[Problem]:
        return file.lacks([*columns, *FromRows(file.pipeline).aliases(columns)])

    table = open_table(str(options.dataset), lambda columns: not lacks(columns))
    if problems := lacks(table.columns):
        raise InputError(*problems)
    given = Path(str(options.dataset))
    folder = given if given.is_dir() else given.parent if given.exists() else None
    if options.prompt and not file.pipeline.reads:
        return table_plan(options, load.about_images(file, list(image_columns(table, folder))), table, folder, True)
    return table_plan(options, file, table, folder, paths_are_images=bool(options.vision_model))


def table_plan(
    options: PlanOptions,
    file: load.PipelineFile,
    table: InputTable,
    folder: Path | None,
    paths_are_images: bool = False,
) -> Plan:
    """`folder` is where the paths in its cells start."""
    read = {*file.pipeline.reads, *column_aliases(file.pipeline.reads, table.columns).values()}
    images = [
        name
        for name, has_paths in image_columns(table, folder).items()
        if name in read and (paths_are_images or not has_paths or _IMAGE_COLUMN.search(name))
    ]
    blocks = (stage.block for stage in file.pipeline.stages if stage.block.calls_model and not stage.model)
    abilities = tuple(dict.fromkeys(block.ability for block in blocks)) or ("generate",)
    abilities += ("images",) * bool(images and not any(stage.model for stage in file.pipeline.stages))
    leaf, types = Leaf(name=table.name, kind="dataset"), {"columns": table.columns, "arrow_schema": table.arrow_schema}
    slices = partial(slice_with_images, table, images, folder) if images else partial(slice_table, table)
    keeps_input = row_type(file.pipeline.output.type).keeps_input
    units = MaskedUnits(partial(slices, limit=options.limit), masking_of(options), keeps_input)
    sensitive = [Sensitive(path=table.name, **units.sensitive)] if units.sensitive else []
    own = {"pipelines": {leaf.kind: file.content}, "leaves": [leaf], "abilities": abilities, **types}
    spec = spec_of(options, _name(options, file), sensitive, **own)
    return Plan(spec, {leaf.kind: file.pipeline}, lambda: FromRows(file.pipeline).with_repeats(leaf, units))


def _tools_plan(options: PlanOptions, file: load.PipelineFile) -> Plan:
    path, mix = Path(str(options.dataset)), file.pipeline.input.mix
    if problems := file.lacks(["tool", "tools", "case"]):
        raise InputError(*problems)
    tools, sensitive = masked_file(options, read_tools(path)[: options.limit], path)
    leaf = Leaf(name=printable(path.name), kind="dataset")
    rows = options.rows or _ROWS_A_TOOL * len(tools)
    units = tool_units(leaf.name, tools, max(_FEWEST_PARTS, math.ceil(rows / len(tools))), options.seed)
    quotas = shares.quotas_of(mix, [leaf.name], rows)
    own = {"pipelines": {leaf.kind: file.content}, "leaves": [leaf], "quotas": quotas}
    spec = spec_of(options, _name(options, file), sensitive, **own)
    return Plan(spec, {leaf.kind: file.pipeline}, lambda: shares.for_each_case(mix, units))


def varied_plan(options: PlanOptions) -> Plan:
    given, rows = read_variables(Path(options.vary)) if options.vary else {}, options.rows or 0
    variables, sensitive = masked_file(options, given, options.vary, in_values)
    if rows > MOST_ROWS:
        raise InputError(f"--vary makes up to {MOST_ROWS:,} rows in a run. Make several, each with its own --seed.")
    file = _pipeline(options)
    if file.pipeline.input.type != "variations":
        raise InputError.at(file.path, "does not read --vary. Give it `input: {from: variations}`.")
    aliases = column_aliases(file.pipeline.reads, variables)
    if unknown := sorted(file.pipeline.reads - {*variables, *aliases}) if file.lacks([*variables, *aliases]) else ():
        raise InputError.at(file.path, f"uses `{unknown[0]}`. Give its values in a file for --vary, or add --dataset.")
    if unused := sorted(variables.keys() - file.pipeline.reads - {*aliases.values()}):
        remedy = f"Add {{{{ {unused[0]} }}}} to the prompt, or its column would be false."
        raise InputError.at(options.vary, f"has `{unused[0]}`, which the prompt never uses. {remedy}")
    leaf, units, quotas = Leaf(name=printable(file.path.stem), kind="dataset"), list[JobInput](), []
    weights = [[weight for _, weight in values] for values in variables.values()]
    for chosen, count in sorted(combinations(weights, rows).items()):
        row = {name: values[n][0] for (name, values), n in zip(variables.items(), chosen, strict=True)}
        case, parts = json.dumps(row, ensure_ascii=False), max(count, _FEWEST_PARTS)
        units.append(VariationInput(leaf=leaf.name, first_row=len(units), rows=(row,), parts=parts, case=case))
        quotas.append(Quota(leaves=(leaf.name,), rows=count, case=case))
    own = {"pipelines": {leaf.kind: file.content}, "leaves": [leaf], "quotas": quotas, "columns": tuple(variables)}
    return Plan(spec_of(options, file.path.stem, sensitive, **own), {leaf.kind: file.pipeline}, lambda: units)


def _pipeline(options: PlanOptions) -> load.PipelineFile:
    if options.prompt:
        schema = Path(options.schema) if options.schema else None
        return load.one_prompt(Path(options.prompt), prompt_of(options)[0], schema, not options.has_no_source)
    return if_it_fits(load.find_pipeline(str(options.pipeline or options.inputs[0]), "dataset"), "dataset")


def _name(options: PlanOptions, file: load.PipelineFile) -> str:
    return file.path.parent.name if options.pipeline and file.path.stem == "dataset" else file.path.stem
